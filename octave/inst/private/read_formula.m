function formula = read_formula(text, columns, argument)
% What a formula says, before any data are read. A dot stands for the COLUMNS that are not in the
% response, and are no group and not smoothed. FORMULA has:
%   response   a node, or []
%   fixed      the population-level terms, as from EXPAND_TERMS
%   offsets    nodes
%   groups     for each group term, its name, the nodes of its factors, and its effects' terms
%   smooths    for each smooth, its name and the nodes x, k and by
[response, tree] = parse_formula(text, argument);
if ~isempty(response)
  if is_chain(response, {'|'})
    refuse('argument', ['`%s` has `%s` for its response. Give known sds as ''se'', and weights ' ...
                        'as ''weights''; write trials as cbind(k, n - k), and censoring as ' ...
                        'Surv(time, event).'], argument, response.label);
  end
  columns = columns(~ismember(columns, names_in({response})));
end
part = expand_terms(tree, columns, argument);
if any(strcmp(names_in({tree}), '.'))
  part = expand_terms(tree, columns(~ismember(columns, names_taken(part))), argument);
end
formula = struct('response', response, 'fixed', [], 'offsets', {{}}, 'groups', {{}}, ...
                 'smooths', {{}});
is_special = cellfun(@is_special_term, part.variables);
for row = find(any(part.terms(:, is_special), 2))'
  node = part.variables{find(part.terms(row, :) & is_special, 1)};
  if sum(part.terms(row, :)) > 1
    refuse('unsupported', ['`%s` has `%s` in an interaction, but it must stand alone. A smooth ' ...
                           'takes `by`, as in s(x, by = g).'], argument, node.label);
  elseif strcmp(node.kind, 'brackets')
    formula.groups = group_terms(node.parts{1}, formula.groups, argument);
  elseif strcmp(node.value, 'offset')
    operands = call_operands(node, {'object'}, 1);
    formula.offsets{end + 1} = operands.object;
  else
    formula.smooths{end + 1} = smooth_term(node);
  end
end
formula.fixed = with_terms(part, ~any(part.terms(:, is_special), 2));
if ~isempty(response) && any(strcmp(response.label, labels_of(formula.fixed.variables)))
  refuse('domain', '`%s` has `%s` on both sides.', argument, response.label);
end
end

function answer = is_special_term(node)
answer = strcmp(node.kind, 'brackets') ...
         || strcmp(node.kind, 'call') && any(strcmp(node.value, {'offset', 's'}));
end

function names = names_taken(part)
nodes = {};
for node = part.variables(cellfun(@is_special_term, part.variables))
  if strcmp(node{1}.kind, 'brackets')
    nodes(end + 1) = node{1}.parts{1}.parts(2);
  elseif strcmp(node{1}.value, 's')
    nodes(end + 1) = node{1}.parts(1);
  end
end
names = names_in(nodes);
end

function part = with_terms(part, rows)
% Keeps these terms, and the variables that they use.
is_used = any(part.terms(rows, :), 1);
part.terms = part.terms(rows, is_used);
part.variables = reshape(part.variables(is_used), 1, []);
end

function smooth = smooth_term(node)
smooth = call_operands(node, {'x', 'k', 'by'}, 1);
if ~isempty(smooth.k) && ~strcmp(smooth.k.kind, 'number')
  refuse('unsupported', 'In `%s`: a smooth has one variable, and its `k` is a number.', node.label);
end
smooth.name = ['s(' smooth.x.label ')'];
smooth.variables = [{smooth.x}, repmat({smooth.by}, 1, ~isempty(smooth.by))];
end

function groups = group_terms(bar, groups, argument)
% Adds to GROUPS. (x | a/b) is two terms, (x | a) and (x | a:b).
effects = expand_terms(bar.parts{1}, {}, argument);
nesting = expand_terms(bar.parts{2}, {}, argument);
if numel(bar.parts) > 2 || isempty(nesting.terms) ...
    || isempty(effects.terms) && ~effects.has_intercept ...
    || any(cellfun(@is_special_term, [effects.variables, nesting.variables])) ...
    || any(strcmp(names_in({bar}), '.'))
  refuse('domain', '`%s` has `(%s)`, but a group term is like (1 + x | g) or (1 | a/b).', ...
         argument, bar.label);
end
effects = with_terms(effects, 1:size(effects.terms, 1));
for row = 1:size(nesting.terms, 1)
  factors = nesting.variables(nesting.terms(row, :));
  % a:b and b:a are one group, under the name that came first.
  same = cellfun(@(group) isempty(setxor(labels_of(group.factors), labels_of(factors))), groups);
  if any(same)
    factors = groups{find(same, 1)}.factors;
  end
  groups{end + 1} = struct('name', strjoin(labels_of(factors), ':'), 'factors', {factors}, ...
                           'effects', effects, 'is_independent', strcmp(bar.value{1}, '||'), ...
                           'variables', {[factors, effects.variables]});
end
end
