function answer = is_word(options, name, word)
% Whether a struct of options has this word, in any letter case, under NAME.
answer = isfield(options, name) && ischar(options.(name)) && isequal(lower(options.(name)), word);
end
