function drawn = plot_errors(varargin)
% PLOT_ERRORS  Draw the errors that a shifted likelihood causes.
%   PLOT_ERRORS(LIK_MEAN, LIK_SD, SHIFT) draws the true and the assumed likelihood in the current
%   axes, marks the shift and the threshold, and shades the four areas that ERROR_RATES gives. Each
%   argument is one number; the defaults are 1, 0.5 and 0.3.
%
%   The areas lie under the assumed likelihood, which the recovered data follow. For the errors of a
%   deployed classifier, give the population.
%
%   Options, in any letter case:
%     'threshold', 'assumed_sd', 'population_mean', 'population_sd'   As in ERROR_RATES.
%     'prior_mean', 'prior_sd'   Either adds the true posterior, and marks the gaps between the
%                         means: alpha from it to the true likelihood, beta (the shift) on to the
%                         assumed one, and gamma, their sum.
%     'against'           An argument of ERROR_RATES. Draws FP and FN as it varies instead, with
%                         'range', 'show' and 'published' as in PLOT_KL.
%     'title', 'xlabel'   Text, which is drawn as it is.
%
%   DRAWN = PLOT_ERRORS(...) also returns the points x, the curves y and the areas' heights.
%
%   Example:
%     figure('visible', 'off');
%     subplot(1, 2, 1);
%     plot_errors(0, 0.5, 0.3, 'population_mean', 0, 'population_sd', 1);
%     subplot(1, 2, 2);
%     plot_errors(0, 0.5, 0.3, 'against', 'shift', 'show', 'value');
%     close
%
%   See also PLOT_POSTERIOR, PLOT_KL, ERROR_RATES.
picture = gkl_core('error_curves', varargin{:});
if isfield(picture, 'panels')
  draw_sweep(picture);
else
  draw_areas(picture);
end
if nargout > 0
  drawn = picture;
end
end

function draw_areas(picture)
newplot
x = picture.x;
% Above the curves go a line of text for each gap and then the keys, however small the axes.
points = getpixelposition(gca) * 72 / get(0, 'screenpixelsperinch');
font = min([8, points(3) / 30, points(4) / 26]);
gaps = size(picture.gaps, 1);
top = max([picture.y(:); picture.threshold]);
spacing = min(0.07, 1.8 * font / max(points(4), 1));
height = top / (1 - spacing * (gaps + 5));
spacing = spacing * height;
note = @(x, y, words, side) text(x, y, words, 'fontsize', max(font, 4), 'interpreter', 'none', ...
                                 'horizontalalignment', side);
across = @(share) x(1) + share * (x(end) - x(1));

fills = [230 159 0; 86 180 233; 194 194 194; 240 240 240] / 255;
for k = 1:4
  patch([x(1); x; x(end)], [0; picture.areas(:, k); 0], fills(k, :), 'edgecolor', 'none');
  y = height - k * spacing;
  patch(across([0.68 0.72 0.72 0.68]), y + spacing * [-1 -1 1 1] / 3, fills(k, :));
  note(across(0.74), y, picture.area_labels{k}, 'left');
end
for k = 1:numel(picture.labels)
  style = line_style(k);
  line(x, picture.y(:, k), style{:});
  line(across([0.02 0.12]), height - [k k] * spacing, style{:});
  note(across(0.14), height - k * spacing, picture.labels{k}, 'left');
end
line(x([1 end]), picture.threshold([1 1]), 'color', 'k', 'linestyle', ':');
note(across(0.02), picture.threshold + spacing / 2, 'Threshold', 'left');
for k = 1:numel(picture.error_at)
  names = cellstr(picture.error_labels);
  note(picture.error_at(k), spacing * 0.6, names{k}, 'center');
end
names = cellstr(picture.gap_labels);
for k = 1:gaps
  y = top + (k - 0.3) * spacing;
  line(picture.gaps(k, [1 1 2 2]), [0 y y 0], 'color', [0.45 0.45 0.45]);
  line(picture.gaps(k, :), [y y], 'color', 'k', 'linewidth', 1.5);
  note(max(picture.gaps(:)) + 0.02 * (x(end) - x(1)), y, names{k}, 'left');
end
axis([x(1), x(end), 0, height]);
label_axes(picture.title, picture.xlabel, 'Density');
end
