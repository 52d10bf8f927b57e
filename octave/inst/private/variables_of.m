function nodes = variables_of(model)
% Every node on the right of a model's formulas that must be computed from the data.
nodes = [model.fixed.variables, model.offsets];
for term = [model.smooths, model.groups]
  nodes = [nodes, term{1}.variables];
end
if isfield(model, 'predictors')
  for other = struct2cell(model.predictors)'
    nodes = [nodes, variables_of(other{1})];
  end
end
end
