function rows = audited_rows(options, labels, concern, most)
% The coefficients that the option 'which' names or numbers; by default those of most concern.
if isempty(options)
  [~, ranking] = sort(concern, 'descend');
  rows = sort(ranking(1:min(most, end)));
  return
end
if numel(options) ~= 2 || ~strcmpi(options{1}, 'which')
  error('gausskl:argument', 'The only option of this plot is `which`.');
end
rows = options{2};
if ischar(rows) || iscellstr(rows)
  [~, rows] = ismember(cellstr(rows), labels);
end
if isempty(rows) || ~isnumeric(rows) || ~all(ismember(rows(:), 1:numel(labels)))
  error('gausskl:domain', '`which` must give the names or numbers of coefficients.');
end
rows = rows(:);
end
