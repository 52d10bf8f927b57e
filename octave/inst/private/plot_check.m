function result = plot_check(check, varargin)
% Draws the fitted marginals over histograms of the weighted draws.
concern = (abs(check.fit_mean - check.mean) + abs(check.fit_sd - check.sd)) ./ check.sd;
columns = pick_labelled(varargin, check.names, 6, concern);
count = numel(columns);
across = ceil(sqrt(count));
bins = 40;
drawn = struct('names', {check.names(columns)}, 'x', zeros(bins, count), ...
               'density', zeros(bins, count));
qualifier = {'unreliable ', ''};
clf;
for k = 1:count
  j = columns(k);
  ends = [check.mean(j) + [-4 4] * check.sd(j), check.fit_mean(j) + [-3 3] * check.fit_sd(j)];
  width = (max(ends) - min(ends)) / bins;
  bin = ceil((check.draws(:, j) - min(ends)) / width);
  inside = bin >= 1 & bin <= bins;
  drawn.x(:, k) = min(ends) + width * ((1:bins)' - 0.5);
  drawn.density(:, k) = accumarray(bin(inside), check.weights(inside), [bins 1]) / width;
  subplot(ceil(count / across), across, k);
  bar(drawn.x(:, k), drawn.density(:, k), 1, 'FaceColor', [0.75 0.75 0.75], 'EdgeColor', 'w');
  x = linspace(min(ends), max(ends), 200);
  line(x, posterior_pdf(x, 0, Inf, check.fit_mean(j), check.fit_sd(j)), ...
       'Color', [0 0.45 0.7], 'LineWidth', 2);
  set(gca, 'XLim', x([1 end]), 'YTick', []);
  title(plain_text(check.names{j}), 'Interpreter', 'none');
end
xlabel(['fit (line), ' qualifier{(check.reliable > 0) + 1} 'correction (bars)']);
if nargout > 0
  result = drawn;
end
end
