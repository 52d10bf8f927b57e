function points = points_struct(x, names, values)
% The core's points as a struct of columns, with each factor in the form that it had in the data.
points = struct();
for j = 1:numel(names)
  points.(names{j}) = x(:, j);
  if isfield(values, names{j})
    points.(names{j}) = reshape(values.(names{j})(x(:, j)), [], 1);
  end
end
end
