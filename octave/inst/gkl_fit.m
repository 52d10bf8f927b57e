function fit = gkl_fit(varargin)
% GKL_FIT  The posterior and evidence of a generalised linear model, from a matrix.
%   FIT = GKL_FIT(X, Y, FAMILY, 'prior', PRIOR, ...) fits Y ~ FAMILY(X * w + offset). X is dense
%   or sparse, and is used as it is: see GKL_GLM for an intercept and default priors. Rows with NaN
%   in X, Y or an option for the rows are dropped, and FIT.dropped lists them.
%
%   FAMILY is 'gaussian', 'binomial', 'poisson', 'negbin', 'gamma', 'beta', 'betabinomial',
%   'student', 'laplace', 'weibull', 'lognormal', 'loglogistic', or a handle @(eta, y) or
%   @(eta, y, trials) to a vectorised log density. A binomial Y is 0 or 1, [successes trials], or
%   proportions whose weights are the trials. A censored Y is a struct of time and event (0 if
%   censored), or of lower and upper (-Inf or Inf if open); its field entry gives any delayed entry.
%
%   Options, in any letter case:
%     'prior'         Required: PRIOR_NORMAL, PRIOR_LAPLACE, PRIOR_STUDENT, PRIOR_CAUCHY or
%                     PRIOR_FLAT.
%     'link'          'logit', 'probit', 'cloglog', 'loglog' or 'cauchit' for the binomial; 'log'
%                     for the gamma or the gaussian.
%     'df'            Student's degrees of freedom; 4 by default. 'unknown' learns them.
%     'quantile'      The quantile that the Laplace family fits; 0.5 by default.
%     'linkinv'       For a handle as FAMILY: a vectorised inverse link, which gives it a response
%                     scale.
%     'weights'       As in GLMFIT. For the gaussian, student and laplace families, a row has the
%                     spread aux / sqrt(weight); for the gamma, the shape aux * weight. They are
%                     the trials of binomial proportions, and otherwise frequencies.
%     'frequency'     Copies of a row: 3 equals three copies.
%     'se'            The known sds of a gaussian Y, as in a meta-analysis. There is then no aux.
%     'offset'        Added to X * w.
%     'aux'           Fixes the noise sd, size, shape or scale. Otherwise it is integrated out.
%     'prior_spread'  Any prior, on the sd or scale, 1/sqrt(size) or 1/sqrt(shape). See GKL_HYPER.
%     'method'        'auto' (the default) fits a Gaussian by KL, and corrects it where the
%                     posterior is skewed. 'kl', 'ep' and 'laplace' give a Gaussian alone.
%     'covariance'    'full' (the default), 'diagonal', 'banded' or 'chevron'.
%     'width'         Of a banded or chevron covariance.
%     'control'       A struct with 'tolerance' (in posterior sds; 5e-7) and 'maxit' (2000).
%     'names'         A cell of names for the columns.
%
%   FIT is a struct with the posterior mean and sd of w, log_evidence (NaN under a flat prior),
%   converged and iterations. If the family has one, aux is its value or its posterior median, and
%   aux_interval its central 95% interval. A fit that does not converge also warns.
%
%   Example:
%     x = (-2:0.5:2)';
%     y = [0 0 0 1 0 1 0 1 1]';
%     fit = gkl_fit([ones(9, 1) x], y, 'binomial', 'prior', prior_normal(0, 2.5));
%     disp([fit.mean fit.sd])
%
%   See also GKL_GLM, GKL_LATENT, GKL_SUMMARY, GKL_PREDICT.
[given, dropped] = complete_rows(varargin);
fit = call_on_rows('fit', with_family(given, 3), dropped, {'x', 'X'});
fit.data.x = given{1};
fit.dropped = dropped;
end
