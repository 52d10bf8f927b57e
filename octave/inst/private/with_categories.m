function y = with_categories(y, family, name, is_declared)
% The response of a fit, with the levels that its family wants. An ordinal one keeps those that do
% not occur. If it is text its order must be declared, as the alphabet's is rarely meant.
if ischar(family) && strcmpi(family, 'multinomial')
  y = without_unused_levels(y);
elseif ischar(family) && strcmpi(family, 'ordinal') && strcmp(y.kind, 'factor') && ~is_declared
  refuse('argument', '`%s` is text, so an ordinal model needs its order in `levels`: %s.', name, ...
         listed(y.labels));
end
end
