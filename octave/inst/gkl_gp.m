function fit = gkl_gp(varargin)
% GKL_GP  Gaussian process regression and classification.
%   FIT = GKL_GP(X, Y, FAMILY, ...) fits Y ~ FAMILY(f(X) + offset), where f is a Gaussian process
%   with a constant mean. X has a row for each observation, with at most 20,000 distinct rows.
%   FAMILY and Y are as in GKL_FIT; the default is 'gaussian'. Hyperparameters that are not given
%   are unknown, and by default they are integrated out, under weak priors on the scale of the data.
%   Rows with NaN are dropped, and FIT.dropped lists them.
%
%   Options, in any letter case:
%     'kernel'   From KERNEL_SE, KERNEL_MATERN, KERNEL_PERIODIC, KERNEL_LINEAR, KERNEL_SUM or
%                KERNEL_PRODUCT. The default, KERNEL_SE('ard', true), suits inputs in any units.
%     'mean'     Fixes the constant mean of f.
%     'aux'      Fixes the noise sd, size, shape or scale.
%     'method'   'auto' (the default) integrates the hyperparameters out. 'kl', 'ep' and 'laplace'
%                set them to maximise the evidence, and then take them as known.
%     'link', 'linkinv', 'df', 'quantile', 'weights', 'frequency', 'se', 'offset', 'control',
%     'names'    As in GKL_FIT.
%
%   FIT is a struct with the posterior mean and sd of f at each row, log_evidence, converged and
%   iterations; and with kernel, prior_mean and aux, which hold the hyperparameters at their mode.
%   Give those to another call to reuse them.
%
%   GKL_SUMMARY, GKL_HYPER, GKL_PREDICT, GKL_LOO and GKL_COMPARE take the fit.
%   GKL_DRAWS(FIT, N, 'newdata', X) gives N joint draws of f, one in each row. Its 'type' may be
%   'link', 'response' or 'observation'.
%   GKL_PLOT(FIT) draws the mean response along one input, with its band, or over two. 'which' picks
%   them by name or position; the others are held at their means. GKL_PLOT(FIT, 'residuals')
%   checks the family.
%
%   Example:
%     x = linspace(0, 6, 40)';
%     fit = gkl_gp(x, sin(x) + 0.1 * cos(37 * x), 'gaussian', 'kernel', kernel_matern(2.5));
%     gkl_summary(fit)
%     [value, bounds] = gkl_predict(fit, [2.5; 7], 'interval', 'prediction')
%     classes = gkl_gp(x, sin(2 * x) > 0, 'binomial', 'link', 'probit', 'method', 'ep');
%     curves = gkl_draws(classes, 5, 'type', 'response');
%
%   See also KERNEL_SE, GKL_PREDICT, GKL_FIT.
if nargin > 0 && issparse(varargin{1})
  varargin{1} = full(varargin{1});
end
if nargin > 1 && isrow(varargin{1}) && numel(varargin{1}) > 2 ...
    && numel(varargin{2}) == numel(varargin{1})
  varargin{1} = varargin{1}(:);
end
[given, dropped] = complete_rows(varargin);
fit = call_on_rows('gp', with_family(given, 3), dropped, {'x', 'X'});
fit.dropped = dropped;
end
