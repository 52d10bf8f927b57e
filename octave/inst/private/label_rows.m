function label_rows(labels, top)
% Labels the heights 1, 2, ... of the current axes, from the last label up, and ends them at TOP.
% The labels are text objects, because gnuplot reads tick labels as markup whatever it is told.
count = numel(labels);
region = plot_region(gca);
leave_margins([min(0.6, (0.04 + 0.016 * max(cellfun('length', labels))) / region(3)), 0.14, 0]);
across = xlim();
set(gca, 'fontsize', 8, 'ytick', [], 'xlim', across, 'ylim', [0.5, top]);
for k = 1:count
  text(across(1), count + 1 - k, plain_text([labels{k} ' ']), 'interpreter', 'none', ...
       'horizontalalignment', 'right', 'fontsize', 8);
end
end
