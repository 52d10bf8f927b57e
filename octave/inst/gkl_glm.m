function fit = gkl_glm(X, y, varargin)
% GKL_GLM  A Bayesian generalised linear model, called like GLMFIT.
%   FIT = GKL_GLM(X, Y, FAMILY, ...) fits Y ~ FAMILY(b0 + X * b + offset) under weak default priors.
%   The intercept is added, and comes first in FIT.mean and FIT.sd. X is dense or sparse. Rows with
%   NaN in X, Y or an option for the rows are dropped, and FIT.dropped lists them.
%
%   FAMILY is 'gaussian' or 'normal' (the default), 'binomial', 'poisson', 'negbin', 'gamma' (with
%   'link', 'log'), 'beta', 'student', 'laplace', or a handle @(eta, y) to a vectorised log
%   density. A binomial Y is 0 or 1, logical, [successes trials], or proportions whose weights are
%   the trials.
%
%   Options, in any letter case, are those of GKL_FIT and:
%     'constant'         'off' leaves out the intercept.
%     'names'            A cell of names for the columns of X.
%     'prior'            For the slopes: one prior, or a cell of names and priors in turn, such as
%                        {'dose', prior_normal(0.7, 0.3)}.
%     'prior_intercept'  For the intercept at the columns' means.
%     'weights'          As in GLMFIT. See GKL_FIT for them, and for 'frequency' and 'se'.
%
%   The default prior is normal with sd 2.5 unit on an orthonormal basis of the columns, so any
%   coding of them gives the same model. The unit is the sd of Y for the gaussian, student and
%   laplace families, and otherwise 1. It is centred on a constant linear predictor: the mean of Y,
%   the log of its rate, or 0 (binomial). If the data contradict it, it widens.
%
%   An unknown noise sd, size, shape or scale is integrated out, so GLMFIT's 'estdisp' has no use.
%
%   The files keep to the syntax that MATLAB shares, but MATLAB itself is untested.
%
%   Example:
%     dose = (1:8)';
%     treated = [20 20 18 20 19 20 20 17]';
%     cured = [1 3 4 9 11 16 18 17]';
%     fit = gkl_glm(dose, [cured treated], 'binomial', 'link', 'probit', 'names', {'dose'});
%     gkl_summary(fit)
%     [p, bounds] = gkl_predict(fit, 4.5)
%
%   See also GKL_SUMMARY, GKL_PREDICT, GKL_PLOT, GKL_DRAWS, GKL_COMPARE, GKL_FIT.
if nargin < 2
  refuse('argument', '`formula` and `data`, or `X` and `y`, are required.');
end
[family, options] = family_and_options(varargin, ['link linkinv df quantile prior ' ...
  'prior_intercept prior_spread prior_group prior_cor prior_zi prior_disp weights frequency se ' ...
  'offset subset levels ziformula dispformula groups smooths constant names sparse aux method ' ...
  'covariance width control']);
fit = fit_glm(X, y, family, options);
end
