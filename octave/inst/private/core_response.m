function [y, categories] = core_response(variable, family, name, is_paired)
% A response as the core reads it for this FAMILY, with the labels of any categories. If IS_PAIRED,
% two columns are successes and failures.
[y, categories] = deal(variable.x, []);
is_named = @(names) ischar(family) && any(strcmpi(family, names));
if strcmp(variable.kind, 'lifetime')
  y = struct('lower', y(:, 1), 'upper', y(:, 2));
  if any(variable.x(:, 3) > -Inf)
    y.entry = variable.x(:, 3);
  end
elseif is_named({'ordinal', 'multinomial'})
  variable = as_factor(variable, name);
  [y, categories] = deal(variable.x, variable.labels);
elseif strcmp(variable.kind, 'factor')
  if ischar(family) && ~is_named({'binomial', 'betabinomial'})
    refuse('type', ['`%s` is a factor, which only the binomial, ordinal and multinomial ' ...
                    'families take.'], name);
  elseif numel(variable.labels) ~= 2
    refuse('domain', ['`%s` must have two levels, failure first, but has: %s. Give `levels`, ' ...
                      'or take the ordinal or multinomial family.'], name, listed(variable.labels));
  end
  y = y - 1;
elseif is_paired && size(y, 2) == 2
  y(:, 2) = y(:, 1) + y(:, 2);
end
end
