function require_order(y, family, name, is_declared)
% Refuses an ordinal response of text, unless its order IS_DECLARED. The alphabet's is rarely meant.
if strcmp(y.kind, 'factor') && ischar(family) && strcmpi(family, 'ordinal') && ~is_declared
  refuse('argument', ...
         '`%s` is text, so an ordinal model needs its order in `levels`. It has: %s.', ...
         name, listed(y.labels));
end
end
