function fit = gkl_glm(X, y, varargin)
% GKL_GLM  A Bayesian generalised linear model, called like GLMFIT.
%   FIT = GKL_GLM(X, Y, FAMILY, ...) fits Y ~ FAMILY(b0 + X * b + offset) under weak default priors.
%   The intercept is added, and comes first in FIT.mean and FIT.sd. X is dense or sparse. Rows with
%   NaN in X, Y or an option for the rows are dropped, and FIT.dropped lists them.
%
%   FAMILY is 'gaussian' or 'normal' (the default), 'binomial', 'poisson', 'negbin', 'gamma' (with
%   'link', 'log'), 'beta', 'student', 'laplace', or a handle @(eta, y) to a vectorised log
%   density. A binomial Y is 0 or 1, logical, [successes trials], or proportions whose weights are
%   the trials.
%
%   Options, in any letter case, are those of GKL_FIT and:
%     'constant'         'off' leaves out the intercept.
%     'names'            A cell of names for the columns of X.
%     'prior'            For the slopes: one prior, or a cell of names and priors in turn, such as
%                        {'dose', prior_normal(0.7, 0.3)}.
%     'prior_intercept'  For the intercept at the columns' means.
%     'weights'          As in GLMFIT. See GKL_FIT for them, and for 'frequency' and 'se'.
%
%   The default prior is normal with sd 2.5 unit on an orthonormal basis of the columns, so any
%   coding of them gives the same model. The unit is the sd of Y for the gaussian, student and
%   laplace families, and otherwise 1. It is centred on a constant linear predictor: the mean of Y,
%   the log of its rate, or 0 (binomial). If the data contradict it, it widens.
%
%   An unknown noise sd, size, shape or scale is integrated out, so GLMFIT's 'estdisp' has no use.
%
%   The files keep to the syntax that MATLAB shares, but MATLAB itself is untested.
%
%   Example:
%     dose = (1:8)';
%     treated = [20 20 18 20 19 20 20 17]';
%     cured = [1 3 4 9 11 16 18 17]';
%     fit = gkl_glm(dose, [cured treated], 'binomial', 'link', 'probit', 'names', {'dose'});
%     gkl_summary(fit)
%     [p, bounds] = gkl_predict(fit, 4.5)
%
%   See also GKL_SUMMARY, GKL_PREDICT, GKL_PLOT, GKL_DRAWS, GKL_COMPARE, GKL_FIT.
if nargin < 2
  error('gausskl:argument', '`X` and `y` are required.');
end
options = glmfit_options(varargin);
if isrow(X) && isvector(y) && numel(y) == numel(X) && ~(numel(y) == 2 && isrow(y))
  X = X(:);
elseif isempty(X) && size(X, 1) == 0
  X = zeros(size(y, 1 + isrow(y)), 0);
end
[X, y, options, dropped] = complete_rows(X, y, options);
fit = gkl_core('glm', X, y, options{:});
fit.data.x = X;
fit.dropped = dropped;
end

function options = glmfit_options(options)
% The family and the name-value pairs, with glmfit's spellings turned into the core's.
if mod(numel(options), 2) == 0 && (isempty(options) || ~is_family(options{1}))
  options = [{'gaussian'}, options];
elseif isnumeric(options{1}) && isempty(options{1})
  options{1} = 'gaussian';
end
for k = 2:2:numel(options) - 1
  if ischar(options{k}) && strcmpi(options{k}, 'constant')
    value = options{k + 1};
    is_on = isequal(value, true) || (ischar(value) && strcmpi(value, 'on'));
    if ~is_on && ~isequal(value, false) && ~(ischar(value) && strcmpi(value, 'off'))
      error('gausskl:domain', '`constant` must be ''on'' or ''off''.');
    end
    choices = {'none', 'add'};
    options(k:k + 1) = {'intercept', choices{1 + is_on}};
  end
end
end

function answer = is_family(value)
% Tells an option that lacks its value from a family that was left out.
answer = true;
if ischar(value)
  try
    gkl_core('family', value);
  catch failure
    answer = ~strcmp(failure.identifier, 'gausskl:domain');
  end
end
end

function [X, y, options, dropped] = complete_rows(X, y, options)
% Drops each row that has a NaN. Anything of the wrong type or size is left for the core to refuse.
count = size(X, 1);
per_row = [];
for k = 2:2:numel(options) - 1
  if ischar(options{k}) && any(strcmpi(options{k}, {'weights', 'frequency', 'se', 'offset'}))
    per_row(end + 1) = k + 1;
  end
end
parts = [{X, y}, options(per_row)];
is_missing = false(count, 1);
for k = 1:numel(parts)
  if k > 1 && isrow(parts{k}) && numel(parts{k}) == count
    parts{k} = parts{k}(:);
  end
  % A sum is the quickest look for NaN.
  if isfloat(parts{k}) && ismatrix(parts{k}) && size(parts{k}, 1) == count ...
      && isnan(full(sum(parts{k}(:))))
    is_missing = is_missing | full(any(isnan(parts{k}), 2));
  end
end
dropped = find(is_missing);
if count > 0 && numel(dropped) == count
  error('gausskl:shape', 'Every row has a NaN, in `X`, `y` or an option for the rows.');
end
for k = 1:numel(parts) * ~isempty(dropped)
  if size(parts{k}, 1) == count
    parts{k} = parts{k}(~is_missing, :);
  end
end
[X, y] = parts{1:2};
options(per_row) = parts(3:end);
end
