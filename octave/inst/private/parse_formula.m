function [left, right] = parse_formula(text, argument)
% The trees on each side of a formula's ~, with R's precedence. LEFT is [] if there is nothing
% before the ~, or no ~. Errors blame ARGUMENT. Each node has:
%   kind       'name', 'number', 'text', 'call', 'brackets', 'sign' or 'chain'
%   value      the name, number, text, function or sign; for a chain, its operators
%   parts      its operands
%   tags       for a call, the name given to each operand, or ''
%   label      the node as R writes it
% A run of operators of equal precedence is one chain, so a long sum is no deep tree.
LONGEST = 10000;
if ~ischar(text) || ~(isrow(text) || isempty(text))
  refuse('type', '`%s` must be a row of text, such as ''y ~ x''.', argument);
elseif numel(text) > LONGEST
  refuse('size', '`%s` has %d characters, but may have %d. A dot stands for all columns.', ...
         argument, numel(text), LONGEST);
end
source = tokens_of(text, argument);
left = [];
at = 1;
if ~strcmp(source.tokens{1}, '~') && any(strcmp(source.tokens, '~'))
  [left, at] = read_expression(source, at, 1, 1);
  expect(source, at, '~');
end
[right, at] = read_expression(source, at + strcmp(source.tokens{at}, '~'), 1, 1);
expect(source, at, '');
end

function source = tokens_of(text, argument)
% The last token is ''.
pattern = ['(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[A-Za-z_.][A-Za-z0-9_.]*|' ...
           '`[^`]+`|"[^"]*"|''[^'']*''|%in%|\|\||[<>=!]=|\S'];
try
  % The dot of an element-wise operator means nothing here.
  text = regexprep(text, '(?<=[\w)])\.(?=[*/^])(?=[^`]*+(?:`[^`]*+`[^`]*+)*+$)', ' ');
  [tokens, starts] = regexp(text, pattern, 'match', 'start');
catch
  refuse('domain', '`%s` is not valid UTF-8.', argument);
end
tokens = [tokens, {''}];
operators = strsplit('| || & == != < <= > >= + - * / %in% : ^', ' ');
precedence = [0, 1 1 2 3 3 3 3 3 3 4 4 5 5 6 7 9];
[~, which] = ismember(tokens, operators);
source = struct('tokens', {tokens}, 'starts', starts, 'precedence', precedence(which + 1), ...
                'argument', argument);
end

function [node, at] = read_expression(source, at, weakest, depth)
% Reads on while the operators have at least the precedence WEAKEST.
check_depth(source, depth);
[node, at] = read_operand(source, at, depth);
while source.precedence(at) >= weakest
  precedence = source.precedence(at);
  parts = {node};
  operators = {};
  while source.precedence(at) == precedence
    operators{end + 1} = source.tokens{at};
    % Powers group from the right.
    [parts{end + 1}, at] = read_expression(source, at + 1, min(precedence + 1, 9), depth + 1);
  end
  spaced = regexprep(operators, '^([^:/^].*)', ' $1 ');
  pieces = [labels_of(parts); spaced, {''}];
  node = new_node(source, 'chain', operators, parts, [pieces{:}]);
end
end

function [node, at] = read_operand(source, at, depth)
token = source.tokens{at};
at = at + 1;
if any(strcmp(token, {'+', '-', '!'}))
  [part, at] = read_expression(source, at, 8 - 5 * strcmp(token, '!'), depth + 1);
  node = new_node(source, 'sign', token, {part}, [token part.label]);
elseif strcmp(token, '(')
  [part, at] = read_expression(source, at, 1, depth + 1);
  at = expect(source, at, ')');
  node = new_node(source, 'brackets', '', {part}, ['(' part.label ')']);
elseif any(regexp(token, '^\.?[0-9]', 'once'))
  node = new_node(source, 'number', str2double(token), {}, sprintf('%.15g', str2double(token)));
elseif numel(token) > 1 && any(token(1) == '''"')
  node = new_node(source, 'text', token(2:end - 1), {}, ['"' token(2:end - 1) '"']);
elseif numel(token) > 1 && token(1) == '`'
  node = name_node(token(2:end - 1));
elseif isempty(regexp(token, '^[A-Za-z_.]', 'once'))
  complain(source, at - 1, 'a name, a number or `(`');
elseif strcmp(source.tokens{at}, '(')
  [node, at] = read_call(source, token, at + 1, depth);
else
  node = name_node(token);
end
end

function [node, at] = read_call(source, name, at, depth)
[parts, tags] = deal({});
while isempty(parts) || strcmp(source.tokens{at}, ',')
  at = at + ~isempty(parts);
  tags{end + 1} = '';
  if isvarname(source.tokens{at}) && strcmp(source.tokens{at + 1}, '=')
    tags{end} = source.tokens{at};
    at = at + 2;
  end
  [parts{end + 1}, at] = read_expression(source, at, 1, depth + 1);
end
at = expect(source, at, ')');
written = cellfun(@(tag, label) [tag label], regexprep(tags, '(.+)', '$1 = '), labels_of(parts), ...
                  'UniformOutput', false);
node = new_node(source, 'call', name, parts, [name '(' strjoin(written, ', ') ')']);
node.tags = tags;
end

function node = new_node(source, kind, value, parts, label)
depth = 1 + max([0, cellfun(@(part) part.depth, parts)]);
check_depth(source, depth);
node = struct('kind', kind, 'value', {value}, 'parts', {parts}, 'tags', {{}}, 'label', label, ...
              'depth', depth);
end

function check_depth(source, depth)
% Each level takes up to four calls to read or compute, and Octave allows 256 in all.
DEEPEST = 32;
if depth > DEEPEST
  refuse('size', '`%s` is nested more than %d deep.', source.argument, DEEPEST);
end
end

function at = expect(source, at, token)
if ~strcmp(source.tokens{at}, token)
  complain(source, at, regexprep(['an operator or `' token '`'], ' or ``', ''));
end
at = at + 1;
end

function complain(source, at, wanted)
if at == numel(source.tokens)
  refuse('domain', '`%s` ends where it needs %s.', source.argument, wanted);
end
refuse('domain', '`%s` has `%s` at character %d, where it needs %s.', source.argument, ...
       source.tokens{at}, source.starts(at), wanted);
end
