function variable = with_levels(variable, levels, name, advice)
% A variable as a factor with these LEVELS. Any other value is refused, with the ADVICE. If there
% is no ADVICE, other values follow LEVELS instead.
if strcmp(variable.kind, 'number') && isequal(levels(:), {'FALSE'; 'TRUE'}) ...
    && iscolumn(variable.x) && all(variable.x == 0 | variable.x == 1 | isnan(variable.x))
  variable.kind = 'logical';
end
variable = without_unused_levels(as_factor(variable, name));
[is_known, places] = ismember(variable.labels, levels);
others = variable.labels(~is_known);
if nargin > 3 && ~isempty(others)
  refuse('domain', '`%s` has the level ''%s'', which is not among %s. %s', name, others{1}, ...
         listed(levels), advice);
end
places(~is_known) = numel(levels) + (1:numel(others));
is_given = ~isnan(variable.x);
variable.x(is_given) = places(variable.x(is_given));
variable.labels = [levels(:); others(:)];
end
