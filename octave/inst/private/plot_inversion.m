function drawn = plot_inversion(inversion, varargin)
% Draws each class's implied density, or its shares of a factor's levels, in a panel a feature.
gkl_core('inversion_report', inversion);  % which checks the factors
features = pick_labelled(varargin, inversion.features, 12);
classes = find(inversion.ess > 0, 6);
in_panels(numel(features), @(k) draw_feature(inversion, features(k), classes, k == 1));
drawn = struct('grid', inversion.grid(:, features, classes), ...
               'density', inversion.density(:, features, classes));
end

function draw_feature(inversion, j, classes, has_key)
rows = level_rows(inversion, j);
if isempty(rows)
  [curves, top] = draw_densities(inversion, j, classes);
  label_axes('', inversion.features{j}, 'Implied density');
else
  [curves, top] = draw_shares(inversion, rows, classes);
  label_axes('', inversion.features{j}, 'Implied share');
end
ylim([0, top * (1.05 + has_key * 0.25 * numel(classes))]);
if has_key
  plain_legend(curves, inversion.classes(classes), 'northeast');
end
end

function [curves, top] = draw_densities(inversion, j, classes)
curves = zeros(size(classes));
for k = 1:numel(classes)
  style = line_style(k);
  c = classes(k);
  curves(k) = line(inversion.grid(:, j, c), inversion.density(:, j, c), style{:});
end
top = max(max(abs(inversion.density(:, j, classes))));
end

function [bars, top] = draw_shares(inversion, rows, classes)
bars = zeros(size(classes));
width = 0.8 / numel(classes);
for k = 1:numel(classes)
  style = line_style(k);
  left = (1:numel(rows)) - 0.4 + (k - 1) * width;
  heights = [0; 0; 1; 1] * inversion.level_share(rows, classes(k))';
  bars(k) = patch(left + width * [0; 1; 1; 0], heights, style{2}, 'edgecolor', 'none');
end
% The labels are text objects, because gnuplot reads tick labels as markup whatever it is told.
set(gca, 'xlim', [0.4, numel(rows) + 0.6], 'xtick', 1:numel(rows), 'xticklabel', {' '});
for k = 1:numel(rows)
  text(k, 0, plain_text(inversion.levels{rows(k)}), 'interpreter', 'none', 'fontsize', 7, ...
       'horizontalalignment', 'center', 'verticalalignment', 'top');
end
top = max(max(inversion.level_share(rows, classes)));
end
