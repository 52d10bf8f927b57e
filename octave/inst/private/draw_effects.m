function drawn = draw_effects(fit, given, first)
% A panel for each effect of each group term, with its levels in the order of their means.
options = as_pairs(read_options(given, 'which level', first));
drawn = gkl_core('plot_effects', without_design(fit), options{:});
in_panels(numel(drawn), @(k) draw_panel(drawn{k}));
end

function draw_panel(panel)
height = (1:numel(panel.mean))';
region = plot_region(gca);
is_labelled = numel(height) <= 36 * region(4);
draw_segments(panel.credible, [height, height], 'color', 0.7 * ~is_labelled * [1 1 1]);
line([0 0], [0.5, height(end) + 0.5], 'color', 'k', 'linestyle', ':');
line(panel.mean, height, 'color', 'k', 'linestyle', 'none', 'marker', '.', ...
     'markersize', 5 + 7 * is_labelled);
set_limits(1.05 * [panel.credible(:); 0], height, 0);
label_axes('', panel.label, repmat('Rank', 1, ~is_labelled));
if is_labelled
  label_rows(flipud(cellstr(panel.levels)), height(end) + 0.5);
end
end
