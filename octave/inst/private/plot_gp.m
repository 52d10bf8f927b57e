function drawn = plot_gp(fit, varargin)
% The plots of a Gaussian process.
plots = {'prediction', @draw_mean; 'residuals', @draw_residuals};
[draw, given, first] = chosen_plot(plots, varargin);
drawn = draw(fit, given, first);
end

function drawn = draw_mean(fit, given, first)
% The mean response along one input, or over two.
options = as_pairs(read_options(given, 'which level', first));
drawn = gkl_core('gp_plot', fit, options{:});
names = cellstr(fit.names);
inputs = fit.data.x(:, drawn.which);
newplot;
if numel(drawn.which) == 1
  draw_line(drawn, inputs);
  label_axes('', names{drawn.which}, drawn.scale);
  write_above(drawn.held);
else
  draw_surface(drawn, inputs);
  label_axes('', names{drawn.which});
  write_above(['Mean of ' drawn.scale, repmat(['. ' drawn.held], 1, ~isempty(drawn.held))]);
end
end

function draw_line(drawn, inputs)
heights = drawn.bounds(:);
if isfield(drawn, 'prediction')
  shade_band(drawn.axes, drawn.prediction, [0.89 0.93 0.96]);
  heights = drawn.prediction(:);
end
shade_band(drawn.axes, drawn.bounds, [0.68 0.8 0.9]);
draw_points(inputs, drawn.y, [0.3 0.3 0.3]);
line(drawn.axes, drawn.fit, 'color', [0.08 0.32 0.55], 'linewidth', 2);
set_limits(drawn.axes, [heights; drawn.y], 0);
if all(isnan(drawn.y))
  draw_rug(inputs);
end
end

function draw_surface(drawn, inputs)
% The data share the surface's colours, so a point stands out where the fit misses it.
side = size(drawn.axes, 1);
was_held = ishold;
hold on
imagesc(drawn.axes(:, 1), drawn.axes(:, 2), reshape(drawn.fit, side, side)');
is_shown = ~isnan(drawn.y);
if any(is_shown)
  scatter(inputs(is_shown, 1), inputs(is_shown, 2), 80, drawn.y(is_shown), 'filled');
end
set(draw_points(inputs(:, 1), inputs(:, 2), 'k'), 'markersize', 6);
set(gca, 'ydir', 'normal', 'xlim', drawn.axes([1 end], 1), 'ylim', drawn.axes([1 end], 2), ...
    'layer', 'top');
leave_margins([0.14 0.18 0.12]);
colorbar;
if ~was_held
  hold off
end
end
