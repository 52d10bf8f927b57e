function groups = fitted_groups(fit)
% For each group term of a fit: its name, its levels, and the terms of its effects.
groups = {};
if isfield(fit, 'groups')
  groups = cellfun(@(group) struct('name', group.name, 'levels', {cellstr(group.levels)}, ...
                                   'terms', {cellstr(group.terms)}), ...
                   reshape(fit.groups, 1, []), 'UniformOutput', false);
end
end
