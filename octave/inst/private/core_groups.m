function groups = core_groups(groups)
% Group terms as the core reads them.
for k = 1:numel(groups)
  term = groups{k};
  level = without_unused_levels(term.level);
  groups{k} = struct('name', term.name, 'level', level.x, 'levels', {level.labels});
  if ~isequal(term.terms, {'(Intercept)'}) || any(term.z(:) ~= 1)
    [groups{k}.z, groups{k}.terms] = deal(term.z, term.terms);
  end
end
end
