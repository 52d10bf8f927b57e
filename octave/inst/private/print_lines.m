function print_lines(lines)
% Prints one string, or each of a cell of them, on a line of its own.
lines = cellstr(lines);
fprintf('%s\n', lines{:});
end
