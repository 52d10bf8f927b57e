function [value, below, above] = gkl_glmval(b, X, link, varargin)
% GKL_GLMVAL  Predictions from the outputs of GKL_GLMFIT, called like GLMVAL.
%   VALUE = GKL_GLMVAL(B, X, LINK) is the inverse link of B(1) + X * B(2:end). LINK is 'identity',
%   'log', 'logit', 'probit', 'comploglog' (or 'cloglog'), 'loglog' or 'cauchit'. GKL_PREDICT
%   instead averages over the posterior, which matters when the data are few. Our 'loglog' is the
%   increasing link exp(-exp(-eta)), so its coefficients have the opposite sign to GLMFIT's.
%
%   [VALUE, BELOW, ABOVE] = GKL_GLMVAL(B, X, LINK, STATS) also gives a credible interval, from
%   VALUE - BELOW to VALUE + ABOVE. It widens with 'estdisp'.
%
%   Options, in any letter case:
%     'size'          The trials of binomial rows. VALUE is then the expected number of successes.
%     'offset'        Added to the linear predictor.
%     'constant'      'off' if B has no intercept.
%     'confidence'    The probability of the interval; 0.95 by default.
%     'simultaneous'  If true, Scheffe's intervals, which hold for all rows at once.
%
%   Example:
%     [b, ~, stats] = gkl_glmfit((1:12)', [0 1 0 2 1 3 2 5 4 8 7 12]', 'poisson');
%     [rate, below, above] = gkl_glmval(b, [13; 14], 'log', stats)
%
%   See also GKL_GLMFIT, GKL_PREDICT.
if nargin < 3
  refuse('argument', '`b`, `X` and `link` are required.');
end
options = read_leading('stats', varargin, 'size offset constant confidence simultaneous', 4);
[has_intercept, options] = take_option(options, 'constant', true);
[inverse, link] = inverse_link(link);
if ~is_real(b) || ~isvector(b) || ~all(isfinite(b))
  refuse('type', '`b` must be a vector of finite numbers.');
end
width = numel(b) - has_intercept;
if isrow(X) && width == 1
  X = X(:);
end
if ~is_real(X) || size(X, 2) ~= width || any(isinf(nonzeros(X)))
  refuse('shape', '`X` must have %d column(s) of finite numbers, to match `b`.', width);
end
offset = per_row(options, 'offset', 0, size(X, 1));
trials = per_row(options, 'size', 1, size(X, 1));
if any(trials < 0) || isfield(options, 'size') && any(strcmp(link, {'identity', 'log'}))
  refuse('domain', '`size` counts trials, so it cannot be negative, and needs a binomial link.');
end
b = full(double(b(:)));
eta = full(double(X) * b(1 + has_intercept:end, 1)) + has_intercept * b(1) + offset;
value = trials .* inverse(eta);
if nargout > 1
  reach = reach_of(options, b, X, link);
  below = value - trials .* inverse(eta + reach(:, 1));
  above = trials .* inverse(eta + reach(:, 2)) - value;
end
end

function answer = is_real(value)
answer = (isnumeric(value) || islogical(value)) && isreal(value) && ismatrix(value);
end

function [inverse, link] = inverse_link(link)
links = {'identity', @(eta) eta; 'log', @exp; 'logit', @(eta) 1 ./ (1 + exp(-eta)); ...
         'probit', @(eta) erfc(-eta / sqrt(2)) / 2; 'cloglog', @(eta) -expm1(-exp(eta)); ...
         'loglog', @(eta) exp(-exp(-eta)); 'cauchit', @(eta) atan2(1, -eta) / pi};
inverse = [];
if ischar(link) && isrow(link)
  link = strrep(lower(link), 'comploglog', 'cloglog');
  inverse = recall(links, link);
end
if isempty(inverse)
  refuse('domain', '`link` must be one of: %s.', listed(links(:, 1)));
end
end

function values = per_row(options, name, fallback, count)
values = take_option(options, name, fallback);
if ~is_real(values) || ~any(numel(values) == [1, count]) || any(isinf(values(:)))
  refuse('shape', '`%s` must be one finite number, or one for each of the %d rows.', name, count);
end
values = full(double(values(:)));
end

function reach = reach_of(options, b, X, link)
% From the linear predictor to each end of its interval.
stats = take_option(options, 'stats', []);
if ~isscalar(stats) || ~all(isfield(stats, {'fit', 'beta'})) || ~isequal(stats.beta, b)
  refuse('argument', 'An interval needs the `stats` that gkl_glmfit returned with `b`.');
end
level = take_option(options, 'confidence', 0.95);
predicted = call_on_rows('predict', {without_design(stats.fit), 'newdata', X, 'type', 'link', ...
                                     'interval', 'credible', 'level', level, 'offset', 0}, [], ...
                         {'newdata', 'X', 'level', 'confidence', 'fit', 'stats.fit'});
if ischar(stats.fit.likelihood.family) && ~strcmp(stats.fit.likelihood.link, link)
  refuse('domain', '`link` is ''%s'', but the fit''s was ''%s''.', link, stats.fit.likelihood.link);
end
try
  widening = widening_of(stats, full(double(level)), take_option(options, 'simultaneous', false));
catch failure
  blame_fit(failure);
end
reach = widening * (predicted.bounds - predicted.fit);
end

function ratio = widening_of(stats, level, is_simultaneous)
% Scheffe's multiple is sqrt(p F), with F's quantile on p and dfe degrees of freedom, or sqrt(chi2)
% if the dispersion is known. One interval at a time has p = 1. The posterior's own is that for
% p = 1, and knows nothing of a dispersion that 'estdisp' estimated.
count = 1 + is_simultaneous * (numel(stats.beta) - 1);
known = @(p) sqrt(2 * gammaincinv(level, p / 2));
estimated = @(p) sqrt(stats.dfe / (1 / betaincinv(level, p / 2, stats.dfe / 2) - 1));
if ~stats.estdisp || stats.dfe == 0
  ratio = known(count) / known(1);
elseif isfield(stats.fit, 'aux_interval')
  ratio = estimated(count) / estimated(1);
else
  ratio = stats.s * estimated(count) / known(1);
end
end
