function result = gkl_sensitivity(varargin)
% GKL_SENSITIVITY  Does the prior matter? A row for each coefficient of a fit.
%   S = GKL_SENSITIVITY(FIT) audits a fit from GKL_GLM, GKL_FIT or GKL_LATENT, without fitting it
%   again. With no output it prints the table, as GKL_SUMMARY(S) does. GKL_PLOT(S) draws each
%   posterior beside what is left without its prior; 'which' picks coefficients by name or number.
%
%   S has these columns:
%     term              The coefficient's name.
%     lik_mean, lik_sd  What the rest of the model says about it, with its own prior divided out.
%                       NaN and Inf if nothing is left.
%     kl                The divergence of its posterior from the one under a flat prior.
%     d_mean, d_sd      Derivatives of its posterior mean and sd by the log of its prior scale.
%     d_evidence        The same for the log evidence. All three count the response of the sites
%                       and of an unknown aux.
%     mean, sd          Its posterior.
%     verdict           'data dominate', 'prior dominates', 'conflict' or 'not identified'; or,
%                       where several priors pin one direction, 'priors dominate jointly' or
%                       'joint conflict'. The other columns remove one prior at a time.
%   S.notes explains the verdicts that occur, and names such directions. The intercept of GKL_GLM is
%   audited at the columns' means, where its prior applies. The fit must have a full covariance and
%   hold its data.
%
%   Example:
%     x = [1:10; 0 0 0 0 0 0 0 0 0 1]';
%     y = [0 0 1 0 0 1 1 0 1 1]';
%     fit = gkl_glm(x, y, 'binomial', 'names', {'dose', 'rare'});
%     gkl_sensitivity(fit)
%
%   See also GKL_CHECK, KL_POSTERIOR.
audit = gkl_core('sensitivity', varargin{:});
audit.term = cellstr(audit.term);
audit.verdict = cellstr(audit.verdict);
if nargout > 0
  result = audit;
else
  summary_sensitivity(audit);
end
end
