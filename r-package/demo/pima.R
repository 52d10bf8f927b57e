# Diabetes in 532 women of Pima heritage: a posterior, and what wrong assumptions would cost.
library(gausskl)

records <- rbind(MASS::Pima.tr, MASS::Pima.te)
x <- cbind(intercept = 1, scale(records[c("npreg", "glu", "bmi", "ped")]))
fit <- gkl_fit(x, records$type, binomial(), prior_normal(0, 10))
summary(fit)

audit <- gkl_sensitivity(fit)
m <- audit$lik_mean[3]
s <- audit$lik_sd[3]
rates <- error_rates(m, s, shift = 0.1)
writeLines(c(
  sprintf("\nTo four places, the log evidence is %.4f.", fit$log_evidence),
  sprintf("The data alone put the coefficient of glucose at N(%.4f, %.4f).", m, s),
  sprintf(
    "Assuming a flat prior where the truth is N(0, 0.5) costs %.4f nats,",
    kl_posterior(0, 0.5, m, s)
  ),
  sprintf(
    "which changes by %.4f per unit of the prior sd.",
    kl_posterior_grad(0, 0.5, m, s, wrt = "prior_sd")
  ),
  sprintf(
    "A likelihood shifted by 0.1 gives %.2f%% false positives and %.2f%% false negatives.",
    100 * rates$fp, 100 * rates$fn
  )
))
