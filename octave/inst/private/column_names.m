function names = column_names(data, argument)
% The names of the columns of a struct, or of an object that lists them.
if isa(data, 'table')
  names = data.Properties.VariableNames;
elseif isstruct(data)
  names = fieldnames(data);
elseif isobject(data) && ~isa(data, 'containers.Map')
  warning('off', 'Octave:classdef-to-struct', 'local');
  names = fieldnames(data);
else
  refuse('type', '`%s` must be a struct of columns, not a %s array.', argument, class(data));
end
names = reshape(names, 1, []);
end
