function varargout = gkl_draws(fit, varargin)
% GKL_DRAWS  Random draws from a posterior.
%   [W, AUX] = GKL_DRAWS(FIT, N) gives N draws (4000 by default) of the coefficients, one in each
%   row of W, and the spread parameter that goes with each. They follow the state of RAND.
%
%   GKL_DRAWS(FIT, N, 'type', TYPE) gives a column for each row of the data instead:
%     'link'         the linear predictor
%     'response'     the mean response
%     'observation'  a simulated response
%     'log_lik'      the log-likelihood of one copy of the row
%   For new rows give 'newdata', with GKL_PREDICT's options for them. Rows of one new level share
%   its draw. For 'log_lik' a struct holds the response, and a matrix needs 'y'; beside 'trials'
%   that is a proportion. Where there is a probability for each category, they run along the third
%   dimension.
%
%   [W, AUX, MORE] = GKL_DRAWS(...) also gives MORE.hyper, with a column for each row of GKL_HYPER,
%   and MORE.columns, which names any categories. With 'effects', true, MORE.effects has a column
%   for each row of GKL_EFFECTS.
%
%   With 'prior', true the draws come from the prior, for a check of what it predicts.
%
%   For a Gaussian process the draws are of the function; see GKL_GP.
%
%   Example:
%     fit = gkl_glm((1:8)', [0 0 1 0 1 0 1 1]', 'binomial');
%     w = gkl_draws(fit, 1000);
%     disp(median(exp(w(:, 2))))
%     replicates = gkl_draws(fit, 100, 'type', 'observation');
%
%   See also GKL_PREDICT, GKL_INTERVAL.
require_fit(nargin);
[varargout{1:max(nargout, 1)}] = feval(method_for('draws', fit), fit, varargin{:});
end
