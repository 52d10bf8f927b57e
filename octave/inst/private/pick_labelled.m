function positions = pick_labelled(options, labels, most)
% The positions of the labels that the option 'which' names or numbers; by default, the first few.
positions = 1:min(most, numel(labels));
if isempty(options)
  return
end
if numel(options) ~= 2 || ~isequal(strcmpi(options(1), 'which'), true)
  error('gausskl:argument', 'This plot has one option, ''which''.');
end
positions = options{2};
if ischar(positions) || iscellstr(positions)
  [~, positions] = ismember(positions, labels);
end
if ~isnumeric(positions) || isempty(positions) || ~all(ismember(positions, 1:numel(labels)))
  error('gausskl:domain', '`which` must pick, by name or number, among: %s.', ...
        strjoin(labels(:)', ', '));
end
end
