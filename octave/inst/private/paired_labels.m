function labels = paired_labels(first, second)
% A column of 'first: second', from two cells of strings.
labels = cellfun(@(a, b) [a(:)' ': ' b(:)'], first(:), second(:), 'UniformOutput', false);
end
