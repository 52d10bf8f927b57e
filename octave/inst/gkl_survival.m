function [value, bounds, at] = gkl_survival(fit, varargin)
% GKL_SURVIVAL  Survival curves, and quantiles of time.
%   S = GKL_SURVIVAL(FIT, NEWDATA, 'times', T) is the probability of outlasting each time in T,
%   averaged over the posterior. It has a row for each new row, and a column for each time. NEWDATA
%   is as in GKL_PREDICT; without it, the fit's own rows are used.
%
%   Q = GKL_SURVIVAL(FIT, NEWDATA, 'p', P) gives instead the times by which the shares P have had
%   the event: 0.5 for the median.
%
%   [S, BOUNDS, AT] = GKL_SURVIVAL(...) also gives central credible intervals, with BOUNDS(:, :, K)
%   for column K, and the times or shares. By default they are times that span the data.
%
%   The options 'level', 'offset', 'weights', 're.form', 'allow.new.levels', 'groups', 'smooths' and
%   'dispformula' are those of GKL_PREDICT.
%
%   Example:
%     trial.weeks = [9 13 13 18 23 28 31 34 45 48 5 5 8 8 12 16 23 27 30 33]';
%     trial.relapsed = [1 1 0 1 1 0 1 1 0 1 1 1 1 1 1 0 1 1 1 1]';
%     trial.treated = (1:20)' <= 10;
%     fit = gkl_glm('Surv(weeks, relapsed) ~ treated', trial, 'weibull');
%     [medians, bounds] = gkl_survival(fit, struct('treated', [false; true]), 'p', 0.5)
%
%   See also GKL_GLM, GKL_PREDICT, GKL_PLOT.
require_fit(nargin);
options = read_leading('newdata', varargin, ['times p level offset weights re.form ' ...
                       'allow.new.levels groups smooths dispformula'], 2);
curves = feval(method_for('survival', fit), fit, options);
[value, at] = deal(curves.fit, curves.at);
bounds = permute(cat(3, curves.lower, curves.upper), [1 3 2]);
end
