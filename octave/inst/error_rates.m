function varargout = error_rates(varargin)
% ERROR_RATES  Error rates under a wrong likelihood.
%
%   [fp, fn, tp, tn] = error_rates(lik_mean, lik_sd, shift)
%   [fp, fn, tp, tn] = error_rates(..., 'threshold', 0.5, 'assumed_sd', [])
%   [fp, fn, tp, tn] = error_rates(..., 'population_mean', [], 'population_sd', [])
%
%   By default the rates are shares of the recovered data, which follow the assumed
%   likelihood:
%     error_rates(0, 0.5, 0.3)
%   For the error of a deployed classifier, give the population that it will meet:
%     error_rates(0, 0.5, 0.3, 'population_mean', 0, 'population_sd', 1)
%
%   A point is positive where a likelihood exceeds THRESHOLD. The true likelihood is
%   N(LIK_MEAN, LIK_SD), and the assumed one N(LIK_MEAN + SHIFT, ASSUMED_SD); an empty
%   ASSUMED_SD follows LIK_SD. FP is the share of the population that is positive under
%   the assumed one only, FN under the true one only, TP under both and TN under
%   neither.
%
%   THRESHOLD is a height of the density, not a probability, so features should be
%   standardised. If a standard deviation exceeds 0.3989 / THRESHOLD the curve never
%   gets that high: its positive region is then empty, with the warning
%   gausskl:threshold.
%
%   Arguments broadcast, and single input gives single output. An invalid element gives
%   NaN. Optional numbers may also be given by position, in the order above.
%
%   Example:
%     [fp, fn] = error_rates(0, 0.5, [0 0.3 2])
%     [fp, fn] = error_rates(0, 0.5, [0 0.3 2], 'population_mean', 0, 'population_sd', 1)
%
%   See also ERROR_RATES_GRAD, THRESHOLD_POINTS, KL_POSTERIOR.
  [varargout{1:max(nargout, 1)}] = gkl_core('error_rates', varargin{:});
end
