function names = names_in(nodes)
% The columns that a cell of a formula's nodes refers to, in order of first use.
names = cell(1, 0);
while ~isempty(nodes)
  node = nodes{1};
  nodes = [node.parts, nodes(2:end)];
  if strcmp(node.kind, 'name') && ~any(strcmp(node.value, {'TRUE', 'FALSE', 'true', 'false'}))
    names{end + 1} = node.value;
  end
end
[~, first] = unique(names, 'first');
names = names(sort(first(:)'));
end
