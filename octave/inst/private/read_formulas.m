function model = read_formulas(texts, columns)
% Reads the texts of a model: its formula, and any ziformula, dispformula, and options for the rows
% that are written in terms of the data. MODEL is the formula, as from READ_FORMULA, with:
%   predictors  a struct of the other formulas
%   options     a struct of the nodes of the options
model = read_formula(texts.formula, columns, 'formula');
[model.predictors, model.options] = deal(struct());
if ~isempty(model.response)
  columns = columns(~ismember(columns, names_in({model.response})));
end
for name = reshape(setdiff(fieldnames(texts), 'formula'), 1, [])
  if any(strcmp(name{1}, {'ziformula', 'dispformula'}))
    other = read_formula(texts.(name{1}), columns, name{1});
    left = other.response;
    model.predictors.(name{1}) = other;
    if ~isempty(other.groups) || ~isempty(other.smooths)
      refuse('unsupported', '`%s` cannot have group terms or smooths.', name{1});
    end
  else
    [left, model.options.(name{1})] = parse_formula(texts.(name{1}), name{1});
  end
  if ~isempty(left)
    refuse('domain', '`%s` must have nothing to the left of a `~`.', name{1});
  end
end
end
