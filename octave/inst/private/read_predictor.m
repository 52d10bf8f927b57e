function x = read_predictor(given, count, option)
% The columns of 'ziformula' or 'dispformula' beside a matrix. '~ 1' stands for none.
if ischar(given) && isrow(given) && strcmp(given(~isspace(given)), '~1')
  x = zeros(count, 0);
  return
end
if isrow(given) && count ~= 1
  given = given(:);
end
if ~(isnumeric(given) || islogical(given)) || ~isreal(given) || ~ismatrix(given) ...
    || size(given, 1) ~= count
  refuse('type', 'Beside a matrix, `%s` must be ''~ 1'', or columns of numbers with %d rows.', ...
         option, count);
end
x = full(double(given));
end
