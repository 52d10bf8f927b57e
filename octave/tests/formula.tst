%!shared d
%! d.x = [1 2 3 5 8 13 21 34]';
%! d.z = sin(1:8)';
%! d.g = {'b'; 'a'; 'c'; 'a'; 'b'; 'c'; 'a'; 'b'};
%! d.ok = logical([1 0 0 1 1 0 1 0]');
%! d.y = [2 1 4 3 7 9 8 15]';

%!function names = names_of(formula, d, varargin)
%!  [~, names] = gkl_design(formula, d, varargin{:});
%!  names = strjoin(names, ' ');
%!endfunction

%!test % The operators.
%! assert(names_of('y ~ x * g', d), '(Intercept) x gb gc x:gb x:gc');
%! assert(names_of('y ~ 0 + g + ok', d), 'ga gb gc okTRUE');
%! assert(names_of('y ~ g/x - 1', d), 'ga gb gc ga:x gb:x gc:x');
%! assert(names_of('y ~ (x + z + ok)^2 - x:z', d), '(Intercept) x z okTRUE x:okTRUE z:okTRUE');
%! assert(names_of('log(y) ~ . - g', d), '(Intercept) x z okTRUE');
%! assert(names_of('y ~ . + s(x) + (1 | g) + offset(z)', d), '(Intercept) z okTRUE');
%! assert(names_of('y~I(x.^2/ 3)+I(x>z)', d), '(Intercept) I(x^2/3) I(x > z)TRUE');

%!test % Calculations have R's precedence.
%! X = gkl_design('~ 0 + I(-x^2 + 2^-z * 3 - x/2/z) + I(2^z^2) + I(!ok & g == "a" | x > 20)', d);
%! assert(X(:, 1:2), [-d.x .^ 2 + 2 .^ -d.z * 3 - d.x / 2 ./ d.z, 2 .^ (d.z .^ 2)], -1e-15);
%! assert(X(:, 4), double(~d.ok & strcmp(d.g, 'a') | d.x > 20));

%!test % poly() is orthonormal, and spans the powers.
%! X = gkl_design('~ poly(x, 3)', d);
%! assert(X' * X, diag([8 1 1 1]), 1e-12);
%! assert(X * (X \ d.x .^ 3), d.x .^ 3, 1e-8);

%!test % Numbers are levels in their own order, and text in the order declared.
%! assert(names_of('~ 0 + factor(k)', struct('k', [-2 -1 0 10 2])), ...
%!        'factor(k)-2 factor(k)-1 factor(k)0 factor(k)2 factor(k)10');
%! assert(names_of('~ g', d, 'levels', struct('g', {{'c', 'unused', 'a', 'b'}})), '(Intercept) ga gb');

%!test % Other shapes and types of the same data.
%! X = gkl_design('y ~ x * g + ok', d);
%! odd = struct('x', uint8(d.x'), 'g', char(d.g), 'ok', sparse(d.ok), 'y', {num2cell(d.y)});
%! assert(gkl_design('y ~ x * g + ok', odd), X);
%! records = struct('x', num2cell(d.x), 'g', d.g, 'ok', num2cell(d.ok), 'y', num2cell(d.y));
%! assert(gkl_design('y ~ x * g + ok', records), X);
%! assert(names_of('~ `a b`', setfield(struct(), 'a b', d.x)), '(Intercept) `a b`');

%!test % A missing value drops its row only if the model uses it.
%! gappy = d;
%! [gappy.x(2), gappy.g{5}, gappy.z(1)] = deal(NaN, '', NaN);
%! fit = gkl_glm('y ~ x + g', gappy, 'poisson', 'weights', [1 1 1 1 1 1 1 NaN]);
%! assert(fit.dropped, [2; 5; 8]);
%! kept = gkl_glm('y ~ x + g', d, 'poisson', 'subset', ~ismember(1:8, [2 5 8]));
%! assert(kept.mean, fit.mean);
%! assert(isempty(kept.dropped));
%! assert(gkl_glm('y ~ log(z)', d, 'subset', 'z > 0').nobs, 5);

%!test % A formula gives the fit of its matrix.
%! X = gkl_design('~ x + g', d);
%! fit = gkl_glm('y ~ x + g + offset(z)', d, 'poisson', 'offset', 'z / 2', 'frequency', 'x');
%! same = gkl_glm(X(:, 2:end), d.y, 'poisson', 'offset', 1.5 * d.z, 'frequency', d.x);
%! assert([fit.mean, fit.sd], [same.mean, same.sd], 1e-9);
%! assert(gkl_predict(fit, d), gkl_predict(same), 1e-8);
%! assert(gkl_predict(fit, rmfield(d, 'z'), 'offset', 0), gkl_predict(same, X(:, 2:end), 'offset', 0), 1e-8);

%!test % One new row is coded as the fit's rows were, also after saving.
%! fit = gkl_glm('y ~ poly(x, 2) + scale(z) + g + ok', d);
%! file = [tempname() '.mat'];
%! save('-v7', file, 'fit');
%! saved = load(file).fit;
%! delete(file);
%! row = struct('x', 3, 'z', d.z(3), 'g', 'c', 'ok', 0);
%! assert(gkl_predict(saved, row), gkl_predict(fit)(3), 1e-10);
%! assert(isnan(gkl_predict(fit, setfield(row, 'g', {'a'; ''}))), [false; true]);
%! assert(size(gkl_predict(fit, setfield(row, 'x', zeros(0, 1)))), [0 1]);

%!test % New rows bring their own trials, precisions and responses.
%! d.n = d.y + d.x;
%! fit = gkl_glm('cbind(y, n - y) ~ z', d, 'binomial');
%! same = gkl_glm(d.z, [d.y d.n], 'binomial');
%! [~, bounds] = gkl_predict(fit, rmfield(d, 'y'), 'interval', 'prediction');
%! [~, wanted] = gkl_predict(same, d.z, 'interval', 'prediction', 'trials', d.n);
%! assert(bounds, wanted);
%! rand('state', 1);
%! scores = gkl_draws(fit, 3, 'type', 'log_lik', 'newdata', d);
%! rand('state', 1);
%! assert(scores, gkl_draws(same, 3, 'type', 'log_lik'), 1e-9);
%! pooled = gkl_glm('y ~ 1', d, 'se', 'x');
%! [~, bounds] = gkl_predict(pooled, struct('x', 5), 'interval', 'prediction');
%! assert(diff(bounds), 2 * sqrt(2) * erfinv(0.95) * hypot(5, pooled.sd), 1e-6);

%!test % A prior may name a term.
%! fit = gkl_glm('y ~ x + g', d, 'prior', {'g', prior_normal(0, 0.5)});
%! assert(gkl_summary(fit).prior(3:4), {'normal(0, 0.5)'; 'normal(0, 0.5)'});

%!test % A formula is never evaluated.
%! file = tempname();
%! for call = {'system("touch %s")', 'I(fopen("%s", "w"))', 'eval("mkdir %s")'}
%!   formula = ['y ~ ' sprintf(call{1}, file)];
%!   fail('gkl_glm(formula, d)', 'has no function');
%! end
%! assert(~exist(file, 'file'));

%!test % Any text gives a design, or our own error.
%! rand('state', 1);
%! pick = @(items, count) items(ceil(numel(items) * rand(1, count)));
%! pieces = [num2cell('xzgy.01+-*/:^|()(),=!&<"`''%\ ;~'), {'ok', '2', '1e999', '||', '%in%', '==', ...
%!           's(', 'I(', 'log(', 'poly(', 'factor(', 'offset(', 'cbind(', 'scale(', 'Surv(', 'by = ', ...
%!           'k = ', '"a"', '(1 | g)', char(0), char(200), char([195 169]), newline(), '%s'}];
%! sound = {'y ~ x * g + ( z | g / ok )', 'cbind( y , x ) ~ poly( z , 2 ) : ok - 1', ...
%!          'Surv( x , ok ) ~ s( z , by = g ) + offset( log( x ) )', '~ ( x + g + . ) ^ 2', ...
%!          'y ~ I( x ^ 2 > z & g == "a" ) + factor( x ) %in% scale( z )'};
%! made = 0;
%! for trial = 1:600
%!   words = strsplit(pick(sound, 1){1}, ' ');
%!   count = ceil(3 * rand() ^ 2);
%!   words(pick(1:numel(words), count)) = pick([pieces, words], count);
%!   if trial > 500
%!     words = pick(pieces, trial - 500);
%!   end
%!   formula = strjoin(words, pick({'', ' '}, 1){1});
%!   try
%!     [X, names] = gkl_design(formula, d);
%!   catch failure
%!     assert(strncmp(failure.identifier, 'gausskl:', 8), '%s gave: %s', formula, failure.message);
%!     continue
%!   end
%!   assert(columns(X) == numel(names) && isreal(X) && all(isfinite(X(:))), formula);
%!   made = made + 1;
%! end
%! assert(made > 25);

%!test % Length is no depth.
%! assert(names_of(['y ~ z' repmat(' + x', 1, 500)], d), '(Intercept) z x');
%! assert(names_of(['y ~ ' repmat('(', 1, 30) 'x' repmat(')', 1, 30)], d), '(Intercept) x');

%!error <may have 10000> gkl_glm(['y ~ x' repmat(' + x', 1, 2500)], d)
%!error <nested more than 32> gkl_glm(['y ~ ' repmat('(', 1, 4000) 'x' repmat(')', 1, 4000)], d)
%!error <nested more than 32> gkl_glm(['y ~ ' repmat('-', 1, 4000) 'x'], d)
%!error <nested more than 32> gkl_glm(['y ~ I(x' repmat('^x', 1, 4000) ')'], d)
%!error <more than 10000 terms> gkl_glm(['y ~ x' sprintf(' * I(x + %d)', 1:40)], d)
%!error <more than 100000 columns> gkl_glm(['y ~ x' sprintf(':factor(x + %d)', 1:6)], d)
%!error <^gkl_glm: `formula` has `z` at character 7> gkl_glm('y ~ x z', d)
%!error <ends where it needs> gkl_glm('y ~ (x', d)
%!error <write I\(x\^2\)> gkl_glm('y ~ x^2', d)
%!error <no column `w`. It has: x, z, g, ok, y> gkl_glm('y ~ w', d)
%!error <`x` has 2 rows but `y` has 8> gkl_glm('y ~ x', setfield(d, 'x', [1 2]))
%!error <`log\(z\)` must be a finite number, but is not in row 4> gkl_glm('y ~ log(z)', d)
%!error <`z` must hold counts.*row 3 > gkl_glm('z ~ x', d, 'poisson', 'subset', 'x > 2')
%!error <needs two levels> gkl_glm('y ~ g', d, 'subset', 'g == "a"')
%!error <ziformula> gkl_glm('y ~ x | z', d, 'poisson')
%!error <'se'> gkl_glm('y | se(x) ~ z', d)
%!error <response> gkl_glm('~ x', d)
%!error <must have two levels> gkl_glm('g ~ x', d, 'binomial')
%!error <double braces> gkl_glm('y ~ g', struct('y', d.y, 'g', d.g))
%!error <level 'd', which is not among a, b, c> gkl_predict(gkl_glm('y ~ g', d), struct('g', 'd'))
%!error <`newdata` has no column `g`> gkl_predict(gkl_glm('y ~ g', d), struct('x', 1))
%!error <numbers, as it had> gkl_predict(gkl_glm('y ~ x', d), struct('x', 'a'))
%!error <their own `offset`> gkl_predict(gkl_glm('y ~ offset(x)', d, 'offset', d.z), d)
