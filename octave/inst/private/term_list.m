function terms = term_list(given, option, main, others)
% The value of an OPTION as a cell of structs with the fields MAIN and OTHERS. It may be such a
% cell, a struct array, or the values of MAIN alone, with a column for each term.
if isstruct(given)
  terms = num2cell(given);
elseif iscell(given) && all(cellfun('isclass', given(:), 'struct'))
  terms = given;
elseif isempty(given)
  terms = {};
elseif isvector(given) || ischar(given) || ~ismatrix(given)
  terms = {struct(main, {given})};
else
  terms = arrayfun(@(j) struct(main, {given(:, j)}), 1:size(given, 2), 'UniformOutput', false);
end
terms = reshape(terms, 1, []);
for k = 1:numel(terms)
  term = terms{k};
  if ~isscalar(term) || ~isfield(term, main) || ~all(ismember(fieldnames(term), [{main}, others]))
    refuse('argument', ...
           'Each term of `%s` must be one struct with the field %s, and may have %s.', ...
           option, main, listed(others));
  end
  for name = others(~isfield(term, others))
    term.(name{1}) = [];
  end
  if ~isempty(term.name) && ~(ischar(term.name) && isrow(term.name))
    refuse('type', 'In `%s`, `name` must be text.', option);
  end
  terms{k} = term;
end
end
