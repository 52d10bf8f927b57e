function options = read_leading(name, given, known, first)
% As READ_OPTIONS, for arguments that may start with the value of the option NAME alone.
if ~isempty(given) && ~ischar(given{1})
  [given, first] = deal([{name}, given], first - 1);
end
options = read_options(given, strtrim([name ' ' known]), first);
end
