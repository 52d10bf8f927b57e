function rows = level_rows(inversion, j)
% The positions of feature J's levels in an inversion's `levels` and `level_share`.
rows = zeros(0, 1);
if isfield(inversion, 'level_count')
  rows = sum(inversion.level_count(1:j - 1)) + (1:inversion.level_count(j))';
end
end
