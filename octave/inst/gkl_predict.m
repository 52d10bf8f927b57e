function [value, bounds, se, columns] = gkl_predict(fit, varargin)
% GKL_PREDICT  Predictions of a fit, with intervals.
%   VALUE = GKL_PREDICT(FIT, X) is the mean response at each row of X, averaged over the posterior.
%   X has the columns that the fit was given. Without X, or with [], the fit's own rows are used.
%   A row with NaN gives NaN.
%
%   [VALUE, BOUNDS, SE] = GKL_PREDICT(...) also gives a central interval, in two columns, and the
%   posterior sd.
%
%   Options, in any letter case:
%     'type'      'response' (the default, as in GLMVAL), 'link' for the linear predictor, or
%                 'observation' for a new response, noise included.
%     'interval'  'credible' (the default) bounds the mean; 'prediction' bounds a new response.
%     'level'     The probability of the interval; 0.95 by default.
%     'offset'    Of the new rows. Required if the fit had one.
%     'trials'    Of new binomial responses. Required for them if the fit's rows had trials.
%     'weights'   The precisions of new responses, or 1 / se^2. Required for them if the fit's rows
%                 had precisions or known sds.
%   A fit whose family is a handle has the type 'response' only if it was given 'linkinv'.
%
%   Example:
%     fit = gkl_glm((1:12)', [0 1 0 2 1 3 2 5 4 8 7 12]', 'poisson');
%     [rate, credible] = gkl_predict(fit, [13; 14])
%     [~, counts] = gkl_predict(fit, [13; 14], 'interval', 'prediction')
%
%   See also GKL_GLM, GKL_GP, GKL_DRAWS.
require_fit(nargin);
options = read_leading('newdata', varargin, ['type interval level offset trials weights ' ...
                       're.form allow.new.levels groups smooths ziformula dispformula'], 2);
[newdata, options] = take_option(options, 'newdata', []);
if ~isfield(options, 'type')
  options.type = 'response';
end
if nargout > 1 && ~isfield(options, 'interval') && ~is_word(options, 'type', 'class')
  options.interval = 'credible';
end
result = feval(method_for('predict', fit), fit, newdata, options, ...
               nargout > 2 && ~is_word(options, 'type', 'class'));
[value, bounds, se, columns] = deal(result.fit, [], [], {});
if isfield(result, 'bounds')
  bounds = result.bounds;
end
if isfield(result, 'se')
  se = result.se;
end
if isfield(result, 'columns')
  columns = cellstr(result.columns);
end
if size(value, 2) > 1 && ~isempty(bounds)
  bounds = permute(reshape(bounds, [size(value), 2]), [1 3 2]);
end
end
