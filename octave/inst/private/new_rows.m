function [fit, options] = new_rows(fit, newdata, options, needs)
% Turns NEWDATA and a struct of the user's OPTIONS into the core's, for a linear model. NEEDS is
% 'mean', 'noise' if new responses are simulated or bounded, or 'response' if they are scored. FIT
% comes back without what the core will not read.
try
  [re_form, options] = take_option(options, 're_form', []);
  [allows_new, options] = take_option(options, 'allow_new_levels', false);
  fitted = fitted_groups(fit);
  wanted = wanted_effects(fit, fitted, re_form);
  if isnumeric(newdata) && isequal(size(newdata), [0 0])
    options = own_rows(fit, options, wanted);
    return
  end
  names = cellfun(@(group) group.name, fitted, 'UniformOutput', false);
  names = names(cellfun(@any, wanted));
  if isfield(fit, 'formula') && ~isnumeric(newdata) && ~islogical(newdata)
    [options, groups] = rows_from_formula(fit, newdata, options, needs, names);
  else
    [options, groups] = rows_from_matrix(fit, newdata, options, fitted, ~isempty(names));
  end
  if ~isempty(fitted)
    options = with_groups(options, groups, fitted, wanted, allows_new);
  end
catch failure
  blame_fit(failure);
end
fit = without_design(fit);
end

function options = own_rows(fit, options, wanted)
for name = {'groups', 'smooths', 'ziformula', 'dispformula'}
  if isfield(options, name{1})
    refuse('argument', '`%s` describes new rows, so it needs `newdata`.', name{1});
  end
end
if ~all([wanted{:}])
  options.groups = cellfun(@with_effects, reshape(fit.data.groups, 1, []), wanted, ...
                           'UniformOutput', false);
end
end

function term = with_effects(group, wanted)
% A level of 0 leaves a term out, and a column of zeros one effect of it.
term = struct('level', group.level * any(wanted));
if any(wanted) && isfield(group, 'z') && ~isempty(group.z)
  term.z = group.z;
  term.z(:, ~wanted) = 0;
end
end

function options = with_groups(options, groups, fitted, wanted, allows_new)
count = size(options.newdata, 1);
is_missing = false(count, 1);
options.groups = fitted;
for k = 1:numel(fitted)
  before = fitted{k};
  group = struct('level', zeros(count, 1));
  if any(wanted{k})
    is_same = @(new) strcmp(new.name, before.name) && isequal(new.terms(:), before.terms(:));
    new = groups{find(cellfun(is_same, groups), 1)};
    group.level = level_codes(new.level, before, allows_new);
    group.z = new.z;
    is_missing = is_missing | any(isnan([group.level, group.z(:, wanted{k})]), 2);
    group.level(isnan(group.level)) = 0;
    group.z(isnan(group.z)) = 0;
    if isequal(before.terms, {'(Intercept)'})
      group.z = [];
    end
  end
  options.groups{k} = with_effects(group, wanted{k});
end
options = with_missing_rows(options, is_missing);
end

function code = level_codes(level, before, allows_new)
% If new levels are allowed, a row whose group is missing is in a new one of its own.
level = with_levels(level, before.levels, before.name);
code = level.x;
if allows_new
  code(isnan(code)) = numel(level.labels) + (1:sum(isnan(code)));
elseif numel(level.labels) > numel(before.levels)
  refuse('domain', ['`%s` has the level ''%s'', which the fit has not seen. To draw its effect ' ...
                    'from the population of groups, set ''allow.new.levels'', true.'], ...
         before.name, level.labels{numel(before.levels) + 1});
end
end
