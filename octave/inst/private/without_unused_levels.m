function variable = without_unused_levels(variable)
% A factor with only the levels that occur. Any other variable is left as it is.
if strcmp(variable.kind, 'factor')
  is_given = ~isnan(variable.x);
  is_used = false(size(variable.labels));
  is_used(variable.x(is_given)) = true;
  places = cumsum(is_used);
  variable.x(is_given) = places(variable.x(is_given));
  variable.labels = reshape(variable.labels(is_used), [], 1);
end
end
