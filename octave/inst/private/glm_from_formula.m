function request = glm_from_formula(formula, data, family, options)
% The request of GKL_GLM for a formula: x, y, the core's options, the rows that were dropped as
% incomplete and all those left_out, the user's names for arguments, and the fit's `reading`.
for name = {'constant', 'names', 'groups', 'smooths'}
  if isfield(options, name{1})
    refuse('argument', '`%s` goes with a matrix. With a formula, the formula says it.', name{1});
  end
end
texts = struct('formula', {formula});
for name = {'ziformula', 'dispformula', 'weights', 'frequency', 'se', 'offset', 'subset'}
  if isfield(options, name{1}) && (ischar(options.(name{1})) || any(strfind(name{1}, 'formula')))
    [texts.(name{1}), options] = take_option(options, name{1}, []);
  end
end
is_declared = @(name) isfield(options, 'levels') && isfield(options.levels, name);
rows = formula_rows(texts, data, options);
[model, options] = deal(rows.model, rows.options);
if isempty(model.response)
  refuse('argument', '`formula` must have a response to the left of `~`.');
end
response = model.response.label;
y = recall(rows.frame, response);
is_ordered = is_declared(response) || strcmp(model.response.kind, 'call');
y = with_categories(y, family, response, is_ordered);
[y, options.categories] = core_response(y, family, response, true);

design = formula_design(model, rows.frame, rows.frame, rows.count);
[is_sparse, options] = take_option(options, 'sparse', is_mostly_zero(design.x));
x = design.x;
if is_sparse
  x = sparse(x);
else
  x = full(x);
end
if ~isempty(design.names)
  options.names = design.names;
end
options.terms = [repmat({'(Intercept)'}, 1, design.has_intercept), design.terms];
options.intercept = intercept_word(design.has_intercept);
if isempty(options.terms)
  refuse('shape', '`formula` has neither an intercept nor a population-level term.');
end
[offset, options] = take_option(options, 'offset', []);
if ~isempty(design.offset) && ~isempty(offset)
  if ~isnumeric(offset) || ~any(numel(offset) == [1, rows.count])
    refuse('shape', '`offset` must be one number for each row.');
  end
  options.offset = design.offset + double(offset(:));
elseif isempty(offset)
  options.offset = design.offset;
else
  options.offset = offset;
end
[options.groups, options.smooths] = deal(core_groups(design.groups), core_smooths(design.smooths));
for name = fieldnames(model.predictors)'
  other = formula_design(model.predictors.(name{1}), rows.frame, rows.frame, rows.count);
  part = struct('x', full(other.x), 'offset', other.offset, 'names', [], ...
                'intercept', intercept_word(other.has_intercept));
  if ~isempty(other.names)
    part.names = other.names;
  end
  options.(strrep(name{1}, 'formula', '')) = part;
end
reading = rows.reading;
reading.needs_offset = ~isempty(offset) && ~isfield(texts, 'offset');
request = struct('x', x, 'y', y, 'options', options, 'dropped', rows.dropped, ...
                 'left_out', rows.left_out, 'reading', reading, ...
                 'names', {{'y', response, 'x', 'data', 'groups', 'formula', 'smooths', ...
                            'formula', 'zi', 'ziformula', 'disp', 'dispformula'}});
end

function answer = is_mostly_zero(x)
% The rule of the R package, so that both hosts choose alike.
answer = issparse(x) && size(x, 2) >= 300 && nnz(x) <= numel(x) / 10;
end
