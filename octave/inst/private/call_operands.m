function operands = call_operands(node, names, required)
% A struct of the operands of a call in a formula, matched to NAMES by tag and then by position.
% The first REQUIRED must be there, and the others are [] if they are not.
operands = cell(size(names));
[is_tagged, places] = ismember(node.tags, names);
free = setdiff(1:numel(names), places);
if any(~is_tagged & ~cellfun('isempty', node.tags)) || numel(node.parts) > numel(names) ...
    || numel(free) + sum(is_tagged) > numel(names)
  refuse('argument', 'In `%s`: `%s` takes %s.', node.label, node.value, strjoin(names, ', '));
end
places(~is_tagged) = free(1:sum(~is_tagged));
operands(places) = node.parts;
absent = find(cellfun('isempty', operands(1:required)), 1);
if ~isempty(absent)
  refuse('argument', 'In `%s`: `%s` is required.', node.label, names{absent});
end
operands = cell2struct(operands, names, 2);
end
