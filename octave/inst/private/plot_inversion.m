function drawn = plot_inversion(inversion, varargin)
% Draws each class's implied density, with a panel for each feature.
features = pick_labelled(varargin, inversion.features, 12);
classes = find(inversion.ess > 0, 6);
across = ceil(sqrt(numel(features)));
down = ceil(numel(features) / across);
clf
for panel = 1:numel(features)
  j = features(panel);
  % SUBPLOT leaves no room for the labels under gnuplot.
  [column, row] = ind2sub([across, down], panel);
  axes('position', [0.05 + (column - 0.82) / across * 0.93, 1 - row / down * 0.98 + 0.11, ...
                    0.76 / across, 0.98 / down - 0.13], 'fontsize', 7);
  curves = zeros(size(classes));
  for k = 1:numel(classes)
    style = line_style(k);
    c = classes(k);
    curves(k) = line(inversion.grid(:, j, c), inversion.density(:, j, c), style{:});
  end
  top = max(max(abs(inversion.density(:, j, classes))));
  ylim([0, top * (1.05 + (panel == 1) * 0.25 * numel(classes))]);
  label_axes('', inversion.features{j}, repmat('Implied density', column == 1));
  if panel == 1
    plain_legend(curves, inversion.classes(classes), 'northeast');
  end
end
drawn = struct('grid', inversion.grid(:, features, classes), ...
               'density', inversion.density(:, features, classes));
end
