function gausskl(topic)
% GAUSSKL  Gaussian posteriors, and what wrong assumptions cost.
%   GAUSSKL prints this page. GAUSSKL tour runs a tour of the package, and shows each line of it.
%   DEMO gausskl is shorter, and CITATION gausskl says what to cite.
%
%   Fitting
%     gkl_glm                   Regression from a formula or a matrix, with groups and smooths
%     gkl_glmfit, gkl_glmval    The same, called like glmfit and glmval
%     gkl_gp, kernel_se         Gaussian processes, and the first of their kernels
%     gkl_fit, gkl_fit_shards   A matrix as it is, in memory or in pieces; see gkl_design
%     gkl_latent, gkl_site      Models made of any blocks of sites; see gkl_penalty
%     prior_normal              The first of the priors
%   Reading a fit
%     gkl_summary, gkl_plot     A table, and plots
%     gkl_interval, gkl_vcov    Of the coefficients
%     gkl_hyper, gkl_effects    Sds and correlations; the effects of groups
%     gkl_predict, gkl_draws    Predictions with intervals; random draws
%     gkl_survival              Survival curves and quantiles of time
%   Checking a fit
%     gkl_residuals             Of four types
%     gkl_loo, gkl_compare      Leave-one-out, and comparison by it and by evidence
%     gkl_sensitivity           Does the prior matter?
%     gkl_check                 Is the posterior close to the true one?
%   What wrong assumptions cost
%     kl_prior, kl_posterior    In nats; see plot_kl and plot_posterior
%     error_rates               In false positives and negatives; see plot_errors
%     gkl_invert, gkl_recovery  What data a classifier implies
%
%   pkg describe -verbose gausskl lists every function.
%
%   Example:
%     fit = gkl_glm('Reaction ~ Days + (Days | Subject)', gkl_sleepstudy())
%     [ms, bounds] = gkl_predict(fit, struct('Days', [0; 9]), 're.form', NaN)
if nargin == 0
  help('gausskl');
elseif ischar(topic) && isrow(topic) && strcmpi(topic, 'tour')
  file = fullfile(fileparts(mfilename('fullpath')), 'examples', 'octave_tour.m');
  run_sections(regexp(fileread(file), '\n(?=%%)', 'split'));
else
  refuse('domain', '`topic` must be ''tour''.');
end
end

function run_sections(sections_)
% The tour's variables live here, and leave the user's alone.
for section_ = sections_
  fprintf('\n%s\n', section_{1});
  eval(section_{1});
end
end

%!demo
%! gkl_demo();
