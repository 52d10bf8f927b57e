function result = summary_inversion(inversion)
% Prints an inversion, or returns its main fields.
report = gkl_core('inversion_report', inversion);
fields = {'mean', 'sd', 'lik_mean', 'lik_sd', 'reason'};
if nargout > 0
  for name = [{'features', 'classes', 'share'}, fields]
    result.(name{1}) = inversion.(name{1});
  end
  return
end
print_lines(report.heading);
lines = cellstr(report.classes);
for k = 1:numel(lines)
  print_lines({'', lines{k}});
  columns = cellfun(@(name) table_column(inversion, name, k), fields, 'UniformOutput', false);
  if inversion.ess(k) > 0
    % Each feature has its own units, so its row is rounded to suit its sd.
    unit = 10 .^ (floor(log10(abs(inversion.sd(:, k)))) - 2);
    columns(1:4) = cellfun(@(x) round(x ./ unit) .* unit + 0, columns(1:4), 'UniformOutput', false);
    shown = 4 + any(isnan(inversion.lik_mean(:, k)));
    print_table(inversion.features, [fields(1:4), {'why no bump'}], columns(1:shown));
  end
end
print_lines({'', report.footing});
end

function column = table_column(inversion, name, k)
table = reshape(inversion.(name), size(inversion.mean));
column = table(:, k);
end
