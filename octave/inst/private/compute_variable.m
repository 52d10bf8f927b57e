function [variable, constants] = compute_variable(node, columns, constants)
% The values of a node of a formula, from a table of COLUMNS. Nothing is given to eval: these are
% all the operators and functions that there are. CONSTANTS is a table of what poly() and scale()
% have learned from the fitted rows; they add to it whatever is not yet there.
operands = cell(size(node.parts));
for k = 1:numel(operands)
  [operands{k}, constants] = compute_variable(node.parts{k}, columns, constants);
end
switch node.kind
  case 'name'
    [variable, is_column] = recall(columns, node.value);
    if ~is_column
      variable = new_variable('logical', double(strcmpi(node.value, 'true')));
    end
  case 'number'
    variable = new_variable('number', node.value);
  case 'text'
    variable = new_variable('factor', 1, {node.value});
  case 'brackets'
    variable = operands{1};
  case 'sign'
    variable = operate(strrep(node.value, '!', '=='), new_variable('number', 0), operands{1}, node);
  case 'chain'
    variable = operands{1};
    for k = 1:numel(node.value)
      variable = operate(node.value{k}, variable, operands{k + 1}, node);
    end
  case 'call'
    node.parts = operands;
    [variable, constants] = apply(node, constants);
end
end

function variable = operate(operator, left, right, node)
table = {'+', @plus; '-', @minus; '*', @times; '/', @rdivide; '^', @power; '==', @eq; '!=', @ne; ...
         '<', @lt; '<=', @le; '>', @gt; '>=', @ge; '&', @and; '|', @or};
action = recall(table, operator);
if isempty(action)
  refuse('unsupported', 'In `%s`: `%s` has no meaning in a calculation.', node.label, operator);
end
if any(strcmp(operator, {'==', '!='})) && any(strcmp('factor', {left.kind, right.kind}))
  left = as_factor(left, node.label);
  right = with_levels(right, left.labels, node.label);
  [a, b] = deal(left.x, right.x);
else
  [a, b] = deal(numbers_of(left, node), numbers_of(right, node));
end
if size(a, 2) ~= size(b, 2) && min(size(a, 2), size(b, 2)) ~= 1
  refuse('shape', 'In `%s`: the matrices differ in width.', node.label);
end
is_missing = isnan(a) | isnan(b);
a(isnan(a)) = 1;
b(isnan(b)) = 1;
x = action(a, b);
kinds = {'number', 'logical'};
variable = new_variable(kinds{1 + (islogical(x) && size(x, 2) == 1)}, real_part(double(x)));
variable.x(is_missing) = NaN;
end

function x = numbers_of(variable, node)
if ~any(strcmp(variable.kind, {'number', 'logical'}))
  refuse('type', 'In `%s`: a calculation needs numbers, not a %s.', node.label, variable.kind);
end
x = variable.x;
end

function x = real_part(x)
% The log of a negative number is not missing, but wrong. Like log(0), it is refused if it is used.
x(imag(x) ~= 0 & ~isnan(x)) = Inf;
x = real(x);
end

function [variable, constants] = apply(node, constants)
elementary = {'log', @log; 'log2', @log2; 'log10', @log10; 'log1p', @log1p; 'exp', @exp; ...
              'sqrt', @sqrt; 'abs', @abs; 'sin', @sin; 'cos', @cos};
switch node.value
  case elementary(:, 1)
    given = call_operands(node, {'x'}, 1);
    action = recall(elementary, node.value);
    variable = new_variable('number', real_part(action(numbers_of(given.x, node))));
  case 'I'
    given = call_operands(node, {'x'}, 1);
    variable = given.x;
  case {'factor', 'as.factor'}
    given = call_operands(node, {'x'}, 1);
    variable = as_factor(given.x, node.label);
  case 'cbind'
    x = cellfun(@(part) numbers_of(part, node), node.parts, 'UniformOutput', false);
    if numel(unique(cellfun('size', x, 1))) > 1
      refuse('shape', 'In `%s`: each part must have a value for every row.', node.label);
    end
    variable = new_variable('number', [x{:}]);
  case 'scale'
    given = call_operands(node, {'x'}, 1);
    [variable, constants] = standardise(numbers_of(given.x, node), node.label, constants);
  case 'poly'
    given = call_operands(node, {'x', 'degree', 'raw'}, 2);
    given.x = numbers_of(given.x, node);
    [variable, constants] = polynomial_basis(given, node.label, constants);
  case 'Surv'
    variable = lifetimes(node);
  otherwise
    refuse('unsupported', 'In `%s`: a formula has no function `%s` here. It has %s.', ...
           node.label, node.value, listed([{'factor', 'poly', 'scale', 'I'}, elementary(:, 1)', ...
                                           {'and, as terms, offset and s'}]));
end
end

function [variable, constants] = standardise(x, label, constants)
[moments, is_known] = recall(constants, label);
if ~is_known
  known = x(all(isfinite(x), 2), :);
  if size(known, 1) < 2 || any(all(known == known(1, :), 1))
    refuse('domain', '`%s` needs values that vary.', label);
  end
  moments = [mean(known, 1); std(known, 0, 1)];
  constants(end + 1, :) = {label, moments};
end
variable = new_variable('number', (x - moments(1, :)) ./ moments(2, :));
end
