%% A tour of gausskl in Octave
% After |pkg load gausskl|, type |gausskl tour|. Or render this file with |publish|.
% The data are the records of 532 women of Pima heritage, who were tested for diabetes.

[X, y, names] = gkl_pima();

%% From glmfit to a posterior
% |gkl_glm| is called like |glmfit|. It adds the intercept, and sets weak priors from the data.

fit = gkl_glm(X, y, 'binomial', 'names', names);
gkl_summary(fit)

%% Predictions
% The probability of diabetes is averaged over the posterior, and comes with a 95% interval.

[probability, bounds] = gkl_predict(fit, [2 150 35 0.5 40])
figure();
gkl_plot(fit, 'prediction', 'which', 'glu');

%% Does age add anything?
% The evidence leans on the priors, so leave-one-out prediction is shown beside it.

without_age = gkl_glm(X(:, 1:4), y, 'binomial', 'names', names(1:4));
gkl_compare(fit, without_age)

%% Formulas
% With a struct of columns, a model is one of R's formulas. Text and logicals are factors, and
% |s()| is a smooth curve whose smoothness is learned.

women = struct('diabetic', y, 'glu', X(:, 2), 'obese', X(:, 3) >= 30, 'age', X(:, 5));
additive = gkl_glm('diabetic ~ glu + obese + s(age)', women, 'binomial');
gkl_summary(additive, 'exponentiate', true)
risk = gkl_predict(additive, struct('glu', 150, 'obese', [false; true], 'age', 40))
figure();
gkl_plot(subplot(2, 1, 1), additive, 'prediction', 'which', 'age', 'by', 'obese');
gkl_plot(subplot(2, 1, 2), additive, 'residuals');

%% Repeated measures
% In another study, 18 people were timed on ten days. Each gets their own intercept and slope.
% A prediction may be for one of them, for someone new, or for the population.

study = gkl_sleepstudy();
mixed = gkl_glm('Reaction ~ Days + (Days | Subject)', study);
gkl_hyper(mixed)
people = struct('Days', 9, 'Subject', {{'308'; 'someone new'}});
[ms, bounds] = gkl_predict(mixed, people, 'allow.new.levels', true)
[ms, bounds] = gkl_predict(mixed, struct('Days', 9), 're.form', NaN)
figure();
gkl_plot(mixed, 'effects');

%% Can I trust the first fit?
% First, does the prior matter? Then, is a Gaussian close enough to the true posterior?

audit = gkl_sensitivity(fit);
gkl_summary(audit)
rand('state', 1);
gkl_summary(gkl_check(fit))

%% What would a wrong prior or likelihood cost?
% Say that a standardised feature follows N(0, 1), and that a classifier's score for one class is
% the bump N(1, 0.5). Assuming a flat prior costs some nats, and shifting the bump misplaces some
% points. The closed forms broadcast, so here is a table of prior sds (down) by shifts (across).

nats = kl_posterior(0, [0.5; 1; 2], 1, 0.5, [-0.3 0 0.3])
[false_positives, false_negatives] = error_rates(1, 0.5, 0.3)
figure();
plot_errors(1, 0.5, 0.3);

%% What data does a classifier imply?
% Take a classifier of glucose and body mass, and the population's Gaussian as the prior. The
% classes that it implies can then be held against the real ones.

features = X(:, 2:3);
classifier = gkl_glm(features, y, 'binomial', 'names', names(2:3));
population = prior_normal(mean(features), 'cov', cov(features));
inversion = gkl_invert(classifier, min(features), max(features), population);
gkl_summary(inversion)
diabetic_means = mean(features(y == 1, :))
figure();
gkl_plot(inversion);

%% Beyond the GLM
% Body mass has a long right tail, so the evidence weighs Student's noise against the Gaussian's.

gaussian = gkl_glm(X(:, [2 5]), X(:, 3), 'gaussian');
student = gkl_glm(X(:, [2 5]), X(:, 3), 'student', 'df', 10);
log_evidence = [gaussian.log_evidence student.log_evidence]

%%
% A Gaussian process lets the risk bend with age.

curve = gkl_gp(X(:, 5), y, 'binomial', 'names', {'age'});
figure();
gkl_plot(curve);

%%
% Any log density serves as a family. Here one test result in fifty may be wrong.

noisy = @(eta, y) log(0.02 + 0.96 ./ (1 + exp((1 - 2 * y) .* eta)));
robust = gkl_glm(X, y, noisy);
slopes = [fit.mean robust.mean]

%%
% Data too large for memory can be read in shards, with the same answer.

read = @(rows) struct('x', [ones(numel(rows), 1) X(rows, :)], 'y', y(rows));
sharded = gkl_fit_shards({1:200, 201:532}, read, 'binomial', prior_normal(0, 10));
sharded.mean'
