function labels = labels_of(nodes)
% The label of each of a cell of a formula's nodes.
labels = cellfun(@(node) node.label, nodes, 'UniformOutput', false);
end
