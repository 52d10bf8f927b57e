function answer = is_chain(node, operators)
% Whether a node of a formula joins its parts by these operators alone.
answer = strcmp(node.kind, 'chain') && all(ismember(node.value, operators));
end
