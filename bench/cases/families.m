% expected_loglik beside the plain vectorised formula: the closed form where there is one, and
% otherwise a 10-node Gauss-Hermite rule.
rule = ['[V, z] = eig(diag(sqrt(1:9), 1) + diag(sqrt(1:9), -1), ''vector''); ', ...
        'W = V(1, :)'' .^ 2 .* [z .^ 0, z, z .^ 2 - 1]; '];
rows = 'm = randn(n, 1); s = 0.05 + 0.1 * rand(n, 1); y = double(rand(n, 1) < 0.5)';
by_rule = @(f) ['e = m + s .* z''; t = (', f, ') * W; b = t(:, 2) ./ s; c = t(:, 3) ./ s'];
families = {'logit', '''binomial''', by_rule('y .* e - log1p(exp(e))');
            'student', '''student'', ''aux'', 1', by_rule('-2.5 * log1p((y - e) .^ 2 / 4)');
            'poisson', '''poisson''', ...
            'r = exp(m + s .^ 2 / 2); a = y .* m - r - gammaln(y + 1); b = y - r; c = -s .* r'};
for k = 1:size(families, 1)
  for power = [3, 6]
    bench('families', 'expected_loglik', sprintf('%s, 1e%d, sd 0.1', families{k, 1}, power), ...
          ['[a, b, c] = expected_loglik(y, m, s, ', families{k, 2}, ')'], ...
          {'formula', families{k, 3}, ''}, ...
          'setup', sprintf('%sn = 1e%d; %s', rule, power, rows), 'target', 1 + 2 * (power == 6));
  end
end
