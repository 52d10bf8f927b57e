function result = summary_inversion(inversion)
% Prints an inversion, or returns its main fields.
report = gkl_core('inversion_report', inversion);
fields = {'mean', 'sd', 'lik_mean', 'lik_sd', 'reason'};
if nargout > 0
  for name = [{'features', 'classes', 'share'}, fields, ...
              repmat({'levels', 'level_share'}, 1, isfield(inversion, 'levels'))]
    result.(name{1}) = inversion.(name{1});
  end
  return
end
print_lines(report.heading);
lines = cellstr(report.classes);
counts = arrayfun(@(j) numel(level_rows(inversion, j)), (1:numel(inversion.features))');
for k = 1:numel(lines)
  print_lines({'', lines{k}});
  if inversion.ess(k) > 0 && ~all(counts)
    print_moments(inversion, fields, counts == 0, k);
  end
  if inversion.ess(k) > 0 && any(counts)
    labels = strcat(reshape(repelem(inversion.features, counts), [], 1), ':', inversion.levels);
    shares = round(1000 * [inversion.level_share(:, k), inversion.level_prior]) / 1000;
    print_table(labels, {'share', 'prior'}, num2cell(shares, 1));
  end
end
print_lines({'', report.footing});
end

function print_moments(inversion, fields, rows, k)
columns = cellfun(@(name) table_column(inversion, name, rows, k), fields, 'UniformOutput', false);
% Each feature has its own units, so its row is rounded to suit its sd.
unit = 10 .^ (floor(log10(abs(inversion.sd(rows, k)))) - 2);
columns(1:4) = cellfun(@(x) round(x ./ unit) .* unit + 0, columns(1:4), 'UniformOutput', false);
shown = 4 + any(isnan(inversion.lik_mean(rows, k)));
print_table(inversion.features(rows), [fields(1:4), {'why no bump'}], columns(1:shown));
end

function column = table_column(inversion, name, rows, k)
table = reshape(inversion.(name), size(inversion.mean));
column = table(rows, k);
end
