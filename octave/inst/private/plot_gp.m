function drawn = plot_gp(fit, varargin)
% Draws the mean response of a Gaussian process along one input, or over two.
result = gkl_core('gp_plot', fit, varargin{:});
names = cellstr(fit.names);
inputs = fit.data.x(:, result.which);
newplot;
was_held = ishold;
hold on
if numel(result.which) == 1
  draw_line(result, inputs);
  label_axes('', names{result.which}, result.scale);
else
  draw_surface(result, inputs);
  label_axes(['Mean of ' result.scale], names{result.which});
end
xlim(result.axes([1 end], 1));
set(gca, 'layer', 'top');
if ~was_held
  hold off
end
if nargout > 0
  drawn = result;
end
end

function draw_line(result, inputs)
outline = [result.axes; flipud(result.axes)];
shade = @(bounds, colour) fill(outline, [bounds(:, 1); flipud(bounds(:, 2))], colour, ...
                               'edgecolor', 'none');
if isfield(result, 'prediction')
  shade(result.prediction, [0.89 0.93 0.96]);
end
shade(result.bounds, [0.68 0.8 0.9]);
plot(inputs, result.y, '.', 'color', [0.3 0.3 0.3], 'markersize', 10);
plot(result.axes, result.fit, 'color', [0.08 0.32 0.55], 'linewidth', 2);
end

function draw_surface(result, inputs)
% The data share the surface's colours, so a point stands out where the fit misses it.
side = size(result.axes, 1);
imagesc(result.axes(:, 1), result.axes(:, 2), reshape(result.fit, side, side)');
scatter(inputs(:, 1), inputs(:, 2), 80, result.y, 'filled');
plot(inputs(:, 1), inputs(:, 2), 'ko', 'markersize', 6);
set(gca, 'ydir', 'normal');
ylim(result.axes([1 end], 2));
colorbar;
end
