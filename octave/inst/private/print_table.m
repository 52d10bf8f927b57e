function print_table(labels, headings, columns)
% Prints a row for each label. Each of COLUMNS is a vector of numbers or a cell of strings.
text = char([{''}; labels(:)]);
for k = 1:numel(columns)
  entries = columns{k};
  alignment = 'left';
  if isnumeric(entries)
    entries = arrayfun(@(x) sprintf('%.5g', x), entries, 'UniformOutput', false);
    alignment = 'right';
  end
  block = strjust(char([headings(k); entries(:)]), alignment);
  text = [text, repmat(' ', size(text, 1), 2), block];
end
print_lines(text);
end
