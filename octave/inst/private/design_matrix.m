function [x, names, terms] = design_matrix(part, frame, count)
% R's model.matrix() with treatment contrasts, less the intercept's column. PART is from
% EXPAND_TERMS, and FRAME a table of its variables with COUNT rows. TERMS names each column's term.
% X is sparse if a factor makes it so.
MOST_COLUMNS = 1e5;
labels = labels_of(part.variables);
[~, places] = ismember(labels, frame(:, 1));
variables = reshape(frame(places, 2), 1, []);
is_factor = cellfun(@(variable) ~strcmp(variable.kind, 'number'), variables);
is_whole = keeps_every_level(part, is_factor);
[blocks, names, terms] = deal(cell(1, size(part.terms, 1)));
width = 0;
for t = 1:numel(blocks)
  for v = find(part.terms(t, :))
    [columns, headings] = columns_of(variables{v}, labels{v}, is_whole(t, v));
    if width + max(numel(names{t}), 1) * numel(headings) > MOST_COLUMNS
      refuse('size', 'With `%s`, the design has more than %d columns.', labels{v}, MOST_COLUMNS);
    end
    [blocks{t}, names{t}] = interact(blocks{t}, names{t}, columns, headings);
  end
  terms{t} = repmat({strjoin(labels(part.terms(t, :)), ':')}, size(names{t}));
  width = width + numel(names{t});
end
x = [zeros(count, 0), blocks{:}];
names = [cell(1, 0), names{:}];
terms = [cell(1, 0), terms{:}];
end

function is_whole = keeps_every_level(part, is_factor)
% A factor loses its first level only if the rest of its term lies within an earlier term. Without
% an intercept, the first factor of all keeps it.
is_whole = false(size(part.terms));
for t = find(sum(part.terms, 2) > 1)'
  for v = find(part.terms(t, :) & is_factor)
    rest = part.terms(t, :);
    rest(v) = false;
    is_whole(t, v) = ~any(all(part.terms(1:t - 1, rest), 2));
  end
end
if ~part.has_intercept && any(is_factor)
  [v, t] = find((part.terms & is_factor)', 1);
  is_whole(t, v) = true;
end
end

function [columns, headings] = columns_of(variable, label, is_whole)
if strcmp(variable.kind, 'lifetime')
  refuse('type', '`%s` can only be the response.', label);
elseif strcmp(variable.kind, 'number')
  columns = variable.x;
  suffixes = variable.labels';
  if isempty(suffixes) && size(columns, 2) == 1 || numel(suffixes) == 1
    suffixes = {''};
  elseif isempty(suffixes)
    suffixes = arrayfun(@(j) sprintf('%d', j), 1:size(columns, 2), 'UniformOutput', false);
  end
else
  variable = as_factor(variable, label);
  if numel(variable.labels) < 2
    refuse('domain', 'The factor `%s` needs two levels or more, but has only ''%s''.', label, ...
           listed(variable.labels));
  end
  rows = find(~isnan(variable.x));
  columns = sparse(rows, variable.x(rows), 1, numel(variable.x), numel(variable.labels));
  columns = columns(:, 2 - is_whole:end);
  suffixes = variable.labels(2 - is_whole:end)';
end
headings = cellfun(@(suffix) [label suffix], suffixes, 'UniformOutput', false);
end

function [columns, headings] = interact(left, names, columns, headings)
% Every product of a column of each. Those of LEFT vary fastest.
if iscell(names)
  [i, j] = ndgrid(1:numel(names), 1:numel(headings));
  if issparse(left) || issparse(columns)
    [left, columns] = deal(sparse(left), sparse(columns));
  end
  columns = left(:, i(:)) .* columns(:, j(:));
  headings = cellfun(@(a, b) [a ':' b], names(i(:)'), headings(j(:)'), 'UniformOutput', false);
end
end
