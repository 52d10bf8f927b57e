function recovery = plot_recovery(recovery, varargin)
% Draws the data's mean and sd above the recovered ones, for each class and feature.
labels = strcat(recovery.class, {': '}, recovery.feature);
rows = pick_labelled(varargin, labels, 40);
count = numel(rows);
means = [recovery.data_mean(rows), recovery.mean(rows)];
sds = [recovery.data_sd(rows), recovery.sd(rows)];
markers = 'os';
bars = zeros(1, 2);
newplot
for k = 1:2
  y = (count:-1:1)' + 0.54 - 0.36 * k;
  ends = [means(:, k) - sds(:, k), means(:, k) + sds(:, k), NaN(count, 1)]';
  style = line_style(k);
  bars(k) = line(ends(:), kron(y, [1; 1; 1]), style{:});
  line(means(:, k), y, style{:}, 'linestyle', 'none', 'marker', markers(k));
end
% Text objects, because gnuplot reads tick labels as markup whatever it is told.
margin = min(0.5, 0.04 + 0.016 * max(cellfun('length', labels(rows))));
across = xlim();
set(gca, 'position', [margin, 0.14, 0.96 - margin, 0.82], 'fontsize', 8, 'ytick', [], ...
    'xlim', across, 'ylim', [0.5, 1.2 * count + 0.7]);
for k = 1:count
  text(across(1), count + 1 - k, plain_text([labels{rows(k)} ' ']), 'interpreter', 'none', ...
       'horizontalalignment', 'right', 'fontsize', 8);
end
label_axes('', 'Mean and one sd, standardised', '');
plain_legend(bars, {'Data', 'Recovered'}, 'northeast');
end
