function [variable, constants] = polynomial_basis(given, label, constants)
% R's poly(): the polynomials that are orthonormal over the fitted values, by their three-term
% recurrence b(j) p(j) = (x - a(j)) p(j - 1) - b(j - 1) p(j - 2). The constants are [a; b].
x = given.x;
degree = given.degree.x;
if size(x, 2) ~= 1 || ~strcmp(given.degree.kind, 'number') || ~isscalar(degree) ...
    || ~any(degree == 1:30)
  refuse('domain', '`%s` needs one column, and a whole degree from 1 to 30.', label);
end
suffixes = arrayfun(@(j) sprintf('%d', j), 1:degree, 'UniformOutput', false);
if ~isempty(given.raw) && isequal(given.raw.x, 1)
  variable = new_variable('number', x .^ (1:degree), suffixes);
  return
end
[recurrence, is_known] = recall(constants, label);
if ~is_known
  recurrence = learn_recurrence(x(isfinite(x)), degree, label);
  constants(end + 1, :) = {label, recurrence};
end
p = [zeros(size(x)), ones(size(x)) / recurrence(2, 1), zeros(numel(x), degree)];
for j = 1:degree
  p(:, j + 2) = ((x - recurrence(1, j + 1)) .* p(:, j + 1) - recurrence(2, j) * p(:, j)) ...
                / recurrence(2, j + 1);
end
p(isinf(x), :) = Inf;
variable = new_variable('number', p(:, 3:end), suffixes);
end

function recurrence = learn_recurrence(x, degree, label)
if numel(unique(x)) <= degree
  refuse('domain', '`%s` needs more than %d distinct values.', label, degree);
end
recurrence = [zeros(1, degree + 1); sqrt(numel(x)), zeros(1, degree)];
before = zeros(size(x));
p = ones(size(x)) / recurrence(2, 1);
for j = 1:degree
  centre = sum(x .* p .^ 2);
  next = (x - centre) .* p - recurrence(2, j) * before;
  recurrence(:, j + 1) = [centre; norm(next)];
  [before, p] = deal(p, next / norm(next));
end
end
