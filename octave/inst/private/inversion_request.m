function [classifier, options, values] = inversion_request(classifier, options)
% The core's classifier and options, for those of GKL_INVERT. If the points are a struct, VALUES has
% a field for each factor, with the value of each of its levels. Otherwise it is [].
[names, discrete, is_formula] = deal({}, {}, false);
if isfield(options, 'predict')
  [predict, options] = take_option(options, 'predict', []);
  if ~isa(predict, 'function_handle')
    refuse('type', '`predict` must be a function of the model and the points.');
  end
  model = classifier;
  classifier = @(points) predict(model, points);
elseif isstruct(classifier) && isscalar(classifier) && isfield(classifier, 'reading') ...
    && isfield(classifier.reading, 'texts')
  [classifier, names, discrete, options] = formula_classifier(classifier, options);
  is_formula = true;
end

values = [];
if isfield(options, 'data') && (isstruct(options.data) || isobject(options.data))
  if isfield(options, 'features')
    refuse('argument', '`features` cannot go with a struct of `data`, whose fields name them.');
  elseif ~is_formula
    names = column_names(options.data, 'data');
  end
  if isstruct(classifier) && isfield(classifier, 'names') && iscellstr(classifier.names) ...
      && any(ismember(classifier.names, names))
    names = classifier.names(ismember(classifier.names, names));
  end
  [options, values] = with_codes(options, read_columns(options.data, names, 'data'), discrete);
elseif ~isempty(discrete)
  refuse('unsupported', ['A box holds only numbers, but `classifier` uses the factor `%s`. ' ...
                         'Give `data` as a struct, which has its levels.'], discrete{1});
elseif is_formula
  options.features = names;
  values = struct();
end
if isstruct(values) && isa(classifier, 'function_handle')
  score = classifier;
  classifier = @(x) score(points_struct(x, options.features, values));
end
end

function [options, values] = with_codes(options, columns, discrete)
% The core takes a matrix, in which a factor holds the numbers of its levels.
[values, levels, counts] = deal(struct(), cell(0, 1), zeros(size(columns, 1), 1));
for j = 1:size(columns, 1)
  [name, column] = columns{j, :};
  if ~isequal(size(column.x), [size(columns{1, 2}.x, 1), 1])
    refuse('shape', 'In `data`, `%s` must be one column, as long as the others.', name);
  elseif strcmp(column.kind, 'number') && ~any(strcmp(name, discrete))
    continue
  end
  coded = without_unused_levels(as_factor(column, name));
  [~, first] = ismember((1:numel(coded.labels))', coded.x);
  forms = struct('factor', {coded.labels}, 'logical', column.x(first) == 1, ...
                 'number', column.x(first));
  values.(name) = forms.(column.kind);
  columns{j, 2} = coded;
  levels = [levels; coded.labels];
  counts(j) = numel(first);
end
codes = cellfun(@(column) column.x, columns(:, 2), 'UniformOutput', false);
options.data = [codes{:}];
options.features = columns(:, 1);
if any(counts)
  [options.levels, options.level_count] = deal(levels, counts);
end
end

function [classifier, names, discrete, options] = formula_classifier(fit, options)
% Its variables, and those of them that are factors or groups.
classes = {'0', '1'};
model = read_formulas(fit.reading.texts, fit.reading.names);
response = recall(fit.reading.variables, model.response.label);
if isfield(fit, 'predictors') && isfield(fit.predictors, 'categories')
  classes = fit.predictors.categories;
  classifier = @(points) gkl_predict(fit, points);
elseif isequal(fit.likelihood.family, 'binomial')
  classifier = @(points) [1 0] + [-1 1] .* gkl_predict(fit, points);
  if strcmp(response.kind, 'factor') && numel(response.labels) == 2
    classes = response.labels;
  end
else
  refuse('type', '`classifier` must be a function, or a binomial, ordinal or multinomial fit.');
end
if isfield(options, 'log') && ~isequal(options.log, false)
  refuse('argument', '`log` is for a function, but `classifier` is a fit.');
elseif ~isfield(options, 'classes')
  options.classes = classes;
end
names = names_in(variables_of(model));
is_factor = @(label) any(strcmp(label, fit.reading.variables(:, 1))) ...
                     && ~strcmp(getfield(recall(fit.reading.variables, label), 'kind'), 'number');
discrete = names(cellfun(@(name) is_factor(name) || is_factor(['factor(' name ')']) ...
                                 || is_factor(['as.factor(' name ')']), names));
for term = model.groups
  if numel(term{1}.factors) > 1
    refuse('unsupported', ['The factors of `%s` would be combined in ways that the fit has ' ...
                           'not seen. Give `predict`, and leave that term out.'], term{1}.name);
  end
  discrete = [discrete, names_in(term{1}.factors)];
end
end
