function smooths = read_smooths(given, count)
% The option 'smooths' as a cell of terms for COUNT rows. Each has a name, the numbers x, and k or
% []; and a variable `by` or [], with its `by_name`.
smooths = term_list(given, 'smooths', 'x', {'name', 'k', 'by'});
for k = 1:numel(smooths)
  smooth = smooths{k};
  if isempty(smooth.name)
    smooth.name = sprintf('s%d', k);
  end
  x = term_column(smooth.x, count, 'x', 'smooths');
  if ~strcmp(x.kind, 'number') || size(x.x, 2) ~= 1
    refuse('type', 'In `smooths`, `x` must be one column of numbers.');
  end
  smooth.x = x.x;
  smooth.by_name = 'by';
  if ~isempty(smooth.by)
    smooth.by = term_column(smooth.by, count, 'by', 'smooths');
  end
  smooths{k} = smooth;
end
end
