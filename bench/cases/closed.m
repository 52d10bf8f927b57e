% The element-wise closed forms against the plain vectorised formulas, as in closed.R. These use
% erfc, which is faster than the statistics package. Each limit reads the row's vectors once, and
% makes as many results.
1;

function p = plain_cdf(z)
  p = 0.5 * erfc(z * -sqrt(0.5));
end

function d = plain_pdf(z)
  d = exp(z .* z * -0.5) / sqrt(2 * pi);
end

function z = plain_quantile(p)
  z = erfcinv(2 * p) * -sqrt(2);
end

function [m, s] = plain_combine(pm, ps, lm, ls)
  prior = ps .^ 2;
  lik = ls .^ 2;
  total = prior + lik;
  m = (pm .* lik + lm .* prior) ./ total;
  s = sqrt(prior .* lik ./ total);
end

% The mass on the range, and as many raw moments of z there as are asked for.
function [mass, z1, z2, z3, z4] = plain_cut(m, s, bounds)
  a = (bounds(1) - m) ./ s;
  b = (bounds(2) - m) ./ s;
  mass = plain_cdf(b) - plain_cdf(a);
  if nargout > 1
    left = plain_pdf(a) ./ mass;
    right = plain_pdf(b) ./ mass;
    z1 = left - right;
    left = left .* a;
    right = right .* b;
    z2 = 1 + left - right;
  end
  if nargout > 3
    left = left .* a;
    right = right .* b;
    z3 = 2 * z1 + left - right;
    z4 = 3 * z2 + left .* a - right .* b;
  end
end

function kl = plain_kl(m1, s1, m2, s2, bounds)
  if nargin < 5
    kl = log(s2 ./ s1) + (s1 .^ 2 + (m1 - m2) .^ 2) ./ (2 * s2 .^ 2) - 0.5;
    return
  end
  [mass, z1, z2] = plain_cut(m1, s1, bounds);
  gap = m1 - m2;
  kl = log(s2 .* plain_cut(m2, s2, bounds) ./ (s1 .* mass)) + ...
       ((gap .^ 2 + s1 .* (2 * gap .* z1 + s1 .* z2)) ./ s2 .^ 2 - z2) / 2;
end

function g = plain_kl_grad(m1, s1, m2, s2, bounds)
  gap = (m1 - m2) ./ s2;
  ratio = s1 ./ s2;
  bend = ratio .^ 2 - 1;
  if nargin < 5
    mean1 = gap ./ s2;
    g = {mean1, bend ./ s1, -mean1, -(bend + gap .^ 2) ./ s2};
    return
  end
  [~, z1, z2, z3, z4] = plain_cut(m1, s1, bounds);
  [~, q1, q2] = plain_cut(m2, s2, bounds);
  tilt = gap .* ratio;
  skew = z3 - z1 .* z2;
  g = {(tilt .* (z2 - z1 .^ 2) + bend / 2 .* skew) ./ s1, ...
       (tilt .* skew + bend / 2 .* (z4 - z2 .^ 2)) ./ s1, (q1 - gap - ratio .* z1) ./ s2, ...
       (q2 - gap .^ 2 - 2 * tilt .* z1 - ratio .^ 2 .* z2) ./ s2};
end

function kl = plain_kl_prior(m, s)
  [mass, ~, z2] = plain_cut(m, s, [-3 3]);
  kl = log(6 / sqrt(2 * pi) ./ (s .* mass)) - z2 / 2;
end

function g = plain_kl_prior_grad(m, s)
  [~, z1, z2, z3, z4] = plain_cut(m, s, [-3 3]);
  g = {(z1 .* z2 - z3) ./ (2 * s), (z2 .^ 2 - z4) ./ (2 * s)};
end

function kl = plain_kl_posterior(pm, ps, lm, ls, varargin)
  [m, s] = plain_combine(pm, ps, lm, ls);
  kl = plain_kl(m, s, lm, ls, varargin{:});
end

function g = plain_kl_posterior_grad(pm, ps, lm, ls, varargin)
  weight = ls .^ 2 ./ (ps .^ 2 + ls .^ 2);
  pull = weight .* (pm - lm);
  s = ps .* sqrt(weight);
  g = plain_kl_grad(lm + pull, s, lm, ls, varargin{:});
  rest = 1 - weight;
  moved = 2 * rest .* pull .* g{1};
  spread = s .* g{2};
  g = {weight .* g{1}, (weight .* spread - moved) ./ ps, rest .* g{1} + g{3}, ...
       (rest .* spread + moved) ./ ls + g{4}, g{3}};
end

function [m, s] = plain_posterior_moments(pm, ps, lm, ls, bounds)
  [m, s] = plain_combine(pm, ps, lm, ls);
  if nargin > 4
    [~, z1, z2] = plain_cut(m, s, bounds);
    m = m + s .* z1;
    s = s .* sqrt(abs(z2 - z1 .^ 2));
  end
end

function d = plain_posterior_pdf(x, pm, ps, lm, ls, bounds)
  [m, s] = plain_combine(pm, ps, lm, ls);
  d = plain_pdf((x - m) ./ s) ./ s;
  if nargin > 5
    d = (x >= bounds(1) & x <= bounds(2)) .* d ./ plain_cut(m, s, bounds);
  end
end

function p = plain_posterior_cdf(x, pm, ps, lm, ls, bounds)
  [m, s] = plain_combine(pm, ps, lm, ls);
  p = plain_cdf((x - m) ./ s);
  if nargin > 5
    below = plain_cdf((bounds(1) - m) ./ s);
    p = min(max((p - below) ./ (plain_cdf((bounds(2) - m) ./ s) - below), 0), 1);
  end
end

function x = plain_posterior_quantile(p, pm, ps, lm, ls, bounds)
  [m, s] = plain_combine(pm, ps, lm, ls);
  if nargin > 5
    below = plain_cdf((bounds(1) - m) ./ s);
    p = below + p .* (plain_cdf((bounds(2) - m) ./ s) - below);
  end
  x = m + s .* plain_quantile(p);
end

function g = plain_normal_cdf_grad(x, m, s)
  z = (x - m) ./ s;
  height = plain_pdf(z) ./ s;
  g = {height, -height, -z .* height};
end

function reach = plain_reach(s)
  reach = sqrt(-2 * log(s * (0.5 * sqrt(2 * pi))));
end

function [left, right] = plain_threshold_points(m, s)
  half = s .* plain_reach(s);
  left = m - half;
  right = m + half;
end

function [fp, fn, tp, tn] = plain_error_rates(~, s, shift)
  reach = plain_reach(s);
  apart = abs(shift) ./ s;
  outside = plain_cdf(-reach);
  assumed = 1 - 2 * outside;
  last = plain_cdf(reach - apart);
  tp = max(last - outside, 0);
  fn = last - plain_cdf(-reach - apart) - tp;
  fp = assumed - tp;
  tn = 1 - assumed - fn;
end

function [fp, fn] = plain_error_rates_grad(~, s, shift)
  reach = plain_reach(s);
  apart = abs(shift) ./ s;
  scale = (2 * (shift >= 0) - 1) ./ s;
  last = plain_pdf(reach - apart);
  fp = last .* (apart < 2 * reach);
  fn = (plain_pdf(reach + apart) - last + fp) .* scale;
  fp = fp .* scale;
end

% `bounds` is '' or two numbers. With a target for 1e7 elements, that size is timed too.
function closed_row(name, label, given, bounds, outputs, large)
  setup = ['x = randn(n, 1); p = rand(n, 1); pm = 4 * rand(n, 1) - 2; lm = 4 * rand(n, 1) - 2;' ...
           'ps = exp(3 * rand(n, 1) - 1.5); ls = 0.1 + 0.65 * rand(n, 1);' ...
           'shift = randn(n, 1) / 2; down = pm(1:n / 100); across = ps(1:100)'''];
  results = 'y';
  if outputs > 1 && isempty(regexp(name, '^(kl|normal).*_grad', 'once'))
    results = sprintf('[y{1:%d}]', outputs);
  end
  ours = given;
  plain = given;
  if ~isempty(bounds)
    ours = sprintf('%s, ''lower'', %g, ''upper'', %g', given, bounds);
    plain = sprintf('%s, [%g %g]', given, bounds);
  end
  formula = sprintf('%s = plain_%s(%s)', results, strrep(name, 'kl_normal', 'kl'), plain);
  vectors = regexp(given, '[a-z]+', 'match');
  limit = ['y = {0 + ' strjoin(vectors, ' + ') repmat([', -' vectors{1}], 1, outputs - 1) '}'];
  if numel(vectors) > 1
    limit = strrep(limit, '0 + ', '');
  end
  sizes = {'1e3', 1; '1e6', 3; '1e7', large};
  for k = find([any(strcmp(label, {'', '(cut)'})), true, ~isnan(large)])
    bench('closed forms', strtrim([name ' ' label]), sizes{k, 1}, ...
          sprintf('%s = %s(%s)', results, name, ours), ...
          {'formula', formula}, ...
          'setup', ['n = ' sizes{k, 1} '; ' setup], 'limit', limit, 'target', sizes{k, 2});
  end
end

model = 'pm, ps, lm, ls';
% The name, the arguments, the count of results, the target at 1e7, and whether it takes a range.
forms = {'kl_normal', model, 1, 5, true
         'kl_posterior', model, 1, 5, true
         'kl_prior', 'pm, ps', 1, 8, false
         'kl_prior_grad', 'pm, ps', 2, 8, false
         'error_rates', 'lm, ls, shift', 4, 6, false
         'error_rates_grad', 'lm, ls, shift', 2, NaN, false
         'kl_normal_grad', model, 4, NaN, true
         'kl_posterior_grad', model, 5, NaN, true
         'normal_cdf_grad', 'x, pm, ps', 3, NaN, false
         'threshold_points', 'lm, ls', 2, NaN, false
         'posterior_moments', model, 2, NaN, true
         'posterior_pdf', ['x, ' model], 1, NaN, true
         'posterior_cdf', ['x, ' model], 1, NaN, true
         'posterior_quantile', ['p, ' model], 1, NaN, true};
for form = forms'
  closed_row(form{1}, '', form{2}, [], form{3}, form{4});
  if form{5}
    closed_row(form{1}, '(cut)', form{2}, [-3 3], form{3}, NaN);
  end
end

closed_row('kl_normal', '(scalars)', 'pm, 1, 0, 2', [], 1, NaN);
closed_row('kl_prior', '(scalars)', '0, ps', [], 1, NaN);
closed_row('error_rates', '(scalars)', '0, 0.5, shift', [], 4, NaN);
closed_row('posterior_cdf', '(scalars)', 'x, 0, 1, 1, 2', [], 1, NaN);
closed_row('posterior_cdf', '(scalars, cut)', 'x, 0, 1, 1, 2', [-3 3], 1, NaN);
closed_row('posterior_quantile', '(scalars, cut)', 'p, 0, 1, 1, 2', [-3 3], 1, NaN);
closed_row('kl_normal', '(broadcast)', 'down, across, 0, 2', [], 1, NaN);
closed_row('kl_prior', '(broadcast)', 'down, across', [], 1, NaN);
closed_row('posterior_moments', '(far tail)', model, [-70 -60], 2, NaN);
closed_row('kl_normal', '(far tail)', model, [-70 -60], 1, NaN);
closed_row('kl_prior', '(nearly flat)', 'pm, 1000', [], 1, NaN);

for call = {'kl_normal(x, 1, 0, 2)', 'kl_prior(x, 1)', 'kl_posterior_grad(0, 1, 1, x)', ...
            'error_rates(0, x, 0.3)', 'posterior_cdf(x, 0, 1, 1, 2, ''lower_tail'', false)'}
  bench('closed forms', strtok(call{1}, '('), 'scalar', ['y = ' call{1}], ...
        {'normcdf', 'y = normcdf(x, 0, 1)', 'statistics'}, 'setup', 'x = 0.5');
end
