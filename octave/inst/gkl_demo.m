function gkl_demo()
% GKL_DEMO  Fit the Pima diabetes records, and ask what wrong assumptions would cost.
%   GKL_DEMO() prints a logistic regression's posterior and evidence. It then applies the closed
%   forms to the coefficient of glucose.
%
%   Example:
%     gkl_demo();
%
%   See also GKL_FIT, KL_POSTERIOR, ERROR_RATES.
[X, y, names] = gkl_pima();
X = X(:, 1:4);
X = [ones(size(y)) (X - mean(X)) ./ std(X)];
fit = gkl_fit(X, y, 'binomial', 'prior', prior_normal(0, 10), 'names', [{'intercept'} names(1:4)]);
gkl_summary(fit);

audit = gkl_sensitivity(fit);
m = audit.lik_mean(3);
s = audit.lik_sd(3);
fprintf('\nTo four places, the log evidence is %.4f.\n', fit.log_evidence);
fprintf('The data alone put the coefficient of glucose at N(%.4f, %.4f).\n', m, s);
fprintf('Assuming a flat prior where the truth is N(0, 0.5) costs %.4f nats,\n', ...
        kl_posterior(0, 0.5, m, s));
fprintf('which changes by %.4f per unit of the prior sd.\n', ...
        kl_posterior_grad(0, 0.5, m, s, 'wrt', 'prior_sd'));
[fp, fn] = error_rates(m, s, 0.1);
fprintf(['A likelihood shifted by 0.1 gives %.2f%% false positives ' ...
         'and %.2f%% false negatives.\n'], ...
        100 * fp, 100 * fn);
end

%!demo
%! gkl_demo();
