% Parses the .m files given. Those of the package must keep to the syntax that MATLAB shares.
1;

function problems = parse_problems(file, portable)
  if portable
    warning('on', 'Octave:language-extension', 'local');
  end
  warning('off', 'backtrace', 'local');
  try
    problems = evalc('__parse_file__(file)');
  catch failure
    problems = sprintf('%s\n', failure.message);
  end
end

% The parser reports Octave's own operators, but none of these.
function problems = style_problems(file, portable)
  rules = {'#', 'a # comment'
           '"', 'a double-quoted string'
           '[)\]][({]', 'an index on the result of an expression'
           '\<end(if|for|while|function|switch|_try_catch)\>', 'a long form of end'
           '(?<!\.)\<(unwind_protect|until)\>', 'a block that MATLAB lacks'
           '(?<!\.)\<(printf|puts|fputs|fdisp|print_usage)\>', 'a function that MATLAB lacks'};
  problems = '';
  lines = strsplit(fileread(file), newline(), 'CollapseDelimiters', false);
  for number = 1:numel(lines)
    if numel(lines{number}) > 100
      problems = [problems sprintf('%s:%d: over 100 columns\n', file, number)];
    end
    % A quote straight after a value is a transpose; any other opens a string.
    code = regexprep(lines{number}, '(?<![\w)\]}.''])''([^'']|'''')*''|(%|\.\.\.).*', '');
    code = regexprep(code, '[@.]\((?:[^()]|\([^()]*\))*\)', '_');
    for rule = find(portable & ~cellfun(@isempty, regexp(code, rules(:, 1)', 'once')))
      problems = [problems sprintf('%s:%d: %s\n', file, number, rules{rule, 2})];
    end
  end
end

problems = '';
for file = argv()'
  portable = strncmp(file{1}, 'octave/inst/', 12);
  problems = [problems parse_problems(file{1}, portable) style_problems(file{1}, portable)];
end
fputs(stdout, problems);
exit(~isempty(problems));
