function table = with_text_columns(table, names)
% The core returns one string bare. This makes each of these fields a column of cells.
for name = names
  table.(name{1}) = reshape(cellstr(table.(name{1})), [], 1);
end
end
