function variable = as_factor(variable, name)
% A variable as a factor. Numbers keep their numerical order.
if strcmp(variable.kind, 'logical')
  variable = new_variable('factor', variable.x + 1, {'FALSE', 'TRUE'});
elseif size(variable.x, 2) ~= 1
  refuse('shape', '`%s` has %d columns, so it cannot be a factor.', name, size(variable.x, 2));
elseif strcmp(variable.kind, 'number')
  is_given = ~isnan(variable.x);
  code = variable.x;
  [values, ~, code(is_given)] = unique(variable.x(is_given));
  % Whole numbers keep every digit. Others that agree to 15 are one level, as in R.
  format = '%.15g\n';
  if all(values == round(values))
    format = '%.17g\n';
  end
  labels = regexp(sprintf(format, values + 0), '[^\n]+', 'match');
  is_new = [true(1, ~isempty(labels)), ~strcmp(labels(2:end), labels(1:end - 1))];
  merged = cumsum(is_new);
  code(is_given) = merged(code(is_given));
  variable = new_variable('factor', code, labels(is_new));
end
end
