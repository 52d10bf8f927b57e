%% What a wrong prior or likelihood costs
% Run this script after |pkg load gausskl|, or render it with |publish('octave_costs.m')|.
%
% A classifier says how well each value of a standardised feature fits a class: here a bump
% N(1, 0.5), the likelihood. The feature really follows N(0, 1), the true prior. An analyst who does
% not know that assumes a uniform prior on [-3, 3], and may also hold a likelihood that is off by a
% shift. This script draws the figure and the curves of the published analysis of that case. Dotted
% lines are the published formulas, wherever they differ from the right values.

%% A likelihood that is shifted either way
% A point counts as a member of the class where the likelihood exceeds the threshold. So a shift
% admits false positives (FP) on one side and leaves false negatives (FN) on the other. Of the gaps
% between the means, alpha is due to the prior, beta is the shift, and gamma is their sum.
figure;
subplot(1, 2, 1);
plot_errors(1, 0.5, -0.3, 'prior_mean', 0, 'prior_sd', 1, 'title', '(a) Shifted down');
subplot(1, 2, 2);
plot_errors(1, 0.5, 0.3, 'prior_mean', 0, 'prior_sd', 1, 'title', '(b) Shifted up');

%% The uniform prior against the true one
% The divergence falls to 0 as the true prior widens. The published expression mixes the whole line
% with the range, and turns negative.
figure;
plot_kl(0, 1, 'of', 'prior', 'published', true);
disp([kl_prior(0, [1 3]); kl_prior(0, [1 3], 'published', true)])

%% What that does to the posterior
% Ignoring a narrow prior costs much, and ignoring a wide one costs nothing. The published formula
% is right here.
figure;
plot_kl(0, 1, 1, 0.5, 'against', 'prior_sd', 'published', true);

%% The errors against the shift
% The published areas hold while the two positive regions overlap. The published slope for a shift
% upwards is always the threshold, as it forgets that the curve moves too.
figure;
plot_errors(1, 0.5, 0.3, 'against', 'shift', 'published', true);
[fp, fn] = error_rates_grad(1, 0.5, 0.3)

%% The posterior against the shift
% A shift towards the true posterior makes up for the flat prior. The published formula takes every
% shift to lead away from it.
figure;
plot_kl(0, 1, 1, 0.5, 'shift', 0.3, 'against', 'shift', 'published', true);
disp(kl_posterior(0, 1, 1, 0.5, [0.3 -0.3]))
