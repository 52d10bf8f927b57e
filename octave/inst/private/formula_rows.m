function rows = formula_rows(texts, data, options)
% Reads the DATA for the TEXTS of a model, and drops the rows that are incomplete or outside the
% subset. OPTIONS may hold `levels`, and numbers for the rows. ROWS has:
%   model     from READ_FORMULAS
%   frame     a table of the model's variables, with its response
%   options   the options, with a number for each row that is kept
%   count     of the rows that are kept
%   dropped   the incomplete rows; and left_out, which includes those outside the subset
%   reading   what new rows need
names = column_names(data, 'data');
model = read_formulas(texts, names);
nodes = [repmat({model.response}, 1, ~isempty(model.response)), variables_of(model)];
coded = struct2cell(model.options)';
used = names_in([nodes, coded]);
if isempty(used)
  used = names(1:min(1, end));
end
columns = read_columns(data, used, 'data');
count = row_count(columns);
[levels, options] = take_option(options, 'levels', struct());
columns = with_declared_levels(columns, levels, names);
[frame, constants] = model_frame([nodes, coded], columns, cell(0, 2), count);

per_row = row_options(options, model.options, frame, count);
[subset, has_subset] = recall(per_row, 'subset');
is_wanted = true(count, 1);
if has_subset
  is_wanted = subset.x == 1;
end
frame = frame(ismember(frame(:, 1), labels_of(nodes)), :);
is_missing = missing_rows([frame; per_row], count);
is_kept = is_wanted & ~is_missing;
if ~any(is_kept)
  refuse('shape', '`data` has no complete rows to fit.');
end
require_finite(frame, is_kept);
frame = table_rows(frame, is_kept);
for k = 1:size(frame, 1)
  % A response keeps a level that does not occur, if that is declared or there is no other.
  is_response = ~isempty(model.response) && strcmp(frame{k, 1}, model.response.label);
  if ~is_response || ~isfield(levels, frame{k, 1}) && any(diff(frame{k, 2}.x(:, 1)))
    frame{k, 2} = without_unused_levels(frame{k, 2});
  end
end
for k = 1:size(per_row, 1)
  options.(per_row{k, 1}) = per_row{k, 2}.x(is_kept);
end
[~, options] = take_option(options, 'subset', []);
reading = struct('texts', texts, 'names', {names(ismember(names, used))}, ...
                 'constants', {constants}, 'variables', {table_rows(frame, [])}, ...
                 'columns', {table_rows(columns, is_kept)});
rows = struct('model', model, 'frame', {frame}, 'options', options, 'count', sum(is_kept), ...
              'dropped', find(is_wanted & is_missing), 'left_out', find(~is_kept), ...
              'reading', reading);
end

function count = row_count(columns)
counts = cellfun(@(column) size(column.x, 1), columns(:, 2));
count = max([counts; 0]);
short = find(counts < count, 1);
if ~isempty(short)
  refuse('shape', 'In `data`, `%s` has %d rows but `%s` has %d.', columns{short, 1}, ...
         counts(short), columns{find(counts == count, 1), 1}, count);
end
end

function columns = with_declared_levels(columns, levels, names)
if ~isstruct(levels) || ~isscalar(levels)
  refuse('type', ['`levels` must be one struct, such as struct(''dose'', {{''low'', ' ...
                  '''high''}}). Note the double braces.']);
end
for name = fieldnames(levels)'
  if ~any(strcmp(name{1}, names))
    refuse('argument', '`levels` names `%s`, which is not a column of `data`.', name{1});
  end
  row = find(strcmp(columns(:, 1), name{1}));
  if ~isempty(row)
    columns{row, 2} = with_levels(columns{row, 2}, declared_levels(levels.(name{1})), name{1}, ...
                                  'Add it to `levels`.');
  end
end
end

function table = row_options(options, nodes, frame, count)
% One number for all the rows, or anything of the wrong size, is left for the core.
table = cell(0, 2);
for name = {'weights', 'frequency', 'se', 'offset', 'subset'}
  is_subset = strcmp(name{1}, 'subset');
  if isfield(nodes, name{1})
    variable = recall(frame, nodes.(name{1}).label);
  elseif isfield(options, name{1}) && (numel(options.(name{1})) == count || is_subset)
    variable = as_variable(options.(name{1}), name{1});
  else
    continue
  end
  if is_subset && ~(strcmp(variable.kind, 'logical') && numel(variable.x) == count)
    refuse('type', '`subset` must be true or false for each of the %d rows.', count);
  elseif ~any(strcmp(variable.kind, {'number', 'logical'})) || ~iscolumn(variable.x)
    refuse('type', '`%s` must be one number for each row.', name{1});
  end
  table(end + 1, :) = {name{1}, variable};
end
end
