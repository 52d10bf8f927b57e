function pairs = as_pairs(options)
% A struct of options as a row of names and values in turn.
pairs = reshape([fieldnames(options), struct2cell(options)]', 1, []);
end
