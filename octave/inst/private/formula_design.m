function design = formula_design(formula, frame, fitted, count)
% What a formula makes of a FRAME of COUNT rows, whose variables are first read like those FITTED:
% x, names, terms, has_intercept, offset (or []), and groups and smooths as READ_GROUPS and
% READ_SMOOTHS give them.
design = struct('has_intercept', formula.fixed.has_intercept, 'offset', [], 'groups', {{}}, ...
                'smooths', {{}});
[design.x, design.names, design.terms] = columns_for(formula.fixed, frame, fitted, count);
for k = 1:numel(formula.offsets)
  design.offset = sum([design.offset, numbers_for(formula.offsets{k}, frame, 'An offset')], 2);
end
for k = 1:numel(formula.smooths)
  term = formula.smooths{k};
  smooth = struct('name', term.name, 'x', numbers_for(term.x, frame, 'A smooth'), 'k', [], ...
                  'by', [], 'by_name', '');
  if ~isempty(term.k)
    smooth.k = term.k.value;
  end
  if ~isempty(term.by)
    [smooth.by, smooth.by_name] = deal(as_fitted(term.by.label, frame, fitted), term.by.label);
  end
  design.smooths{k} = smooth;
end
for k = 1:numel(formula.groups)
  term = formula.groups{k};
  [z, names] = columns_for(term.effects, frame, fitted, count);
  if term.effects.has_intercept
    [z, names] = deal([ones(count, 1), z], [{'(Intercept)'}, names]);
  end
  level = crossed(term.factors, frame);
  blocks = {1:numel(names)};
  if term.is_independent
    blocks = num2cell(blocks{1});
  end
  for block = blocks
    group = struct('name', term.name, 'level', level, 'z', full(z(:, block{1})), ...
                   'terms', {names(block{1})});
    if ~any(cellfun(@(other) repeats(group, other), design.groups))
      design.groups{end + 1} = group;
    end
  end
end
end

function answer = repeats(group, other)
% A term that is written twice counts once.
answer = strcmp(group.name, other.name) && isempty(setxor(group.terms, other.terms));
end

function [x, names, terms] = columns_for(part, frame, fitted, count)
labels = labels_of(part.variables)';
variables = cellfun(@(label) as_fitted(label, frame, fitted), labels, 'UniformOutput', false);
[x, names, terms] = design_matrix(part, reshape([labels, variables], [], 2), count);
end

function variable = as_fitted(label, frame, fitted)
variable = recall(frame, label);
before = recall(fitted, label);
if ~strcmp(before.kind, 'number')
  if ~strcmp(variable.kind, before.kind) || ~isequal(variable.labels, before.labels)
    before = as_factor(before, label);
    variable = with_levels(variable, before.labels, label, 'The fit has seen no other.');
  end
elseif strcmp(variable.kind, 'factor') || size(variable.x, 2) ~= size(before.x, 2)
  refuse('type', 'In `newdata`, `%s` must have %d column(s) of numbers, as it had in the fit.', ...
         label, size(before.x, 2));
else
  variable.kind = 'number';
end
end

function x = numbers_for(node, frame, what)
variable = recall(frame, node.label);
x = variable.x;
if ~strcmp(variable.kind, 'number') || size(x, 2) ~= 1
  refuse('type', '%s needs one column of numbers, which `%s` is not.', what, node.label);
end
end

function level = crossed(nodes, frame)
% The combinations of these factors that occur. The last varies fastest.
level = as_factor(recall(frame, nodes{1}.label), nodes{1}.label);
for k = 2:numel(nodes)
  inner = as_factor(recall(frame, nodes{k}.label), nodes{k}.label);
  is_given = ~isnan(level.x + inner.x);
  code = NaN(size(is_given));
  [pairs, ~, code(is_given)] = unique([level.x(is_given, 1), inner.x(is_given, 1)], 'rows');
  pairs = reshape(pairs, [], 2);
  level = new_variable('factor', code, cellfun(@(a, b) [a ':' b], level.labels(pairs(:, 1)), ...
                                               inner.labels(pairs(:, 2)), 'UniformOutput', false));
end
end
