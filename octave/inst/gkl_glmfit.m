function [b, dev, stats] = gkl_glmfit(X, y, varargin)
% GKL_GLMFIT  GKL_GLM with the outputs of GLMFIT.
%   [B, DEV, STATS] = GKL_GLMFIT(X, Y, FAMILY, ...) takes the arguments of GKL_GLM. B is the
%   posterior mean, with the intercept first. DEV is the deviance about the posterior mean response.
%   With many rows, the weak default prior leaves both close to GLMFIT's; and B stays finite when
%   the classes are separated. The link 'loglog' is the increasing exp(-exp(-eta)), so its
%   coefficients have the opposite sign to GLMFIT's.
%
%   'estdisp', 'on' scales the uncertainty of a binomial or Poisson model by its estimated
%   dispersion, as in quasi-likelihood. Other families always learn their own spread.
%
%   STATS has:
%     beta, se, covb, coeffcorr  B, and its posterior sds, covariance and correlations.
%     t, p                       B ./ se, and twice the probability of its less likely sign.
%     dfe                        The residual degrees of freedom.
%     sfit                       The root of the Pearson residuals' mean square.
%     estdisp, s                 Whether the dispersion is estimated; and sfit if so, or else 1.
%     resid, residp, residd      Response, Pearson and deviance residuals; NaN for a dropped row.
%     fit                        The fit of GKL_GLM, which 'estdisp' does not change.
%
%   Example:
%     weight = (21:2:43)';
%     tested = [48 42 31 34 31 21 23 23 21 16 17 21]';
%     failed = [1 2 0 3 8 8 14 17 19 15 17 21]';
%     [b, dev, stats] = gkl_glmfit(weight, [failed tested], 'binomial', 'link', 'probit');
%     [expected, below, above] = gkl_glmval(b, 30, 'probit', stats, 'size', 25)
%
%   See also GKL_GLMVAL, GKL_GLM.
if nargin < 2
  refuse('argument', '`X` and `y` are required.');
elseif ischar(X)
  refuse('type', '`X` must be a matrix. For a formula, use gkl_glm.');
end
[family, options] = family_and_options(varargin, ['link estdisp weights offset constant ' ...
  'frequency se df quantile linkinv prior prior_intercept prior_spread aux names method control']);
[estimates, options] = take_option(options, 'estdisp', false);
if ischar(family) && any(strcmpi(family, {'ordinal', 'multinomial'}))
  refuse('unsupported', 'For the %s `family`, use gkl_glm.', lower(family));
end
fit = fit_glm(X, y, family, options);
b = fit.mean;
if nargout > 1
  deviance = gkl_residuals(fit, 'deviance');
  dev = sum(deviance .^ 2);
end
if nargout > 2
  stats = statistics(fit, estimates, deviance);
end
end

function stats = statistics(fit, estimates, deviance)
pearson = gkl_residuals(fit, 'pearson');
dfe = max(fit.nobs - numel(fit.mean), 0);
sfit = NaN;
if dfe > 0
  sfit = sqrt(sum(pearson .^ 2) / dfe);
end
has_spread = isfield(fit, 'aux_interval');
is_quasi = estimates && ~has_spread;
if is_quasi && dfe == 0
  refuse('domain', '`estdisp` needs more rows than coefficients.');
end
scales = [1, sfit];
covb = gkl_vcov(fit) * scales(1 + is_quasi) ^ 2;
se = sqrt(diag(covb));
t = fit.mean ./ se;
if is_quasi
  p = betainc(dfe ./ (dfe + t .^ 2), dfe / 2, 0.5);
else
  summary = gkl_core('summary', without_design(fit), 'cautions', false);
  p = 2 * (1 - summary.p_sign);
end
is_estimated = is_quasi || has_spread;
stats = struct('beta', fit.mean, 'dfe', dfe, 'sfit', sfit, 's', scales(1 + is_estimated), ...
               'estdisp', is_estimated, 'covb', covb, 'se', se, ...
               'coeffcorr', covb ./ (se * se'), 't', t, 'p', p, ...
               'resid', in_every_row(gkl_residuals(fit, 'response'), fit), ...
               'residp', in_every_row(pearson, fit), 'residd', in_every_row(deviance, fit), ...
               'fit', fit);
end

function padded = in_every_row(residuals, fit)
padded = NaN(numel(residuals) + numel(fit.dropped), 1);
padded(setdiff(1:end, fit.dropped)) = residuals;
end
