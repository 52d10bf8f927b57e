function in_panels(count, draw, across)
% Calls DRAW(K) for each of COUNT panels, in rows of ACROSS, which share the place of the current
% axes. Those axes stay current, so the next plot replaces all the panels.
host = newplot();
if count == 1
  draw(1);
  return
elseif nargin < 3
  across = ceil(sqrt(count));
end
down = ceil(count / across);
region = plot_region(host);
extent = region(3:4) ./ [across down];
% Labels take the same room in a panel of any size, as far as it can spare it.
before = min([0.1 0.14], [0.3 0.36] .* extent);
after = min([0.02 0.03], 0.06 * extent);
panels = zeros(1, count);
for k = 1:count
  corner = region(1:2) + [mod(k - 1, across), down - ceil(k / across)] .* extent;
  panels(k) = axes('position', [corner + before, extent - before - after], ...
                   'fontsize', 8 - (min(extent) < 0.45), 'nextplot', 'add');
end
set(gcf, 'currentaxes', host);
set(host, 'visible', 'off');
when_cleared(@() delete(panels(ishghandle(panels))));
for k = 1:count
  set(gcf, 'currentaxes', panels(k));
  draw(k);
  thin_ticks(panels(k), extent(1));
end
set(gcf, 'currentaxes', host);
end

function thin_ticks(ax, width)
% Octave gives a narrow panel as many ticks as a wide one, and their labels overprint.
ticks = get(ax, 'xtick');
limits = get(ax, 'xlim');
ticks = ticks(ticks >= limits(1) & ticks <= limits(2));
stride = ceil(numel(sprintf('%g  ', ticks)) / (70 * width));
if stride > 1 && numel(ticks) > 2 && strcmp(get(ax, 'xtickmode'), 'auto')
  stride = min(stride, floor(numel(ticks) / 2));
  set(ax, 'xtick', ticks(mod(round(ticks / diff(ticks(1:2))), stride) == 0));
end
end
