function drawn = plot_fit(fit, varargin)
% The plots of a linear model.
plots = {'coefficients', @draw_coefficients; 'prior', @draw_densities; ...
         'prediction', @draw_prediction; 'residuals', @draw_residuals; 'effects', @draw_effects; ...
         'smooths', @draw_smooths; 'signal', @draw_signal; 'survival', @draw_survival};
[draw, given, first] = chosen_plot(plots, varargin);
drawn = draw(fit, given, first);
end

function drawn = draw_coefficients(fit, given, first)
options = as_pairs(read_options(given, 'which level per_sd exponentiate', first));
drawn = gkl_core('plot_intervals', fit, options{:});
names = cellstr(drawn.names);
height = (numel(names):-1:1)' * [1 1];
newplot;
line(drawn.reference * [1 1], [0.5, numel(names) + 0.5], 'color', 'k', 'linestyle', ':');
draw_segments(drawn.outer, height, 'color', 'k');
draw_segments(drawn.inner, height, 'color', 'k', 'linewidth', 4);
line(drawn.mean, height(:, 1), 'color', 'k', 'linestyle', 'none', 'marker', 'o', ...
     'markerfacecolor', 'w');
ends = [min([drawn.outer(:); drawn.reference]), max([drawn.outer(:); drawn.reference])];
if drawn.reference == 1
  use_ratio_scale(min(max(ends, 1e-100), 1e100));
else
  xlim(ends + [-0.04 0.04] * diff(ends));
end
label_rows(names, numel(names) + 0.5);
label_axes('', drawn.label, '');
end

function use_ratio_scale(ends)
% Octave marks only the powers of ten, of which a plot of ratios may have just one.
span = log10(ends(2) / ends(1));
set(gca, 'xscale', 'log', 'xlim', ends .* 10 .^ ([-0.04 0.04] * span), 'xminortick', 'off');
if span < 0.7
  steps = [1 2 5 10] * 10 ^ floor(log10(diff(ends) / 6));
  step = steps(find(steps >= diff(ends) / 6, 1));
  ticks = step * (ceil(ends(1) / step):floor(ends(2) / step));
elseif span < 3
  ticks = reshape([1; 2; 5] * 10 .^ (-3:3), 1, []);
else
  return
end
set(gca, 'xtick', ticks, 'xticklabel', strsplit(strtrim(sprintf('%g ', ticks)), ' '));
end

function drawn = draw_densities(fit, given, first)
options = as_pairs(read_options(given, 'which', first));
drawn = gkl_core('plot_densities', without_design(fit), options{:});
names = cellstr(drawn.names);
in_panels(numel(names), @(k) draw_density(drawn, names, k));
end

function draw_density(drawn, names, k)
x = drawn.x(:, k);
curves = [line(x, drawn.posterior(:, k), 'color', 'k', 'linewidth', 2), ...
          line(x, drawn.prior(:, k), 'color', 'k', 'linestyle', '--')];
axis([x(1), x(end), 0, 1.7 * max([drawn.posterior(:, k); drawn.prior(:, k)])]);
label_axes('', names{k}, 'Density');
if k == numel(names)
  plain_legend(curves, {'Posterior', 'Prior'}, 'northeast');
end
end

function drawn = draw_signal(fit, given, first)
options = as_pairs(read_options(given, 'which level', first));
drawn = gkl_core('plot_signal', fit, options{:});
newplot;
shade_band(drawn.index, drawn.credible, [0.8 0.8 0.8]);
y = [];
if isfield(drawn, 'x')
  is_shown = ismember(drawn.x, drawn.index);
  y = drawn.y(is_shown);
  draw_points(drawn.x(is_shown), y, 'k');
end
line(drawn.index, drawn.mean, 'color', 'k', 'linewidth', 2);
set_limits(drawn.index, [drawn.credible(:); y], 0);
label_axes('', 'Coefficient', drawn.label);
end
