function positions = pick_labelled(options, labels, most, concern)
% The positions of the labels that the option 'which' names or numbers. By default, the MOST that
% are of greatest CONCERN, or else the first.
if isempty(options)
  ranking = (1:numel(labels))';
  if nargin > 3
    [~, ranking] = sort(concern, 'descend');
  end
  positions = sort(ranking(1:min(most, end)));
  return
end
if numel(options) ~= 2 || ~isequal(strcmpi(options(1), 'which'), true)
  refuse('argument', 'The only option of this plot is `which`.');
end
positions = options{2};
if ischar(positions) || iscellstr(positions)
  [~, positions] = ismember(cellstr(positions), labels);
end
if ~isnumeric(positions) || isempty(positions) || ~all(ismember(positions(:), 1:numel(labels)))
  refuse('domain', '`which` must pick, by name or number, among: %s.', ...
        strjoin(reshape(labels(1:min(30, end)), 1, []), ', '));
end
positions = full(double(positions(:)));
end
