function options = read_options(pairs, known, first)
% Name-value pairs as a struct, whose fields are in lower case with _ for a dot. KNOWN lists the
% names, between spaces. FIRST is the place of the first pair among the user's arguments. An option
% whose value is [] is left out.
known = strsplit(known, ' ');
fields = strrep(known, '.', '_');
options = struct();
is_seen = false(size(known));
for k = 1:2:numel(pairs)
  name = pairs{k};
  if ~ischar(name) || ~isrow(name)
    refuse('argument', 'Argument %d must be the name of an option.', first + k - 1);
  end
  at = find(strcmpi(strrep(name, '.', '_'), fields));
  if isempty(at)
    refuse('argument', '`%.60s` is not an option. The options are: %s.', name, ...
           strjoin(known, ', '));
  elseif k == numel(pairs)
    refuse('argument', 'The option `%s` has no value.', name);
  elseif is_seen(at)
    refuse('argument', '`%s` is given twice.', name);
  elseif ~(isnumeric(pairs{k + 1}) && isequal(size(pairs{k + 1}), [0 0]))
    options.(fields{at}) = pairs{k + 1};
  end
  is_seen(at) = true;
end
end
