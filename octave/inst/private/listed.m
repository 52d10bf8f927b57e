function text = listed(names)
% Up to 30 of a cell of names, for a message.
text = strjoin(reshape(names(1:min(30, end)), 1, []), ', ');
if numel(names) > 30
  text = sprintf('%s and %d more', text, numel(names) - 30);
end
end
