function terms = core_smooths(smooths)
% Smooths as the core reads them. As in R's mgcv, a factor `by` gives one for each level.
terms = {};
for k = 1:numel(smooths)
  smooth = smooths{k};
  term = struct('name', smooth.name, 'x', smooth.x, 'k', {smooth.k});
  if isempty(smooth.by)
    terms{end + 1} = term;
  elseif strcmp(smooth.by.kind, 'number')
    term.name = [smooth.name ':' smooth.by_name];
    [term.by, term.centred] = deal(smooth.by.x, false);
    terms{end + 1} = term;
  else
    by = as_factor(smooth.by, smooth.by_name);
    for level = 1:numel(by.labels)
      term.name = [smooth.name ':' smooth.by_name by.labels{level}];
      term.by = (by.x == level) + 0 * by.x;
      terms{end + 1} = term;
    end
  end
end
end
