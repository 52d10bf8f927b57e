function draw_curves(drawn)
% Draws the curves of a prediction plot, which follow one another in the rows of DRAWN.fit.
MOST_BANDED = 8;
count = max(numel(drawn.curves), 1);
colours = curve_colours(count);
is_banded = count <= MOST_BANDED;
newplot;
[along, rows] = arrayfun(@(k) curve_path(drawn, k, count), 1:count, 'UniformOutput', false);
[curves, heights] = deal(zeros(1, count), drawn.fit);
for k = 1:count * is_banded
  band = draw_band(along{k}, drawn.credible, rows{k}, 0.8 + 0.2 * colours(k, :));
  heights = [heights; reshape(drawn.credible(rows{k}, :), [], 1)];
end
for k = 1:count * is_banded * (count > 1)
  % Bands hide one another, so each has its edges drawn too.
  draw_path(along{k}, drawn.credible(rows{k}, :), 'color', 0.5 + 0.5 * colours(k, :));
end
points = draw_data(drawn, count, colours);
for k = 1:count
  curves(k) = draw_path(along{k}, drawn.fit(rows{k}), 'color', colours(k, :), ...
                        'linewidth', 1 + is_banded);
end
if ~isempty(points)
  heights = [heights; drawn.y];
end
[keys, labels] = deal(curves, drawn.curves);
if count == 1
  keys = [points, curves, band];
  labels = drawn.legend(1 + isempty(points):3);
  if isfield(drawn, 'predictive')
    keys(end + 1) = draw_path(along{1}, drawn.predictive(rows{1}, :), 'color', 'k', ...
                              'linestyle', '--');
    labels(end + 1) = drawn.legend(4);
    heights = [heights; drawn.predictive(:)];
  end
end
ends = drawn.grid;
if ~isempty(drawn.levels)
  ends = [0.5, numel(drawn.grid) + 0.5];
end
region = plot_region(gca);
set_limits(ends, heights, is_banded * min(0.08 * numel(keys) / region(4), 0.7));
if isempty(points) && isempty(drawn.levels)
  draw_rug(drawn.x);
end
label_axes('', drawn.names, response_label(drawn));
label_levels(drawn.levels);
if ~isempty(drawn.held) && strcmp(drawn.legend{1}, 'Data, adjusted') && count > 1
  drawn.held = [drawn.held '; data adjusted to match'];
end
write_above(drawn.held);
if is_banded
  corners = {'northeast', 'northwest'};
  top = max(reshape(drawn.fit, [], count), [], 2);
  plain_legend(keys, labels, corners{1 + (top(end) > top(1))});
end
end

function [along, rows] = curve_path(drawn, curve, count)
% A row of ALONG for each piece of the curve. At a level of a factor, a piece is a short bar.
places = 1:numel(drawn.grid);
if isempty(drawn.levels)
  [along, rows] = deal(drawn.grid(:)', places);
else
  along = slot_centre(places', curve, count) + [-0.45 0.45] * 0.7 / count;
  rows = [places; places]';
end
rows = rows + (curve - 1) * numel(places);
end

function x = slot_centre(level, curve, count)
x = level + 0.7 / count * (curve - (count + 1) / 2);
end

function band = draw_band(along, bounds, rows, colour)
for piece = 1:size(along, 1)
  band = shade_band(along(piece, :), bounds(rows(piece, :), :), colour);
end
end

function path = draw_path(along, heights, varargin)
% HEIGHTS has the elements of one or more arrays like ALONG.
y = reshape(permute(reshape(heights, size(along, 1), size(along, 2), []), [1 3 2]), [], ...
            size(along, 2));
path = draw_segments(repmat(along, size(y, 1) / size(along, 1), 1), y, varargin{:});
end

function points = draw_data(drawn, count, colours)
% Responses that the band does not describe are left out. Censored ones are crosses.
points = [];
if isempty(drawn.legend{1})
  return
end
x = drawn.x;
if ~isempty(drawn.levels)
  % Multiples of the golden ratio spread the points evenly.
  x = slot_centre(x, drawn.curve, count) + 0.42 / count * (mod((1:numel(x))' * 0.618, 1) - 0.5);
end
is_censored = false(size(x));
if isfield(drawn, 'censored')
  is_censored = drawn.censored > 0;
end
for k = 1:count
  rows = drawn.curve == k;
  points = draw_points(x(rows & ~is_censored), drawn.y(rows & ~is_censored), colours(k, :));
  draw_points(x(rows & is_censored), drawn.y(rows & is_censored), colours(k, :), '+');
end
end

function label = response_label(drawn)
label = drawn.response;
if strcmp(drawn.scale, 'eta')
  label = 'Linear predictor';
end
end

function label_levels(levels)
% As text objects, because gnuplot reads tick labels as markup.
if isempty(levels)
  return
end
set(gca, 'xtick', 1:numel(levels), 'xticklabel', repmat({' '}, size(levels)));
bottom = min(ylim());
for k = 1:numel(levels)
  text(k, bottom, plain_text(levels{k}), 'interpreter', 'none', 'horizontalalignment', 'center', ...
       'verticalalignment', 'top', 'fontsize', 8);
end
end
