function [about, grid, held] = rows_along(fit, options, has_axis)
% The rows of a prediction plot for a fit from a formula, as the core's options: the GRID of each
% curve in turn, and the fit's own rows HELD on their curves. ABOUT has the axis (names, x, grid,
% and any levels), the labels of the curves with each row's curve, and what is held, in words.
% Unless it HAS_AXIS, each curve is one row.
try
  reading = fit.reading;
  model = read_formulas(reading.texts, reading.names);
  known = plotted_columns(model, reading);
  [by, options] = take_option(options, 'by', '');
  [which, along, about] = deal('', 1, struct('x', 1));
  if has_axis
    choices = known.choices(~strcmp(known.choices, {by}));
    which = take_option(options, 'which', [choices{1:min(1, end)}]);
    which = pick_column(which, known.choices, 'which');
    column = recall(known.columns, which);
    [along, about] = axis_of(column, any(strcmp(which, known.discrete)), which);
  end
  [about.curves, about.curve] = deal({}, ones(size(about.x)));
  if ~isempty(by) || ~has_axis
    by = pick_column(by, setdiff([known.choices, known.groups], which), 'by');
    [levels, about.curves, about.curve] = curves_of(recall(known.columns, by), ...
                                                    any(strcmp(by, known.discrete)), by);
  end

  typical = struct();
  said = {};
  for name = setdiff(known.used, {which, by}, 'stable')
    [typical.(name{1}), words] = typical_value(recall(known.columns, name{1}), ...
                                               any(strcmp(name{1}, known.discrete)));
    said{end + 1} = [name{1} words];
  end
  names = unique(cellfun(@(term) term.name, model.groups, 'UniformOutput', false), 'stable');
  kept = names(strcmp(names, by));
  if fit.has_offset
    said{end + 1} = 'the mean offset';
  end
  if numel(names) > numel(kept)
    said{end + 1} = ['no effect of ' strjoin(setdiff(names, kept, 'stable'), ' or ')];
  end
  about.held = repmat(['At ' strjoin(said, ', ')], 1, ~isempty(said));
  about.response = response_name(model.response.label, reading);

  [on_grid, on_curves] = deal(typical);
  count = max(numel(about.curves), 1);
  if has_axis
    [on_grid.(which), on_curves.(which)] = deal(repmat(along, count, 1), users_values(column));
  end
  if ~isempty(by)
    on_grid.(by) = levels(kron((1:count)', ones(numel(along), 1)));
    on_curves.(by) = levels(about.curve);
  end
  [~, grid] = new_rows(fit, on_grid, struct('offset', 0, 're_form', {kept}), 'mean');
  [~, held] = new_rows(fit, on_curves, struct('offset', 0, 're_form', {kept}), 'mean');
catch failure
  blame_fit(failure);
end
end

function known = plotted_columns(model, reading)
% The columns that the terms have `used`, those among them that are `choices` for an axis, the
% `groups`, and which of all these are `discrete`.
[model.offsets, groups] = deal({}, {});
for k = 1:numel(model.groups)
  model.groups{k}.variables = model.groups{k}.effects.variables;
  if strcmp(model.groups{k}.factors{1}.kind, 'name') && numel(model.groups{k}.factors) == 1
    groups{end + 1} = model.groups{k}.factors{1}.value;
  end
end
nodes = variables_of(model);
used = names_in(nodes);
is_factor = @(node) any(strcmp(node.value, {'factor', 'as.factor'})) && strcmp(node.kind, 'call');
columns = reading.columns;
discrete = [names_in(nodes(cellfun(is_factor, nodes))), setdiff(groups, used), ...
            columns(cellfun(@(column) ~strcmp(column.kind, 'number'), columns(:, 2)), 1)'];
narrow = columns(cellfun(@(column) iscolumn(column.x), columns(:, 2)), 1);
choices = used(ismember(used, narrow));
[~, order] = sort(ismember(choices, discrete));
known = struct('columns', {columns}, 'used', {used}, 'choices', {choices(order)}, ...
               'groups', {groups}, 'discrete', {discrete});
end

function name = pick_column(name, choices, option)
if ~ischar(name) || ~isrow(name) || ~any(strcmp(name, choices))
  refuse('domain', '`%s` must name one of the predictors: %s.', option, ...
         listed([choices(:); repmat({'there are none'}, isempty(choices), 1)]));
end
end

function values = users_values(column)
% A column as the user would give it.
values = column.x;
if strcmp(column.kind, 'factor')
  values = column.labels(values);
elseif strcmp(column.kind, 'logical')
  values = values > 0;
end
end

function [values, labels, code] = distinct_values(column)
[column.x, ~, code] = unique(column.x);
values = users_values(column);
labels = as_factor(column, '');
labels = labels.labels(labels.x);
end

function [along, about] = axis_of(column, is_discrete, name)
about = struct('names', name, 'x', column.x, 'levels', {{}});
if is_discrete
  [along, about.levels, about.x] = distinct_values(column);
  about.grid = (1:numel(along))';
else
  along = linspace(min(column.x), max(column.x), 101)';
  about.grid = along;
end
end

function [levels, labels, curve] = curves_of(column, is_discrete, name)
% A continuous variable is drawn at its 10%, 50% and 90% points, and a row goes with the nearest.
MOST_CURVES = 60;
if ~is_discrete && numel(unique(column.x)) > 5
  sorted = sort(column.x);
  at = unique(sorted(ceil([0.1 0.5 0.9] * end)));
  [~, nearest] = min(abs(column.x - at'), [], 2);
  column.x = at(nearest);
end
[levels, labels, curve] = distinct_values(column);
if numel(labels) > MOST_CURVES
  refuse('size', '`%s` has %d levels, and `by` draws at most %d curves.', name, numel(labels), ...
         MOST_CURVES);
elseif ~is_discrete
  labels = arrayfun(@(x) sprintf('%.4g', x), levels, 'UniformOutput', false);
end
labels = cellfun(@(label) [name ' = ' label], labels, 'UniformOutput', false);
end

function [value, words] = typical_value(column, is_discrete)
% The commonest level, or the mean.
if is_discrete
  [values, labels, code] = distinct_values(column);
  [value, words] = deal(values(mode(code)), [' = ' labels{mode(code)}]);
elseif iscolumn(column.x)
  value = mean(column.x);
  words = sprintf(' = %.4g', value);
else
  [value, words] = deal(mean(column.x, 1), ' at its means');
end
end

function name = response_name(name, reading)
y = recall(reading.variables, name);
if strcmp(y.kind, 'number') && size(y.x, 2) == 2
  name = 'Share of successes';
elseif strcmp(y.kind, 'factor') && numel(y.labels) == 2
  name = ['P(' name ' = ' y.labels{2} ')'];
end
end
