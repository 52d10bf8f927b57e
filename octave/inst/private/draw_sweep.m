function draw_sweep(picture)
% Draws a closed form, its slope, or one above the other. Only the pair takes the whole figure.
count = numel(cellstr(picture.curves));
is_pair = numel(picture.panels) == 2;
if is_pair
  clf
end
for panel = picture.panels(:)'
  [heading, across] = deal(picture.title, picture.xlabel);
  if ~is_pair
    newplot
  elseif panel == 1
    axes('position', [0.16, 0.56, 0.79, 0.32]);
    across = '';
  else
    axes('position', [0.16, 0.15, 0.79, 0.32]);
    heading = '';
  end
  draw_panel(picture, (panel - 1) * count + (1:count));
  label_axes(heading, across, picture.labels{panel});
end
end

function draw_panel(picture, columns)
published = NaN(numel(picture.x), numel(columns));
if isfield(picture, 'published')
  published = picture.published(:, columns);
end
labels = cellstr(picture.curves);
handles = zeros(size(labels));
line(picture.x([1 end]), [0 0], 'color', [0.7 0.7 0.7]);
for k = 1:numel(columns)
  style = line_style(k);
  handles(k) = line(picture.x, picture.y(:, columns(k)), style{:}, 'linestyle', '-');
  line(picture.given(1), picture.given(columns(k) + 1), style{1:2}, 'marker', 'o', ...
       'markerfacecolor', style{2});
end
for k = fliplr(find(any(isfinite(published), 1)))
  style = line_style(k);
  handles(numel(columns) + 1) = line(picture.x, published(:, k), style{:}, 'linestyle', ':');
  labels{numel(columns) + 1} = 'Published';
end
xlim(picture.x([1 end]));
heights = [0; reshape([picture.y(:, columns), published], [], 1)];
span = max(heights) - min(heights);
if span > 0
  ylim([min(heights) - 0.04 * span, max(heights) + (0.04 + 0.25 * (numel(labels) > 1)) * span]);
end
if numel(labels) > 1
  plain_legend(handles, labels, 'north');
  set(legend(), 'orientation', 'horizontal');
end
end
