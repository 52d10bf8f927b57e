function label_rows(labels, top)
% Labels the heights 1, 2, ... of the current axes, from the last label up, and ends them at TOP.
% The labels are text objects, because gnuplot reads tick labels as markup whatever it is told.
ax = gca;
count = numel(labels);
region = plot_region(ax);
before = get(ax, {'units', 'position'});
set(ax, 'units', 'normalized');
position = get(ax, 'position');
left = region(1) + min(region(3) / 2, 0.04 + 0.014 * max(cellfun('length', labels)));
% Unless a position is set, gnuplot picks margins that know nothing of the labels.
left = max(left, position(1));
set(ax, 'position', [left, position(2), position(1) + position(3) - left, position(4)], ...
    'positionconstraint', 'innerposition');
when_cleared(@() set(ax(ishghandle(ax)), {'units', 'position'}, before));
across = xlim();
set(ax, 'units', before{1}, 'fontsize', 8, 'ytick', [], 'xlim', across, 'ylim', [0.5, top]);
for k = 1:count
  text(across(1), count + 1 - k, plain_text([labels{k} ' ']), 'interpreter', 'none', ...
       'horizontalalignment', 'right', 'fontsize', 8);
end
end
