function recovery = plot_recovery(recovery, varargin)
% Draws the data's mean and sd above the recovered ones, for each class and feature.
labels = paired_labels(recovery.class, recovery.feature);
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
label_rows(labels(rows), 1.2 * count + 0.7);
has_levels = any(all(isnan(sds), 2));
label_axes('', ['Mean and one sd, standardised', repmat('; or share', has_levels)], '');
plain_legend(bars, {'Data', 'Recovered'}, 'northeast');
end
