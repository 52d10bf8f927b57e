function groups = fitted_groups(fit)
% For each group term of a fit: its name, its levels, its effects' terms, and whether it has_z.
groups = {};
if isfield(fit, 'reading') && isfield(fit.reading, 'groups')
  groups = reshape(fit.reading.groups, 1, []);
end
end
