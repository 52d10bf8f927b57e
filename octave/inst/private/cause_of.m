function [topic, message] = cause_of(failure)
% What REFUSE was given for an error of ours. TOPIC is '' for any other error.
[topic, message] = deal('', failure.message);
if strncmp(failure.identifier, 'gausskl:', 8)
  topic = failure.identifier(9:end);
  colon = find(message == ':', 1);
  if isvarname(message(1:colon - 1))
    message = message(colon + 2:end);
  end
end
end
