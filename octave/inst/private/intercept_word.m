function word = intercept_word(has_intercept)
% The core's option `intercept`, for a design that has no column of ones.
words = {'none', 'add'};
word = words{1 + has_intercept};
end
