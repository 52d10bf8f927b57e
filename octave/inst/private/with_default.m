function options = with_default(options, name, value)
% Appends a name-value pair to a cell of arguments, unless the name is among them.
if ~any(strcmpi(options(cellfun('isclass', options, 'char')), name))
  options = [options, {name, value}];
end
end
