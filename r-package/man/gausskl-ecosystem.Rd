\name{gausskl-ecosystem}
\alias{gausskl-ecosystem}
\title{Fits in other packages}
\description{
  Fits work with the generics of these packages, none of which gausskl needs.
}
\section{broom}{
  \code{tidy(x, conf.int, conf.level, exponentiate)} gives posterior means, sds, the probability of
  the sign and credible intervals; \code{exponentiate} leaves the sd alone. \code{glance} gives the
  evidence. \code{augment(x, data, newdata, type.predict, type.residuals, se_fit, interval,
  conf.level)} adds predictions to the data of a \code{\link{gkl_glm}}.
}
\section{emmeans}{
  Marginal means and contrasts of a \code{\link{gkl_glm}} use the posterior mean and covariance, or
  \code{vcov.}. Proportional weights count frequencies, trials and precisions. A mean that only the
  prior informs, such as that of an empty cell, is not estimable.
}
\section{posterior}{
  \code{as_draws(x, ndraws = 4000)}, and through it \code{as_draws_df} and the other formats.
}
\section{rstantools}{
  \code{posterior_linpred}, \code{posterior_epred}, \code{posterior_predict} and \code{log_lik} give
  draws by rows. They take \code{newdata}, \code{ndraws} (or \code{draws}), \code{seed},
  \code{offset}, \code{trials} and \code{weights}. For the fitted rows, \code{log_lik} is multiplied by
  the copies of each.
  \code{posterior_interval(object, prob = 0.9)} needs no draws.
}
\section{loo}{
  \code{loo(x, ndraws = 4000)} takes the Gaussian draws as the posterior's, and has a point for each
  copy of a row. \code{\link{gkl_loo}} is faster and has no sampling error.
}
\section{bayesplot}{
  \code{pp_check(object, fun = "dens_overlay", ndraws = 50, ...)} passes the data and simulated
  responses to a \code{ppc_} function, given by name or as itself.
}
\examples{
fit <- gkl_glm(breaks ~ wool + tension, family_negbin(), warpbreaks)
if (requireNamespace("generics", quietly = TRUE)) generics::tidy(fit, conf.int = TRUE)
if (requireNamespace("emmeans", quietly = TRUE)) emmeans::emmeans(fit, "tension", type = "response")
}
