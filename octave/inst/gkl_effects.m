function result = gkl_effects(fit, varargin)
% GKL_EFFECTS  The posterior of each group effect of a multilevel fit.
%   E = GKL_EFFECTS(FIT, LEVEL) is a struct of columns, with a row for each effect of each level.
%   LEVEL is 0.95 by default, and may also be given as 'level', LEVEL. E has:
%     group, term, level  The group as the formula wrote it, the effect, and the level's label.
%     mean, sd            Of the level's departure from the population.
%     lower, upper        The ends of its central credible interval.
%   With no output, the table is printed.
%
%   Example:
%     fit = gkl_glm('Reaction ~ Days + (1 | Subject)', gkl_sleepstudy());
%     gkl_effects(fit)
%
%   See also GKL_HYPER, GKL_GLM, GKL_PLOT.
require_fit(nargin);
options = as_pairs(read_leading('level', varargin, '', 2));
table = gkl_core('effects', without_design(fit), options{:});
table = with_text_columns(table, {'group', 'term', 'level'});
if nargout > 0
  result = table;
else
  print_rows(table, 'The fit has no group terms.');
end
end
