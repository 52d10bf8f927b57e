% fuzz.m arguments|damage SHARE: gives every public function bad arguments, or damaged results, in a
% seeded share of the cases. Prints a line for each outcome that is neither sound nor our own error.
1;

function e = make_examples()
  randn('state', 1);
  e.x = randn(12, 2);
  e.y = repmat([0; 1], 6, 1);
  e.prior = prior_normal(0, 2);
  e.site = gkl_site(e.x, e.y, 'binomial');
  e.read = @(shard) struct('x', e.x, 'y', e.y);
  e.bump = @(points) exp(-sum(points .^ 2, 2));
  e.kernel = kernel_sum(kernel_se(1, 1), kernel_linear(1, 0));
  e.fit = gkl_fit(e.x, e.y, 'binomial', 'prior', e.prior);
  e.model = gkl_glm(e.x, randn(12, 1), 'normal', 'offset', e.y, 'weights', 1:12);
  e.named_prior = prior_normal([0 1], [3 2], 'names', {'b', 'a'});
  e.log_density = @(eta, y) y .* eta - exp(eta);
  e.measured = gkl_fit(e.x, e.y, 'gaussian', 'prior', e.prior, 'se', 1:12, 'frequency', e.y + 1);
  e.custom = gkl_glm(e.x, e.y, e.log_density, 'linkinv', @exp);
  e.banded = gkl_fit(sparse([e.x, e.x .^ 2]), e.y, 'poisson', 'prior', e.prior, ...
                     'covariance', 'banded', 'width', 2);
  e.wide = gkl_fit(randn(4, 101), e.y(1:4), 'binomial', 'prior', e.prior);
  e.latent = gkl_latent({e.site, e.site}, prior_laplace(0, 1));
  e.gp = gkl_gp(e.x, e.y, 'binomial', 'kernel', e.kernel);
  e.inversion = gkl_invert(e.bump, [-3 -3], [3 3], e.prior, 'tolerance', 0.05);
  e.recovery = gkl_recovery(e.inversion, e.x, e.y);
  e.check = gkl_check(e.fit, 200);
  e.sensitivity = gkl_sensitivity(e.fit);
  e.estimate = gkl_loo(e.fit);
  e.comparison = gkl_compare(e.fit, e.fit);
  e.data = struct('x', e.x(:, 1), 'y', e.y, 'g', {repmat({'a'; 'b'; 'c'}, 4, 1)}, 't', (1:12)');
  e.formula = gkl_glm('y ~ poly(x, 2) + g + offset(log(t))', e.data, 'poisson');
  e.mixed = gkl_glm('t ~ s(x, k = 5) + (1 | g)', e.data);
  e.grouped = gkl_glm(e.x, e.y, 'binomial', 'groups', e.data.g);
  e.lifetime = gkl_glm('Surv(t, y) ~ g', e.data, 'weibull');
  e.penalty = gkl_penalty([1 -1], 'gaussian');
  [~, ~, e.stats] = gkl_glmfit(e.x, e.y, 'binomial', 'estdisp', 'on');
end

function calls = example_calls(e)
  [x, y, cov] = deal(e.x, e.y, [2 1; 1 2]);
  two = {[1 2], cov, [2 3], cov};
  cut = {0, 1, [1 2], 2, -3, 3};
  rates = {[1 2], 0.5, 0.1, 0.5, 0.6, 0, 1};
  rows = {'weights', 1:12, 'offset', y};
  measures = {'frequency', 1:12, 'se', 1:12};
  settings = {'method', 'kl', 'control', struct('maxit', 200), 'names', {'a', 'b'}};
  spread = {'aux', [], 'prior_spread', prior_exponential(1)};
  calls = {
    {'posterior_moments', cut{:}}, {'posterior_pdf', 0, cut{:}, 'log', true}, ...
    {'posterior_cdf', 0, cut{:}, 'lower_tail', true}, {'posterior_quantile', 0.3, cut{:}}, ...
    {'kl_normal', cut{:}}, {'kl_normal_grad', cut{:}, 'wrt', 'sd1'}, {'kl_prior', [1 2], 1}, ...
    {'kl_prior_grad', [1 2], 1, -3, 3}, {'kl_posterior', cut{1:4}, 0.1, 1}, ...
    {'kl_posterior_grad', cut{1:4}}, {'normal_cdf_grad', 0, [1 2], 1}, ...
    {'threshold_points', [1 2], 0.5, 0.5}, {'error_rates', rates{:}}, ...
    {'error_rates_grad', rates{:}}, {'plot_posterior', 0, 1, 1, 2, 'title', 'a'}, ...
    {'plot_kl', 0, 1, 1, 2, 'range', [1 2]}, {'plot_errors', 1, 0.5, 0.1, 'threshold', 0.5}, ...
    {'kl_mvnormal', two{:}}, {'kl_mvnormal_grad', two{:}, 'wrt', 'cov1'}, ...
    {'posterior_mvnormal', two{:}}, {'mvnormal_entropy', cov}, ...
    {'mvnormal_cross_entropy', two{:}}, {'mvnormal_fit', x, 1:12}, {'gkl_threads', 2}, ...
    {'expected_loglik', y, 0, 1, 'student', 'df', 3, 'aux', 1}, {'gkl_pima'}, {'gkl_demo'}, ...
    {'prior_normal', 0, 1}, {'prior_normal', 0, 'cov', cov}, {'prior_laplace', 0, 1}, ...
    {'prior_student', 3, 0, 1}, {'prior_cauchy', 0, 1}, {'prior_flat'}, ...
    {'prior_exponential', 1}, {'kernel_se', 1, 1, false, 'columns', 1}, {'kernel_matern', 1.5}, ...
    {'kernel_periodic', 1, 1, 1}, {'kernel_linear', 1, 0}, {'kernel_sum', e.kernel, e.kernel}, ...
    {'kernel_product', e.kernel, e.kernel}, ...
    {'gkl_fit', x, y, 'binomial', 'prior', e.prior, 'link', 'probit', rows{:}, settings{:}}, ...
    {'gkl_fit', x, y, 'gaussian', 'prior', e.prior, spread{:}, 'covariance', 'diagonal'}, ...
    {'gkl_glm', x, y, 'poisson', 'prior', e.prior, 'constant', 'on', rows{:}, settings{:}}, ...
    {'prior_normal', [0 1], [3 2], 'names', {'b', 'a'}}, ...
    {'gkl_fit', x, y, 'gaussian', 'prior', e.named_prior, 'names', {'a', 'b'}, measures{:}}, ...
    {'gkl_glm', x, y, 'normal', measures{:}}, {'gkl_site', x, y, 'gaussian', measures{:}}, ...
    {'gkl_gp', x, y, 'gaussian', measures{:}}, ...
    {'gkl_glm', x, y, e.log_density, 'linkinv', @exp}, ...
    {'gkl_predict', e.measured, x, 'interval', 'prediction', 'weights', 1:12}, ...
    {'gkl_draws', e.measured, 5, 'type', 'observation', 'newdata', x, 'weights', 1:12}, ...
    {'gkl_site', x, y, 'binomial', rows{:}}, {'gkl_latent', {e.site}, e.prior, settings{:}}, ...
    {'gkl_fit_shards', 1:2, e.read, 'binomial', e.prior, settings{:}}, ...
    {'gkl_gp', x, y, 'binomial', 'kernel', e.kernel, 'mean', 0, rows{:}, settings{:}}, ...
    {'gkl_invert', e.bump, [-3 -3], [3 3], e.prior, 'tolerance', 0.05, 'features', {'a', 'b'}}, ...
    {'gkl_invert', @(d) d.b / 2, 'data', struct('a', x(:, 1), 'b', y > 0), 'prior', e.prior, ...
     'prior_levels', 'equal', 'tolerance', 0.05}, ...
    {'gkl_invert', e.fit, [-3 -3], [3 3], 'prior', e.prior, 'tolerance', 0.05}, ...
    {'gkl_recovery', e.inversion, x, y, 'threshold', 0.5}, {'gkl_draws', e.inversion, 5}, ...
    {'gkl_bound', e.fit, [1 2], cov}, {'gkl_sensitivity', e.fit}, {'gkl_vcov', e.fit}, ...
    {'gkl_check', e.fit, 200, 'level', 0.9}, {'gkl_interval', e.fit, 0.9}, ...
    {'gkl_plot', e.fit, 'prior'}, {'gkl_plot', e.fit, 'prediction', 'level', 0.9}};
  calls = [calls, model_calls(e)];
  for fit = {e.fit, e.gp}
    calls = [calls, {{'gkl_compare', fit{1}, fit{1}, 'names', {'a', 'b'}}, {'gkl_loo', fit{1}}, ...
                     {'gkl_hyper', fit{1}}, ...
                     {'gkl_predict', fit{1}}, {'gkl_residuals', fit{1}, 'pearson'}, ...
                     {'gkl_predict', fit{1}, x, 'interval', 'prediction', 'trials', 2}, ...
                     {'gkl_draws', fit{1}, 5, 'type', 'observation'}}];
  end
  for result = {e.fit, e.gp, e.inversion, e.recovery, e.check, e.sensitivity}
    calls{end + 1} = {'gkl_plot', result{1}, 'which', 1};
  end
  for result = {e.fit, e.gp, e.inversion, e.recovery, e.check, e.sensitivity, e.estimate, ...
                e.comparison}
    calls{end + 1} = {'gkl_summary', result{1}};
  end
end

% Formulas, and the models beyond a plain GLM.
function calls = model_calls(e)
  [x, y, data] = deal(e.x, e.y, e.data);
  levels = struct('g', {{'c', 'a', 'b'}});
  slopes = {struct('name', 'g', 'level', {data.g}, 'z', x, 'terms', {{'a', 'b'}})};
  calls = {
    {'gausskl'}, {'gkl_sleepstudy'}, {'prior_lkj', 2}, ...
    {'gkl_latent', {e.site, e.penalty}, e.prior}, ...
    {'gkl_penalty', [1 -1], 'laplace', 'aux', 1, 'rank', 1}, ...
    {'gkl_design', 'y ~ x * g', data, 'levels', levels, 'subset', 't > 1', 'sparse', true}, ...
    {'gkl_glm', 'y ~ x + g + offset(x)', data, 'poisson', 'weights', 't', 'offset', y, ...
     'subset', data.t > 1}, ...
    {'gkl_glm', 't ~ (x | g)', data, 'prior_group', e.prior, 'prior_cor', prior_lkj(1)}, ...
    {'gkl_glm', x, data.t, 'normal', 'groups', slopes, 'smooths', data.t .^ 2}, ...
    {'gkl_glm', x, struct('time', data.t, 'event', y), 'lognormal'}, ...
    {'gkl_glmfit', x, y, 'binomial', 'link', 'probit', 'estdisp', 'on', 'constant', 'off'}, ...
    {'gkl_glmval', e.stats.beta, x, 'logit', e.stats, 'size', 3, 'offset', y, ...
     'confidence', 0.9, 'simultaneous', true}, ...
    {'gkl_predict', e.formula, data, 'offset', 0}, {'gkl_predict', e.formula, data}, ...
    {'gkl_draws', e.formula, 5, 'type', 'log_lik', 'newdata', data}, ...
    {'gkl_plot', e.formula, 'prediction', 'which', 'x', 'by', 'g'}, ...
    {'gkl_predict', e.mixed, data, 're.form', '~ (1 | g)', 'allow.new.levels', true}, ...
    {'gkl_predict', e.mixed, [], 're.form', NaN}, {'gkl_effects', e.mixed, 0.9}, ...
    {'gkl_predict', e.grouped, x, 'groups', data.g}, {'gkl_loo', e.mixed, 'group', 'g'}, ...
    {'gkl_draws', e.mixed, 5, 'effects', true}, {'gkl_summary', e.mixed}, ...
    {'gkl_plot', e.mixed, 'effects', 'which', 1}, {'gkl_plot', e.mixed, 'smooths', 'level', ...
                                                   0.9}, ...
    {'gkl_survival', e.lifetime, data, 'times', [1 2], 'level', 0.9}, ...
    {'gkl_plot', e.lifetime, 'survival', 'by', 'g'}, {'gkl_plot', e.fit, 'residuals'}, ...
    {'gkl_plot', e.fit, 'exponentiate', true}, {'gkl_plot', e.latent, 'signal'}, ...
    {'gkl_residuals', e.fit, 'quantile'}};
end

function values = odd_values(good)
  values = {[], zeros(0, 2), zeros(12, 0), '', {}, NaN, NA, Inf, -Inf, 0, -1, 0.5, 5e-324, ...
            1e-300, 1e300, -realmax, 2^31, true, '%s%n', ['a'; 'b'], {'a', 'b'}, {1, 'a'}, 1i, ...
            single(2), uint8(2), intmin('int64'), sparse(2), speye(2), eye(3), 1:7, ...
            ones(2, 2, 2), struct(), struct('a', {1, 2}), struct('kind', 'fit'), @(varargin) {}, ...
            containers.Map()};
  if isnumeric(good) && numel(good) > 1
    for number = [NaN, Inf, 5e-324, 1e300, 1e100, -1, 0]
      values(end + (1:2)) = {good, 0 * good + number};
      values{end - 1}(2) = number;
    end
    values = [values, {good', good(1:end - 1, :), single(good), int8(good), sparse(good), ...
                       good > 0, num2cell(good), complex(good)}];
  end
end

% Each row holds a label, and a copy of VALUE with one field damaged, at any depth.
function copies = damaged_copies(value)
  copies = {' text', 'text'; ' number', 3; ' cell', {1}; ' handle', @(varargin) {}; ...
            ' empty', []; ' struct', struct()};
  if ~isa(value, 'function_handle')
    copies = [copies; {' cut', value(1:end - 1, :); ' doubled', [value; value]; ' row', value(:)'}];
  end
  if isnumeric(value) && ~isempty(value)
    copies = [copies; {' negated', -value; ' NaN', value; ' Inf', value; ...
                       ' int8', int8(full(value))}];
    [copies{end - 2, 2}(1), copies{end - 1, 2}(1)] = deal(NaN, Inf);
  elseif iscell(value) && ~isempty(value)
    for inner = damaged_copies(value{1})'
      copies(end + 1, :) = {['{1}' inner{1}], [inner(2); value(2:end)(:)]};
    end
  elseif isstruct(value)
    for name = fieldnames(value)'
      copies(end + 1, :) = {['.' name{1} ' dropped'], rmfield(value, name{1})};
      for inner = damaged_copies(value.(name{1}))'
        copies(end + 1, :) = {['.' name{1} inner{1}], setfield(value, name{1}, inner{2})};
      end
    end
  end
end

% The help gives the fields that are left out here a NaN where they have no meaning.
function answer = has_nan(value)
  if isstruct(value)
    exempt = {'data', 'reading', 'log_evidence', 'df', 'aux', 'lik_mean', 'lik_sd', 'kl', ...
              'alpha', 'beta', ...
              'fp', 'fn', 'd_mean', 'd_sd', 'd_evidence', 'data_mean', 'data_sd', ...
              'y', 'log_evidence_se'};
    if isfield(value, 'level_share') && ~isempty(value.level_share)
      exempt = [exempt, {'mean', 'sd', 'cov', 'mean_se', 'sd_se', 'cov_se', 'grid', ...
                         'density', 'lower', 'upper', 'prior'}];
    end
    value = struct2cell(rmfield(value, exempt(isfield(value, exempt))));
  end
  answer = isfloat(value) && any(isnan(value(:))) ...
           || iscell(value) && any(cellfun(@has_nan, value(:)));
end

% Returns what is wrong with the outcome, or ''.
function fault = find_fault(call, may_be_nan)
  [fault, result] = deal('', []);
  prints = any(strcmp(call{1}, {'gkl_summary', 'gkl_demo', 'gausskl'}));
  lastwarn('', '');
  try
    evalc([repmat('result = ', 1, ~prints) 'feval(call{:});']);
    [message, identifier] = lastwarn();
    if isempty(message) && ~may_be_nan && has_nan(result)
      fault = 'silent NaN';
    end
  catch failure
    [message, identifier] = deal(failure.message, failure.identifier);
  end
  is_count = any(regexp(message, ['^' call{1} ': function called with too many inputs']));
  if ~isempty(message) && ~strncmp(identifier, 'gausskl:', 8) && ~is_count
    fault = strtok(message, newline());
  end
end

function try_call(call, label, share, may_be_nan)
  is_plot = any(strfind(call{1}, 'plot'));
  if rand() > share ^ (1 + is_plot / 2)
    return
  end
  fault = find_fault(call, may_be_nan);
  if ~isempty(fault)
    fprintf('%s\t%s\t%s\n', call{1}, label, fault);
  end
  if is_plot && ~isempty(get(gcf(), 'children'))
    clf();
  end
end

% A new row whose precision is 0 gives NaN.
function answer = has_zero(weights)
  answer = isnumeric(weights) && any(weights(:) == 0);
end

function try_arguments(call, share)
  % An invalid element of a closed form gives NaN, as does a missing one in a prediction.
  may_be_nan = any(regexp(call{1}, '^(kl|posterior)_(?!mv)|^(normal|threshold|error)_'));
  try_call([call, {1}], 'one more', 1, may_be_nan);
  for k = 2:numel(call)
    try_call(call(1:k - 1), sprintf('without %d', k - 1), sqrt(share), may_be_nan);
    values = odd_values(call{k});
    for v = 1:numel(values)
      passes = any(strcmp(call{1}, {'gkl_predict', 'gkl_draws', 'gkl_survival', 'gkl_glmval'})) ...
               && (has_nan(values{v}) ...
                   || isequal(call{k - 1}, 'weights') && has_zero(values{v}));
      try_call([call(1:k - 1), values(v), call(k + 1:end)], sprintf('%d:%d', k - 1, v), share, ...
               may_be_nan || passes);
    end
  end
end

% A fit has no field where NaN passes, but other results do: for a class never found, say.
function try_damage(calls, name, sound, stands_for, share)
  copies = damaged_copies(sound);
  for call = calls
    at = find(cellfun(@(given) isequaln(given, stands_for), call{1}), 1);
    for k = 1:rows(copies) * numel(at)
      % In a struct of columns, empty text is missing too.
      may_be_nan = any(strfind(copies{k, 1}, 'NaN')) && ~isfield(sound, 'format') ...
                   || strcmp(name, 'data');
      try_call([call{1}(1:at - 1), copies(k, 2), call{1}(at + 1:end)], [name copies{k, 1}], ...
               share, may_be_nan);
    end
  end
end

[part, share] = deal(argv(){1}, str2double(argv(){2}));
warning('off', 'Octave:gnuplot-graphics');
set(0, 'defaultfigurevisible', 'off');
rand('state', 1);
examples = make_examples();
calls = example_calls(examples);
if strcmp(part, 'arguments')
  [~, public] = cellfun(@fileparts, glob(fullfile(fileparts(which('gkl_fit')), '*.m')), ...
                        'UniformOutput', false);
  untried = setdiff(public, cellfun(@(call) call{1}, calls, 'UniformOutput', false));
  assert(isempty(untried), 'There is no example of %s.', strjoin(untried'));
  for call = calls
    evalc('feval(call{1}{:});');
    try_arguments(call{1}, share);
  end
else
  for [sound, name] = examples
    if isstruct(sound)
      % A plain fit is tried wherever `fit` is, and one with more parts in its own calls.
      is_plain = isfield(sound, 'covariance') && ~any(isfield(sound, {'reading', 'groups'}));
      try_damage(calls, name, sound, {sound, examples.fit}{1 + is_plain}, share);
    end
  end
end
