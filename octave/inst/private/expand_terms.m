function part = expand_terms(tree, dot, argument)
% Multiplies out the right side of a formula, by the rules of R's terms(). DOT has the names that a
% dot stands for. PART has:
%   variables      the nodes that the operators join, in order of first appearance
%   terms          a logical row for each term, marking its variables; lower orders come first
%   has_intercept
variables = variables_in(tree, dot, argument);
[~, first] = unique(labels_of(variables), 'first');
variables = variables(sort(first(:)'));
scope = struct('labels', {labels_of(variables)}, 'dot', {labels_of(dot_nodes(dot))}, ...
               'argument', argument);
[terms, intercept] = expand(tree, scope);
[~, order] = sort(sum(terms, 2));
part = struct('variables', {variables}, 'terms', terms(order, :), 'has_intercept', intercept >= 0);
end

function nodes = dot_nodes(dot)
nodes = cellfun(@name_node, dot(:)', 'UniformOutput', false);
end

function answer = is_variable(node)
% A group term counts as one variable.
is_group = strcmp(node.kind, 'brackets') && is_chain(node.parts{1}, {'|', '||'});
answer = is_group || any(strcmp(node.kind, {'name', 'call'}));
end

function variables = variables_in(node, dot, argument)
variables = cell(1, 0);
if strcmp(node.label, '.')
  variables = dot_nodes(dot);
elseif is_variable(node)
  variables = {node};
elseif is_chain(node, {'|', '||'})
  refuse('argument', ['`%s` has `%s` outside brackets. Write a group term as (1 | g), and a ' ...
                      'model of the zeros as ''ziformula'', ''~ z''.'], argument, node.value{1});
elseif is_chain(node, {'&', '==', '!=', '<', '<=', '>', '>='}) || strcmp(node.kind, 'text') ...
    || isequal(node.value, '!')
  refuse('domain', '`%s` has `%s`, which is no term. Put a calculation inside I().', argument, ...
         node.label);
else
  for k = 1:numel(node.parts) - is_chain(node, {'^'})
    variables = [variables, variables_in(node.parts{k}, dot, argument)];
  end
end
end

function [terms, intercept] = expand(node, scope)
% INTERCEPT is 1 if the node adds the intercept, -1 if it removes it, and otherwise 0.
terms = false(0, numel(scope.labels));
intercept = 0;
if strcmp(node.label, '.')
  check_count(numel(scope.dot), scope);
  [~, places] = ismember(scope.dot(:), scope.labels);
  terms = reshape(places, [], 1) == 1:numel(scope.labels);
elseif is_variable(node)
  terms = strcmp(scope.labels, node.label);
elseif strcmp(node.kind, 'number')
  if node.value ~= 0 && node.value ~= 1
    refuse('domain', '`%s` has the term `%s`, but the only numbers that are terms are 0 and 1.', ...
           scope.argument, node.label);
  end
  intercept = 2 * node.value - 1;
elseif strcmp(node.kind, 'brackets')
  [terms, intercept] = expand(node.parts{1}, scope);
elseif strcmp(node.kind, 'sign')
  [terms, intercept] = expand_sum({node.value}, node.parts, scope);
elseif is_chain(node, {'+', '-'})
  [terms, intercept] = expand_sum([{'+'}, node.value], node.parts, scope);
elseif is_chain(node, {'^'})
  terms = expand_power(node, scope);
else
  terms = expand_operand(node.parts{1}, node, scope);
  for k = 1:numel(node.value)
    terms = multiply(node.value{k}, terms, expand_operand(node.parts{k + 1}, node, scope), scope);
  end
end
end

function [terms, intercept] = expand_sum(signs, parts, scope)
terms = false(0, numel(scope.labels));
intercept = 0;
for k = 1:numel(parts)
  [more, change] = expand(parts{k}, scope);
  if signs{k} == '+'
    terms = [terms; more];
    check_count(size(terms, 1), scope);
  elseif ~isempty(terms) && ~isempty(more)
    terms = terms(~ismember(terms, more, 'rows'), :);
  end
  if change ~= 0
    intercept = change * (2 * (signs{k} == '+') - 1);
  end
end
terms = distinct(terms, scope);
end

function terms = expand_operand(node, product, scope)
[terms, intercept] = expand(node, scope);
if intercept ~= 0 || isempty(terms)
  refuse('domain', '`%s` has `%s`, in which `%s` is no term. Put a calculation inside I().', ...
         scope.argument, product.label, node.label);
end
end

function terms = expand_power(node, scope)
base = expand_operand(node.parts{1}, node, scope);
order = node.parts{2}.value;
if ~strcmp(node.parts{2}.kind, 'number') || order < 2 || order ~= round(order) || size(base, 1) < 2
  refuse('domain', ['`%s` has `%s`, but ^ crosses terms, as in (a + b)^2. For a power, write ' ...
                    'I(%s) or use poly().'], scope.argument, node.label, node.label);
end
terms = base;
for k = 2:min(order, size(base, 1) + 1)
  terms = multiply(':', base, terms, scope);
end
end

function terms = multiply(operator, left, right, scope)
if strcmp(operator, '/')
  terms = [left; right | any(left, 1)];
elseif strcmp(operator, '%in%')
  terms = left | any(right, 1);
else
  check_count(size(left, 1) * size(right, 1), scope);
  [j, i] = ndgrid(1:size(right, 1), 1:size(left, 1));
  terms = left(i(:), :) | right(j(:), :);
  if strcmp(operator, '*')
    terms = [left; right; terms];
  end
end
terms = distinct(terms, scope);
end

function terms = distinct(terms, scope)
if size(terms, 1) > 1
  [~, first] = unique(terms, 'rows', 'first');
  terms = terms(sort(first), :);
end
check_count(size(terms, 1), scope);
end

function check_count(count, scope)
MOST_TERMS = 10000;
if count > MOST_TERMS
  refuse('size', '`%s` multiplies out to more than %d terms. Give a matrix instead.', ...
         scope.argument, MOST_TERMS);
end
end
