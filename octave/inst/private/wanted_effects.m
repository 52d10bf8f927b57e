function wanted = wanted_effects(fit, groups, re_form)
% For each of a fit's GROUPS, marks the effects that the option 're.form' keeps: all of them for [],
% none for NaN, those of the groups that a cell names, or those in a formula.
is_all = isnumeric(re_form) && isempty(re_form);
wanted = cellfun(@(group) repmat(is_all, 1, numel(group.terms)), groups, 'UniformOutput', false);
names = cellfun(@(group) group.name, groups, 'UniformOutput', false);
if is_all || isnumeric(re_form) && isscalar(re_form) && isnan(re_form)
  return
elseif iscellstr(re_form) && all(ismember(re_form(:), names))
  wanted = cellfun(@(marks, name) marks | any(strcmp(name, re_form)), wanted, names, ...
                   'UniformOutput', false);
  return
elseif ~ischar(re_form)
  refuse('type', ['`re.form` must be NaN for no groups, a formula such as ''~ (1 | g)'', or a ' ...
                  'cell of names among: %s.'], listed(unique(names)));
end
formula = read_formula(re_form, {}, 're.form');
if isempty(formula.groups) && ~isempty(formula.fixed.terms)
  refuse('argument', '`re.form` must hold group terms, as in ''~ (1 | g)'', or be ''~ 0''.');
end
for term = formula.groups
  asked = effect_names(fit, term{1}.effects);
  for k = find(strcmp(names, term{1}.name))
    wanted{k} = wanted{k} | ismember(groups{k}.terms(:)', asked);
    asked = setdiff(asked, groups{k}.terms);
  end
  if ~isempty(asked)
    refuse('argument', ...
           '`re.form` asks for the effect `%s` of `%s`, which the fit does not have.', ...
           asked{1}, term{1}.name);
  end
end
end

function names = effect_names(fit, effects)
names = labels_of(effects.variables);
if isfield(fit, 'formula') && all(ismember(names, fit.reading.variables(:, 1)))
  [~, names] = design_matrix(effects, fit.reading.variables, 0);
end
names = [repmat({'(Intercept)'}, 1, effects.has_intercept), names];
end
