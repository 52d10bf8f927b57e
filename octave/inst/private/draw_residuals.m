function drawn = draw_residuals(fit, given, first)
% Quantile residuals against the linear predictor, and against the quantiles of a normal.
panels = {'fitted', 'quantiles'};
panels = panels(pick_labelled(as_pairs(read_options(given, 'which', first)), panels, 2));
drawn = gkl_core('plot_residuals', fit);
in_panels(numel(panels), @(k) draw_panel(drawn, panels{k}), numel(panels));
end

function draw_panel(drawn, panel)
if strcmp(panel, 'fitted')
  [x, trend, colour] = deal(drawn.x, drawn.trend, [213 94 0] / 255);
  draw_points(x, drawn.residual, [0.45 0.45 0.45]);
  ends = [min(x), max(x)] + [-0.03 0.03] * (max(x) - min(x));
  line(ends, [0 0], 'color', 'k', 'linestyle', ':');
  draw_segments(trend(:, [1 1]), trend(:, 2) + trend(:, 3) * [-1 1], 'color', colour);
  line(trend(:, 1), trend(:, 2), 'color', colour, 'linewidth', 2, 'marker', '.', 'markersize', 12);
  set_limits(ends, [drawn.residual; -2; 2], 0);
  label_axes('', drawn.labels{1}, drawn.labels{2});
else
  x = drawn.expected;
  shade_band(x, drawn.band, [0.85 0.85 0.85]);
  line(x([1 end]), x([1 end]), 'color', 'k', 'linestyle', ':');
  draw_points(x, drawn.sorted, 'k');
  set_limits(1.05 * x, [drawn.sorted; drawn.band(:)], 0);
  label_axes('', drawn.labels{3}, drawn.labels{2});
end
end
