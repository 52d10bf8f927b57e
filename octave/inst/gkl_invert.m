function inversion = gkl_invert(varargin)
% GKL_INVERT  The data that a classifier implies.
%   INVERSION = GKL_INVERT(CLASSIFIER, LOWER, UPPER, PRIOR) finds, for each class, the distribution
%   of the features that is proportional to the prior times the class's probability.
%
%   CLASSIFIER is a function from a matrix of points, one in each row, to class probabilities: a
%   column for each class, or one column for one class. It is called on thousands of rows at once.
%   It may also be a binomial fit, whose classes are '0' and '1'. LOWER and UPPER give the box, with
%   an entry for each feature; under a normal prior they may be infinite. PRIOR, which may also be
%   given as a name-value pair, decides the answer: PRIOR_FLAT() is uniform on the box, and
%   PRIOR_NORMAL, PRIOR_LAPLACE and PRIOR_STUDENT are cut to it.
%
%   GKL_SUMMARY prints the result and GKL_PLOT draws it ('which' picks the features).
%   [X, LABELS] = GKL_DRAWS(INVERSION, N) gives N labelled rows, from up to 10,000 stored draws of
%   each class.
%
%   Options, in any letter case:
%     'log'        True if CLASSIFIER gives the logs of the probabilities.
%     'features'   A cell of names for the features.
%     'classes'    A cell of names for the classes.
%     'tolerance'  The Monte Carlo standard error to aim for, in sds; 0.003 by default.
%     'rows'       The most rows to score. By default a million, or 200,000 for each class if that
%                  is more; and four times as many above 25 features.
%
%   Fields, with features down and classes across:
%     share             Each class's probability under the prior.
%     mean, sd, cov     The posterior's moments; cov(:, :, k) is that of class k.
%     lik_mean, lik_sd  The Gaussian bump that the class's probability makes along the feature, for
%                       the closed forms. NaN where there is no bump; then reason says why.
%     share_se, mean_se, sd_se, cov_se   Monte Carlo standard errors.
%     ess, rows, converged               Effective sample sizes, rows scored, and whether every
%                                        error is below 0.02 sd. If not, there is a warning.
%
%   Without an output, it prints a summary. The result follows the state of RAND. A narrow peak far
%   from the rest of its class can be missed, and the standard errors cannot show that.
%
%   Example:
%     classifier = @(x) exp(-(x(:, 1) - 1).^2 / 0.5) ./ (1 + exp(-2 * x(:, 2)));
%     inversion = gkl_invert(classifier, [-3 -3], [3 3], prior_normal(0, 1));
%     gkl_summary(inversion)
%     [x, labels] = gkl_draws(inversion, 5)
%
%   See also GKL_RECOVERY, GKL_DRAWS, GKL_PLOT, POSTERIOR_MOMENTS.
if nargin > 3 && ischar(varargin{4})
  % The prior is among the pairs, or is missing.
  at = 2 + 2 * find(strcmpi(varargin(4:2:end - 1), 'prior'), 1);
  prior = [varargin(at + 1), {[]}];
  varargin([at, at + 1]) = [];
  varargin = [varargin(1:3), prior(1), varargin(4:end)];
end
result = gkl_core('invert', varargin{:});
[features, classes] = size(result.mean);
result.features = reshape(cellstr(result.features), [], 1);
result.classes = reshape(cellstr(result.classes), [], 1);
result.reason = reshape(cellstr(result.reason), features, classes);
for name = {'cov', 'cov_se', 'grid', 'density'}
  result.(name{1}) = reshape(result.(name{1}), [], features, classes);
end
if nargout > 0
  inversion = result;
else
  summary_inversion(result);
end
end
