function variable = term_column(values, count, field, option)
% A field of a term of 'groups' or 'smooths' as a variable, which must have COUNT rows.
variable = as_variable(values, option);
if count == 1 && strcmp(field, 'z')
  variable.x = variable.x(:)';
end
if size(variable.x, 1) ~= count
  refuse('shape', ['In `%s`, `%s` has %d rows, but needs %d. In a call of struct(), put a cell ' ...
                   'of text in double braces.'], option, field, size(variable.x, 1), count);
end
end
