function result = gkl_plot(varargin)
% GKL_PLOT  Draw a fit.
%   GKL_PLOT(FIT) or GKL_PLOT(FIT, 'coefficients') draws each coefficient's posterior mean with its
%   50% and 95% intervals.
%   GKL_PLOT(FIT, 'prior') draws each coefficient's prior against its posterior.
%   GKL_PLOT(FIT, 'prediction') draws the mean response and its band over the data, along one
%   column of X, with the other columns and any offset held at their means.
%   Other results of gausskl, such as a Gaussian process, have plots of their own.
%
%   Options, in any letter case:
%     'which'  The coefficients to draw, by name or number; for 'prediction', the one whose column
%              varies. By default the first 40 slopes, the first 9 coefficients, or the first slope.
%     'level'  The probability of the intervals; 0.95 by default.
%     'per_sd' If true, each coefficient is drawn times the sd of its column, so that they compare.
%
%   D = GKL_PLOT(...) also returns the numbers that were drawn.
%
%   Example:
%     fit = gkl_glm((1:12)', [0 1 0 2 1 3 2 5 4 8 7 12]', 'poisson', 'names', {'week'});
%     figure('visible', 'off');
%     gkl_plot(fit, 'prediction');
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
