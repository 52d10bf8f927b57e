function [value, bounds, se, columns] = gkl_predict(fit, varargin)
% GKL_PREDICT  Predictions of a fit, with intervals.
%   VALUE = GKL_PREDICT(FIT, NEWDATA) is the mean response at each new row, averaged over the
%   posterior. For a fit from a formula, NEWDATA is a struct of columns, where a single value serves
%   every row. Otherwise it is a matrix like X. Without it, or with [], the fit's own rows are used.
%   A row with a missing value gives NaN.
%
%   [VALUE, BOUNDS, SE] = GKL_PREDICT(...) also gives a central interval, in two columns, and the
%   posterior sd. An ordinal or multinomial VALUE has a column for each category, which a fourth
%   output names; BOUNDS(:, :, K) then belongs to column K.
%
%   Options, in any letter case:
%     'type'      'response' (the default, as in GLMVAL), 'link' for the linear predictor, or
%                 'observation' for a new response, noise included. Also 'class' for the
%                 likeliest category's number; 'conditional' and 'zero' for the two parts of a
%                 zero-inflated model; and 'spread'.
%     'interval'  'credible' (the default) bounds the mean; 'prediction' bounds a new response.
%     'level'     The probability of the interval; 0.95 by default.
%     'offset'    Of the new rows. Required if the fit had one.
%     'trials'    Of new binomial responses. Required for them if the fit's rows had trials.
%     'weights'   The precisions of new responses, or 1 / se^2. Required for them if the fit's rows
%                 had precisions or known sds.
%     're.form'   The group effects to use: all by default, NaN for none, or those in a formula such
%                 as '~ (1 | g)' or in a cell of groups' names.
%     'allow.new.levels'   If true, the effects of an unseen level come from the population of
%                          groups.
%   After a formula, the offset, trials and weights are read from NEWDATA if the fit read them from
%   its data. After a matrix, give 'groups', 'smooths', 'ziformula' and 'dispformula' as to GKL_GLM.
%   A fit whose family is a handle has the type 'response' only if it was given 'linkinv'.
%
%   Example:
%     data = struct('week', (1:12)', 'cases', [0 1 0 2 1 3 2 5 4 8 7 12]');
%     fit = gkl_glm('cases ~ week', data, 'poisson');
%     [rate, credible] = gkl_predict(fit, struct('week', [13; 14]))
%     [~, counts] = gkl_predict(fit, struct('week', [13; 14]), 'interval', 'prediction')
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
