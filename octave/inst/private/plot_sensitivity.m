function result = plot_sensitivity(audit, varargin)
% Draws each posterior's 95% interval above that of the rest of the model, in posterior sds.
rows = pick_labelled(varargin, audit.term, 30, audit.kl);
reach = sqrt(2) * erfinv(0.95);
centre = (audit.lik_mean(rows) - audit.mean(rows)) ./ audit.sd(rows);
half = reach * audit.lik_sd(rows) ./ audit.sd(rows);
widest = 1.05 * max([abs(centre) + min(half, 10); reach]);
heights = (numel(rows):-1:1)';
across = @(left, right) reshape([left, right, NaN(size(left))]', [], 1);
one = ones(size(rows));
newplot;
above = line(across(-reach * one, reach * one), across(heights, heights) + 0.12, ...
             'Color', [0 0.45 0.7], 'LineWidth', 3);
below = line(across(max(centre - half, -widest), min(centre + half, widest)), ...
             across(heights, heights) - 0.12, 'Color', [0.84 0.37 0], 'LineWidth', 1);
line([0 * one; centre], [heights + 0.12; heights - 0.12], 'LineStyle', 'none', 'Marker', '.', ...
     'MarkerSize', 14, 'Color', 'k');
labels = paired_labels(audit.term(rows), audit.verdict(rows));
% Tick labels would not do: gnuplot reads markup in them.
text(-2.55 * widest * one, heights, plain_text(labels), 'Interpreter', 'none');
set(gca, 'XLim', [-2.6 * widest, widest], 'YLim', [0.5, numel(rows) + 0.5], 'YTick', [], ...
    'Box', 'on');
ticks = get(gca, 'XTick');
set(gca, 'XTick', ticks(ticks >= -widest));
xlabel('Posterior sds from the posterior mean');
legend([above below], {'posterior', 'without its prior'}, 'Location', 'northoutside', ...
       'Orientation', 'horizontal');
if nargout > 0
  result = struct('term', {audit.term(rows)}, 'centre', centre, 'half_width', half);
end
end
