function [family, options] = family_and_options(given, known)
% Reads the arguments of a GLM that follow its data: a family, which may be left out, and pairs.
family = 'gaussian';
starts_pairs = ~isempty(given) && ischar(given{1}) && isrow(given{1}) ...
               && any(strcmpi(given{1}, strsplit(known, ' ')));
if isempty(given) || starts_pairs
  options = read_options(given, known, 3);
  return
elseif ~(isnumeric(given{1}) && isempty(given{1}))
  family = given{1};
end
options = read_options(given(2:end), known, 4);
end
