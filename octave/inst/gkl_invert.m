function inversion = gkl_invert(varargin)
% GKL_INVERT  The data that a classifier implies.
%   INVERSION = GKL_INVERT(CLASSIFIER, 'data', DATA, 'prior', PRIOR) finds, for each class, the
%   distribution of the features that is proportional to the prior times the class's probability.
%   INVERSION = GKL_INVERT(CLASSIFIER, LOWER, UPPER, PRIOR) does so with no data.
%
%   CLASSIFIER is a binomial, ordinal or multinomial fit, or a function from points to class
%   probabilities: a column for each class, or one column for one class, which may be any
%   likelihood. The points come thousands at a time, in the form of DATA.
%
%   DATA is a matrix with a column for each feature, or a struct of columns, in which text and
%   logicals are factors. It gives the features, their names and the default box, and the search for
%   narrow peaks starts from its rows. LOWER and UPPER give the box, with an entry for each numeric
%   feature. A NaN keeps the default, and under a normal prior they may be infinite.
%
%   PRIOR decides the answer: PRIOR_FLAT() is uniform on the box, and PRIOR_NORMAL, PRIOR_LAPLACE
%   and PRIOR_STUDENT are cut to it. It covers the numeric features.
%
%   GKL_SUMMARY prints the result and GKL_PLOT draws it ('which' picks the features).
%   [X, LABELS] = GKL_DRAWS(INVERSION, N) gives N labelled rows, from up to 10,000 stored draws of
%   each class.
%
%   Options, in any letter case:
%     'predict'    For any other model as CLASSIFIER: a function of it and the points.
%     'prior_levels'  The prior on factors: 'equal' (the default under PRIOR_FLAT), 'data' for their
%                  shares in DATA (the default otherwise), or a struct of shares by factor.
%     'log'        True if CLASSIFIER gives the logs of the probabilities.
%     'features'   A cell of names for the features.
%     'classes'    A cell of names for the classes.
%     'tolerance'  The Monte Carlo standard error to aim for, in sds; 0.003 by default.
%     'rows'       The most rows to score. By default a million, or 200,000 for each class if that
%                  is more; and four times as many above 25 features.
%
%   Fields, with features down and classes across:
%     share             Each class's probability under the prior. If a lone likelihood exceeds 1, it
%                       is the integral of prior times likelihood, and is in the field integral too.
%     levels, level_share, level_prior   A row for each level of each factor: its share of each
%                                        class, and of the prior. A factor's moments are NaN.
%     mean, sd, cov     The posterior's moments; cov(:, :, k) is that of class k.
%     lik_mean, lik_sd  The Gaussian bump that the class's probability makes along the feature, for
%                       the closed forms. NaN where there is no bump; then reason says why.
%     share_se, mean_se, sd_se, cov_se   Monte Carlo standard errors.
%     ess, rows, converged               Effective sample sizes, rows scored, and whether every
%                                        error is below 0.02 sd. If not, there is a warning.
%
%   Without an output, it prints a summary. The result follows the state of RAND. Without DATA, a
%   narrow peak far from the rest of its class can be missed; may_hide_peak marks classes at risk.
%
%   Example:
%     classifier = @(x) exp(-(x(:, 1) - 1).^2 / 0.5) ./ (1 + exp(-2 * x(:, 2)));
%     inversion = gkl_invert(classifier, [-3 -3], [3 3], prior_normal(0, 1));
%     gkl_summary(inversion)
%     [x, labels] = gkl_draws(inversion, 5)
%     data = struct('dose', [0; 1; 2], 'sex', {{'f'; 'm'; 'f'}});
%     gkl_invert(@(d) exp(-(d.dose - strcmp(d.sex, 'm')).^2), 'data', data, 'prior', prior_flat())
%
%   See also GKL_RECOVERY, GKL_DRAWS, GKL_PLOT, POSTERIOR_MOMENTS.
if nargin < 1
  refuse('argument', '`classifier` is required.');
end
count = find([cellfun(@ischar, varargin(2:min(4, end))), true], 1) - 1;
leading = {'lower', 'upper', 'prior'};
pairs = [reshape([leading(1:count); varargin(2:count + 1)], 1, []), varargin(count + 2:end)];
options = read_options(pairs, ['lower upper prior data predict prior_levels log features ' ...
                               'classes tolerance rows'], 2 - count);
[classifier, options, values] = inversion_request(varargin{1}, options);
pairs = as_pairs(options);
result = gkl_core('invert', 'classifier', classifier, pairs{:});
if isstruct(values)
  result.values = values;
end
if isfield(result, 'levels')
  result.levels = reshape(cellstr(result.levels), [], 1);
end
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
