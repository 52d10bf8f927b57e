function result = call_on_rows(operation, given, dropped, names)
% Calls the core on the rows that are left after those DROPPED. Its errors then count the rows as
% the user does, and use the second of each pair of NAMES for the first.
try
  result = gkl_core(operation, given{:});
catch failure
  [topic, message] = cause_of(failure);
  % An error from inside a user's own function has this one in its traceback.
  if isempty(topic) || any(strcmp({failure.stack.name}, 'call_on_rows'))
    rethrow(failure);
  end
  for at = fliplr(strfind(message, 'row ') + 4)
    digits = find([~isdigit(message(at:end)), true], 1) - 1;
    if digits > 0 && ~isempty(dropped)
      row = str2double(message(at:at + digits - 1));
      row = row + sum(dropped(:)' - (1:numel(dropped)) < row);
      message = [message(1:at - 1), sprintf('%d', row), message(at + digits:end)];
    end
  end
  for k = 1:2:numel(names)
    message = strrep(message, ['`' names{k} '`'], ['`' names{k + 1} '`']);
  end
  refuse(topic, '%s', message);
end
end
