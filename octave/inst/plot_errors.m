function drawn = plot_errors(varargin)
% PLOT_ERRORS  Draw the errors that a shifted likelihood causes.
%   PLOT_ERRORS(LIK_MEAN, LIK_SD, SHIFT) draws the true and the assumed likelihood with the
%   threshold, and shades the four areas that ERROR_RATES gives. Each argument is one number; the
%   defaults are 1, 0.5 and 0.3.
%
%   The areas lie under the assumed likelihood, which the recovered data follow. For the errors of a
%   deployed classifier, give the population.
%
%   Options, in any letter case:
%     'threshold', 'assumed_sd', 'population_mean', 'population_sd'   As in ERROR_RATES.
%     'title', 'xlabel'   Text, which is drawn as it is.
%
%   DRAWN = PLOT_ERRORS(...) also returns the points x, the curves y and the areas' heights.
%
%   Example:
%     figure('visible', 'off');
%     plot_errors(0, 0.5, 0.3, 'population_mean', 0, 'population_sd', 1);
%     close
%
%   See also PLOT_POSTERIOR, PLOT_KL, ERROR_RATES.
picture = gkl_core('error_curves', varargin{:});
x = picture.x;
greys = [0.25 0.52 0.76 0.94];
count = numel(picture.labels);
handles = zeros(1, count + 5);
newplot
for k = 1:4
  handles(count + 1 + k) = patch([x(1); x; x(end)], [0; picture.areas(:, k); 0], ...
                                 greys([k k k]), 'edgecolor', 'none');
end
for k = 1:count
  style = line_style(k);
  handles(k) = line(x, picture.y(:, k), style{:});
end
handles(count + 1) = line(x([1 end]), picture.threshold([1 1]), 'color', 'k', 'linestyle', ':');
axis([x(1), x(end), 0, 1.05 * max([picture.y(:); picture.threshold])]);
label_axes(picture.title, picture.xlabel, 'Density');
plain_legend(handles, [picture.labels; {'Threshold'}; picture.area_labels], 'eastoutside');
if nargout > 0
  drawn = picture;
end
end
