function draw_sweep(picture)
% Draws a closed form, its slope, or one above the other, in the place of the current axes.
in_panels(numel(picture.panels), @(k) draw_panel(picture, picture.panels(k)), 1);
end

function draw_panel(picture, panel)
labels = cellstr(picture.curves);
columns = (panel - 1) * numel(labels) + (1:numel(labels));
published = NaN(numel(picture.x), numel(columns));
if isfield(picture, 'published')
  published = picture.published(:, columns);
end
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
set_limits(picture.x, [0; reshape([picture.y(:, columns), published], [], 1)], ...
           0.25 * (numel(labels) > 1));
if numel(picture.panels) == 1
  label_axes(picture.title, picture.xlabel, picture.labels{panel});
elseif panel == 1
  label_axes('', '', picture.labels{panel});
  set(gca, 'position', get(gca, 'position') .* [1 1 1 0.9]);
  write_above(picture.title);
else
  label_axes('', picture.xlabel, picture.labels{panel});
end
if numel(labels) > 1
  plain_legend(handles, labels, 'north');
  set(legend(), 'orientation', 'horizontal');
end
end
