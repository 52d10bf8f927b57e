% The Octave end of helper-octave.R. Each request is the stem of its files, padded to 1024 bytes.
1;

function text = as_r(value)
  each = @(items) cellfun(@as_r, items(:)', 'UniformOutput', false);
  if ischar(value)
    text = ['"' regexprep(value(:)', '(["\\])', '\\$1') '"'];
  elseif iscellstr(value) && ~isempty(value)
    text = ['c(' strjoin(each(value), ', ') ')'];
  elseif iscell(value)
    text = ['list(' strjoin(each(value), ', ') ')'];
  elseif isstruct(value) && ~isscalar(value)
    text = as_r(num2cell(value));
  elseif isstruct(value)
    text = sprintf('setNames(%s, c(%s))', ['list(' strjoin(each(struct2cell(value)), ', ') ')'], ...
                   strjoin(each(fieldnames(value)), ', '));
  elseif (isnumeric(value) || islogical(value)) && ~isequal(size(value), [0 0])
    text = sprintf('from_hex("%s", c(%s), "%s")', num2hex(full(double(value(:))))', ...
                   sprintf('%d, ', size(value))(1:end - 2), ...
                   merge(islogical(value), 'logical', 'double'));
  else
    text = 'NULL';
  end
end

function made_ = run_request(stem_)
  made_ = struct();
  eval(fileread([stem_ '.in']));
  lastwarn('', '');
  shown_ = evalc(fileread([stem_ '.code']));
  for name_ = who()'
    if name_{1}(end) ~= '_'
      made_.(name_{1}) = eval(name_{1});
    end
  end
end

while true
  stem = strtrim(fread(stdin, 1024, 'char=>char')');
  if isempty(stem)
    break
  end
  try
    answer = struct('made', run_request(stem));
    [~, answer.warning] = lastwarn();
  catch failure
    answer = struct('error', failure.message, 'identifier', failure.identifier);
  end
  file = fopen([stem '.out'], 'w');
  fputs(file, [as_r(answer) newline()]);
  fclose(file);
  fputs(stdout, ['done' newline()]);
  fflush(stdout);
end
