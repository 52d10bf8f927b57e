function [value, d_mean, d_sd] = expected_loglik(varargin)
% EXPECTED_LOGLIK  The mean of a log-likelihood when its linear predictor is normal.
%
%   [value, d_mean, d_sd] = expected_loglik(y, mean, sd, family, name, value, ...)
%
%   VALUE is E log p(y | eta) for eta ~ N(MEAN, SD), with every normalising constant, and
%   D_MEAN and D_SD are its derivatives. Y, MEAN and SD are vectors of one length, or
%   scalars. SD may be 0. The outputs are columns.
%
%   FAMILY                  Options                                   'aux'
%   'gaussian' or 'normal'                                            noise sd
%   'binomial'              'link': 'logit', 'probit' or 'cloglog'
%   'poisson'
%   'negbin'                                                          size
%   'gamma'                 'link', 'log' is required                 shape
%   'beta'                                                            precision
%   'student'               'df', 4 by default; 1 is the Cauchy       scale
%   'laplace'               'quantile', 0.5 by default                scale
%   @(eta, y) ...           a log density, element by element
%
%   'aux' is required where the table names one. A binomial Y is 0 or 1, or the two
%   columns [successes trials]. A function handle gets two columns of equal length, and
%   must return a number or -Inf for each row. The fitting functions take the same
%   families and options.
%
%   Example:
%     [value, d_mean, d_sd] = expected_loglik([0; 1], 0.5, 2, 'binomial')
%     expected_loglik(3, 1, [0.1; 1], 'student', 'df', 3, 'aux', 0.5)
%     expected_loglik(3, 1, 0.5, @(eta, y) y .* eta - exp(eta) - gammaln(y + 1))
  given = with_family(varargin, 4);
  terms = gkl_core('expected_loglik', given{:});
  value = terms.value;
  d_mean = terms.d_mean;
  d_sd = terms.d_sd;
end
