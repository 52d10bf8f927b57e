function result = plot_check(check, varargin)
% Draws the fitted marginals over histograms of the weighted draws.
concern = (abs(check.fit_mean - check.mean) + abs(check.fit_sd - check.sd)) ./ check.sd;
columns = pick_labelled(varargin, check.names, 6, concern);
count = numel(columns);
bins = 40;
drawn = struct('names', {check.names(columns)}, 'x', zeros(bins, count), ...
               'density', zeros(bins, count));
for k = 1:count
  j = columns(k);
  ends = [check.mean(j) + [-4 4] * check.sd(j), check.fit_mean(j) + [-3 3] * check.fit_sd(j)];
  width = (max(ends) - min(ends)) / bins;
  bin = ceil((check.draws(:, j) - min(ends)) / width);
  inside = bin >= 1 & bin <= bins;
  drawn.x(:, k) = min(ends) + width * ((1:bins)' - 0.5);
  drawn.density(:, k) = accumarray(bin(inside), check.weights(inside), [bins 1]) / width;
end
in_panels(count, @(k) draw_marginal(check, columns(k), drawn, k));
if nargout > 0
  result = drawn;
end
end

function draw_marginal(check, j, drawn, k)
half = diff(drawn.x(1:2, k)) / 2;
edges = reshape((drawn.x(:, k) + [-half half])', [], 1);
heights = kron(drawn.density(:, k), [1; 1]);
bars = shade_band(edges, [0 * heights, heights], [0.75 0.75 0.75]);
x = linspace(edges(1), edges(end), 200)';
density = posterior_pdf(x, 0, Inf, check.fit_mean(j), check.fit_sd(j));
curve = line(x, density, 'color', [0 0.45 0.7], 'linewidth', 2);
top = 1.7 * max([density; heights]);
set(gca, 'xlim', x([1 end]), 'ylim', [0, top], 'ytick', [], 'layer', 'top');
label_axes('', check.names{j}, '');
if k == 1
  labels = {'Unreliable correction', 'Correction'};
  plain_legend([curve, bars], {'Fit', labels{1 + (check.reliable > 0)}}, 'northeast');
end
end
