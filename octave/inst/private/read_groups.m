function groups = read_groups(given, count)
% The option 'groups' as a cell of terms for COUNT rows. Each has a name, a factor `level`, the
% columns z, and their names in `terms`.
groups = term_list(given, 'groups', 'level', {'name', 'z', 'terms'});
for k = 1:numel(groups)
  group = groups{k};
  if isempty(group.name)
    group.name = ['group', repmat(sprintf('%d', k), 1, numel(groups) > 1)];
  end
  group.level = as_factor(term_column(group.level, count, 'level', 'groups'), 'groups');
  if isempty(group.z) && count > 0
    group.z = ones(count, 1);
  end
  z = term_column(group.z, count, 'z', 'groups');
  if strcmp(z.kind, 'factor')
    refuse('type', 'In `groups`, `z` must be numbers.');
  end
  group.z = z.x;
  if isempty(group.terms)
    group.terms = arrayfun(@(j) sprintf('z%d', j), 1:size(z.x, 2), 'UniformOutput', false);
    group.terms(find(all(z.x == 1 | isnan(z.x), 1), 1)) = {'(Intercept)'};
  elseif ischar(group.terms)
    group.terms = {group.terms};
  end
  groups{k} = group;
end
end
