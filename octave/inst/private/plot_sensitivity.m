function result = plot_sensitivity(audit, varargin)
% Draws each posterior's 95% interval above that of the rest of the model, in posterior sds.
rows = pick_labelled(varargin, audit.term, 30, audit.kl);
reach = sqrt(2) * erfinv(0.95);
centre = (audit.lik_mean(rows) - audit.mean(rows)) ./ audit.sd(rows);
half = reach * audit.lik_sd(rows) ./ audit.sd(rows);
widest = 1.05 * max([abs(centre) + min(half, 10); reach]);
heights = (numel(rows):-1:1)';
one = ones(size(rows));
newplot;
above = draw_segments(one * [-reach, reach], [heights, heights] + 0.12, 'Color', [0 0.45 0.7], ...
                      'LineWidth', 3);
ends = [max(centre - half, -widest), min(centre + half, widest)];
ends(isnan(half), :) = NaN;
below = draw_segments(ends, [heights, heights] - 0.12, 'Color', [0.84 0.37 0], 'LineWidth', 1);
line([0 * one; centre], [heights + 0.12; heights - 0.12], 'LineStyle', 'none', 'Marker', '.', ...
     'MarkerSize', 14, 'Color', 'k');
xlim([-widest, widest]);
label_rows(paired_labels(audit.term(rows), audit.verdict(rows)), 1.2 * numel(rows) + 0.9);
label_axes('', 'Posterior sds from the mean', '');
plain_legend([above below], {'Posterior', 'Without its prior'}, 'northeast');
if nargout > 0
  result = struct('term', {audit.term(rows)}, 'centre', centre, 'half_width', half);
end
end
