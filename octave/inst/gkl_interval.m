function bounds = gkl_interval(fit, varargin)
% GKL_INTERVAL  Central credible intervals for a fit's coefficients.
%   B = GKL_INTERVAL(FIT, LEVEL) has a row [lower upper] for each coefficient. LEVEL is 0.95 by
%   default, and may also be given as 'level', LEVEL. An unknown spread is integrated out, so with
%   few rows the intervals are wider than a normal's. With 'exponentiate', true they are of ratios.
%
%   Example:
%     fit = gkl_glm((1:6)', [3 5 4 8 9 9]');
%     disp(gkl_interval(fit, 0.9))
%
%   See also GKL_SUMMARY, GKL_VCOV.
require_fit(nargin);
options = as_pairs(read_leading('level', varargin, 'exponentiate', 2));
summary = gkl_core('summary', without_design(fit), options{:}, 'cautions', false);
bounds = [summary.lower, summary.upper];
end
