function [value, options] = take_option(options, name, value)
% Removes an option from a struct of them. VALUE is the default. One that is true or false makes
% the option a switch, which may also be 'on' or 'off'.
if ~isfield(options, name)
  return
end
given = options.(name);
options = rmfield(options, name);
if ~islogical(value)
  value = given;
elseif ischar(given) && isrow(given) && any(strcmpi(given, {'on', 'off'}))
  value = strcmpi(given, 'on');
elseif (isnumeric(given) || islogical(given)) && isscalar(given) && (given == 0 || given == 1)
  value = full(given == 1);
else
  refuse('domain', '`%s` must be ''on'' or ''off'', or true or false.', strrep(name, '_', '.'));
end
end
