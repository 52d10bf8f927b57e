function result = gkl_plot(varargin)
% GKL_PLOT  Draw a fit.
%   GKL_PLOT(FIT, TYPE) draws one of these:
%     'coefficients'  The default: each one's posterior mean, with its 50% and 95% intervals.
%     'prior'         Each coefficient's prior against its posterior.
%     'prediction'    The mean response and its band along one variable. The others are held at
%                     their means or commonest levels, and the data are moved there or left out.
%     'residuals'     Quantile residuals against the linear predictor, and against a normal's.
%     'effects'       The effects of each group, in order, with their intervals.
%     'smooths'       Each smooth, with its band.
%     'survival'      The fitted survival curve beside Kaplan and Meier's; or, with 'by', by level.
%     'signal'        The coefficients of a latent model as a curve.
%   Other results of gausskl, such as a Gaussian process, have plots of their own.
%
%   GKL_PLOT(AX, FIT, ...) draws in the axes AX, such as a subplot, and not in the current ones. A
%   plot with several panels divides the place of its axes among them.
%
%   Options, in any letter case:
%     'which'         What to draw, by name or number: coefficients, group terms or smooths; the
%                     variable of a 'prediction'; or 'fitted' or 'quantiles' of the 'residuals'.
%     'level'         The probability of the intervals; 0.95 by default.
%     'by'            After a formula: a variable or group that gets a curve for each level.
%     'per_sd'        If true, each coefficient is drawn times the sd of its column, so they
%                     compare.
%     'exponentiate'  If true, coefficients are drawn as ratios.
%
%   D = GKL_PLOT(...) also returns the numbers that were drawn. A response that was left out is NaN.
%
%   Example:
%     fit = gkl_glm((1:12)', [0 1 0 2 1 3 2 5 4 8 7 12]', 'poisson', 'names', {'week'});
%     figure('visible', 'off');
%     gkl_plot(subplot(2, 1, 1), fit, 'prediction');
%     gkl_plot(subplot(2, 1, 2), fit, 'residuals');
%     close
%
%   See also GKL_SUMMARY, GKL_PREDICT.
given = varargin;
if nargin > 1 && isscalar(given{1}) && ~isstruct(given{1})
  if ~isnumeric(given{1}) && ~isobject(given{1}) || ~ishghandle(given{1}) ...
      || ~strcmp(get(given{1}, 'type'), 'axes')
    refuse('type', '`ax` must be a handle to axes.');
  end
  window = ancestor(given{1}, 'figure');
  before = {get(0, 'currentfigure'), window, get(window, 'currentaxes')};
  restorer = onCleanup(@() restore(before{:}));
  set(0, 'currentfigure', window);
  set(window, 'currentaxes', given{1});
  given(1) = [];
end
require_fit(numel(given));
if nargout > 0
  result = feval(method_for('plot', given{1}), given{:});
else
  feval(method_for('plot', given{1}), given{:});
end
end

function restore(current, window, ax)
if ishghandle(ax)
  set(window, 'currentaxes', ax);
end
if ishghandle(current)
  set(0, 'currentfigure', current);
end
end

%!demo
%! [X, y, names] = gkl_pima();
%! fit = gkl_glm(X, y, 'binomial', 'names', names);
%! gkl_plot(subplot(2, 2, 1), fit, 'per_sd', true, 'exponentiate', true);
%! gkl_plot(subplot(2, 2, 2), fit, 'prediction', 'which', 'glu');
%! gkl_plot(subplot(2, 1, 2), fit, 'residuals');
