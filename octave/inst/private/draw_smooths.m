function drawn = draw_smooths(fit, given, first)
% A panel for each smooth: its part of the linear predictor, with a pointwise band.
options = as_pairs(read_options(given, 'which level', first));
drawn = gkl_core('plot_smooths', without_design(fit), options{:});
in_panels(numel(drawn), @(k) draw_panel(drawn{k}));
end

function draw_panel(panel)
shade_band(panel.grid, panel.credible, [0.8 0.8 0.8]);
line(panel.grid([1 end]), [0 0], 'color', 'k', 'linestyle', ':');
line(panel.grid, panel.mean, 'color', 'k', 'linewidth', 2);
set_limits(panel.grid, panel.credible, 0);
if isfield(panel, 'x')
  draw_rug(panel.x);
end
across = 'x';
if strncmp(panel.name, 's(', 2)
  closing = find(cumsum((panel.name == '(') - (panel.name == ')')) == 0, 2);
  across = panel.name(3:closing(end) - 1);
end
label_axes('', across, panel.label);
end
