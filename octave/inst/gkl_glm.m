function fit = gkl_glm(X, y, varargin)
% GKL_GLM  A Bayesian generalised linear, multilevel or additive model, from a formula or a matrix.
%   FIT = GKL_GLM(FORMULA, DATA, FAMILY, ...) takes R's formulas, such as
%   'cured ~ dose * sex + s(age) + (1 | clinic)'. DATA is a struct of equal columns, in which cells
%   of text and logicals are factors. The first level of a factor is its baseline.
%     a + b, a - b     Add or remove terms. 0 removes the intercept, and a dot is all other columns.
%     a:b, a * b       An interaction; a + b + a:b. Also a/b, and (a + b + c)^2.
%     factor(x), log(x), sqrt(x), scale(x), poly(x, 2), I(x^2), I(x > 0), offset(log(t))
%     (1 | g), (x | g) Effects that vary by group. Also (x || g), (0 + x | g) and (1 | a/b).
%     s(x)             A smooth curve. Also s(x, k = 20, by = g).
%   The response may be cbind(successes, failures), or censored: Surv(time, event), Surv(entry,
%   time, event), Surv(time, event, type = "left") or Surv(lower, upper, type = "interval2").
%
%   FIT = GKL_GLM(X, Y, FAMILY, ...) is called like GLMFIT, and fits Y ~ FAMILY(b0 + X * b). X is
%   dense or sparse. A binomial Y is 0 or 1, [successes trials], or proportions whose weights are
%   the trials. A censored Y is a struct of time and event, or of lower and upper, and any entry.
%
%   FAMILY is 'gaussian' or 'normal' (the default), 'binomial', 'poisson', 'negbin', 'gamma' (with
%   'link', 'log'), 'beta', 'betabinomial', 'student', 'laplace', 'weibull', 'lognormal',
%   'loglogistic', 'ordinal', 'multinomial', or a handle @(eta, y) to a vectorised log density.
%
%   Rows with a NaN or empty text are dropped, and FIT.dropped lists them. The intercept comes first
%   in FIT.names, FIT.mean and FIT.sd, which cover the population-level coefficients.
%
%   Options, in any letter case, are those of GKL_FIT and:
%     'prior'            For the slopes: one prior, or a cell of names and priors in turn, such as
%                        {'dose', prior_normal(0.7, 0.3)}. A name is a coefficient's or a term's.
%     'prior_intercept'  For the intercept at the columns' means.
%     'prior_group'      For the sds of group effects: one prior, or groups' names and priors in
%                        turn. By default, a slope's column whose mean is over five sds from 0 is
%                        measured from near that mean, and named as in 'year - 2010'.
%     'prior_cor'        For their correlations; PRIOR_LKJ(2) by default.
%     'ziformula'        Such as '~ z': the log odds of an extra zero, under 'prior_zi'.
%     'dispformula'      Such as '~ z': the log of the spread, under 'prior_disp'. Beside a matrix,
%                        each of these two is '~ 1' or a matrix, to which an intercept is added.
%     'levels'           The order of a factor's levels, as in struct('dose', {{'low', 'high'}});
%                        beside a matrix, those of Y. By default text is sorted by character code.
%   With a formula:
%     'weights', 'frequency', 'se', 'offset'   May be text that uses the columns, such as 'log(t)'.
%     'subset'           The rows to use: logicals, or text such as 'age > 30 & sex == "f"'.
%     'sparse'           Whether the design is sparse. By default, if factors make it wide.
%   With a matrix:
%     'constant'         'off' leaves out the intercept.
%     'names'            A cell of names for the columns of X.
%     'groups'           A column of labels for each group term. For slopes or names, a cell of
%                        structs with level (the labels), and any of name, z and terms (z's names).
%     'smooths'          A column for each smooth; or a cell of structs with x, and any of name, k,
%                        by.
%
%   The default prior is normal with sd 2.5 unit on an orthonormal basis of the columns, so any
%   coding of them gives the same model. The unit is the sd of Y for the gaussian, student and
%   laplace families, and otherwise 1. It is centred on a constant linear predictor: the mean of Y,
%   the log of its rate, or 0 (binomial). If the data contradict it, it widens. Every unknown sd,
%   size, shape, scale and correlation is integrated out.
%
%   The files keep to the syntax that MATLAB shares, but MATLAB itself is untested.
%
%   Example:
%     trial.dose = (1:8)';
%     trial.treated = [20 20 18 20 19 20 20 17]';
%     trial.cured = [1 3 4 9 11 16 18 17]';
%     fit = gkl_glm('cbind(cured, treated - cured) ~ log(dose)', trial, 'binomial')
%     [p, bounds] = gkl_predict(fit, struct('dose', 4.5))
%     same = gkl_glm(log(trial.dose), [trial.cured trial.treated], 'binomial');
%
%   See also GKL_SUMMARY, GKL_PREDICT, GKL_PLOT, GKL_EFFECTS, GKL_COMPARE, GKL_GLMFIT, GKL_FIT.
if nargin < 2
  refuse('argument', '`formula` and `data`, or `X` and `y`, are required.');
end
[family, options] = family_and_options(varargin, ['link linkinv df quantile prior ' ...
  'prior_intercept prior_spread prior_group prior_cor prior_zi prior_disp weights frequency se ' ...
  'offset subset levels ziformula dispformula groups smooths constant names sparse aux method ' ...
  'covariance width control']);
fit = fit_glm(X, y, family, options);
end

%!demo
%! % Eighteen people slept three hours a night for ten days. Each has their own line.
%! study = gkl_sleepstudy();
%! fit = gkl_glm('Reaction ~ Days + (Days | Subject)', study)
%! gkl_plot(fit, 'effects');
