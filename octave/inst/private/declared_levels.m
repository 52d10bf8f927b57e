function labels = declared_levels(levels)
% The labels of the levels that the option 'levels' lists, in its order.
levels = as_factor(as_variable(levels, 'levels'), 'levels');
if isempty(levels.x) || any(isnan(levels.x)) || numel(unique(levels.x)) < numel(levels.x)
  refuse('domain', '`levels` must list each level once.');
end
labels = levels.labels(levels.x);
end
