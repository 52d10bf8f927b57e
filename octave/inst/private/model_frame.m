function [frame, constants] = model_frame(nodes, columns, constants, count)
% A table of each node's label and values, computed from a table of COLUMNS with COUNT rows.
[labels, first] = unique(labels_of(nodes), 'first');
frame = [labels(:), cell(numel(labels), 1)];
for k = 1:numel(labels)
  [variable, constants] = compute_variable(nodes{first(k)}, columns, constants);
  if size(variable.x, 1) ~= count
    variable.x = repmat(variable.x, count, 1);
  end
  frame{k, 2} = variable;
end
end
