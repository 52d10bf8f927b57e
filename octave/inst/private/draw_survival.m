function drawn = draw_survival(fit, given, first)
% The fitted survival of the whole sample beside Kaplan and Meier's steps, or a curve for each level
% of a variable.
options = read_options(given, 'by level', first);
if isfield(options, 'by')
  drawn = draw_by_level(fit, options);
  return
end
drawn = gkl_core('survival_check', fit);
newplot;
keys = line(drawn.time, drawn.fitted, 'color', [0 0.45 0.7], 'linewidth', 2);
labels = {'Fitted'};
if ~isempty(drawn.step_time)
  [x, y] = stairs(drawn.step_time, drawn.step_survival);
  keys(2) = line(x, y, 'color', 'k');
  labels{2} = 'Kaplan-Meier';
end
finish(drawn.time, keys, labels, drawn.title);
end

function drawn = draw_by_level(fit, options)
if ~isfield(fit, 'formula')
  refuse('unsupported', '`by` needs a fit from a formula, which knows its variables.');
end
[about, rows] = rows_along(fit, struct('by', {options.by}), false);
if fit.has_offset
  rows.offset = mean(fit.data.offset);
end
rows.level = take_option(options, 'level', []);
rows = as_pairs(rows);
drawn = gkl_core('survival', fit, rows{:});
drawn.curves = about.curves;
count = numel(about.curves);
colours = curve_colours(count);
newplot;
keys = zeros(1, count * (count <= 8));
for k = 1:numel(keys)
  shade_band(drawn.at, [drawn.lower(k, :); drawn.upper(k, :)]', 0.8 + 0.2 * colours(k, :));
end
for k = 1:count
  curve = line(drawn.at, drawn.fit(k, :), 'color', colours(k, :), 'linewidth', 1 + (count <= 8));
  keys(k:min(k, end)) = curve;
end
finish(drawn.at, keys, about.curves, about.held);
end

function finish(times, keys, labels, heading)
set_limits(times, [0 1], 0);
label_axes('', 'Time', 'Survival');
write_above(heading);
if ~isempty(keys)
  plain_legend(keys, labels, 'northeast');
end
end
