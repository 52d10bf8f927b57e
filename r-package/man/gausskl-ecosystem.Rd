\name{gausskl-ecosystem}
\alias{gausskl-ecosystem}
\title{Fits in other packages}
\description{
  Fits work with the generics of these packages, none of which gausskl needs.
}
\section{broom}{
  \code{tidy(x, conf.int, conf.level, exponentiate)} gives posterior means, sds, the probability of
  the sign and credible intervals; \code{exponentiate} leaves the sd alone. \code{glance} gives the
  evidence. With group terms or smooths \code{tidy} has the columns of \pkg{broom.mixed}, and
  \code{effects} picks among \code{"fixed"}, \code{"ran_pars"} (medians of the sds and correlations)
  and \code{"ran_vals"}. \code{augment(x, data, newdata, type.predict, type.residuals, se_fit, interval,
  conf.level)} adds predictions to the data of a \code{\link{gkl_glm}}.
}
\section{emmeans}{
  Marginal means and contrasts of a \code{\link{gkl_glm}} use the posterior mean and covariance, or
  \code{vcov.}. Proportional weights count frequencies, trials and precisions. A mean that only the
  prior informs, such as that of an empty cell, is not estimable. Group effects are held at 0. The
  predictor is that of the mean: the counts of a zero-inflated model, or an ordinal model's latent
  scale.
}
\section{marginaleffects}{
  Predictions, comparisons and slopes of a \code{\link{gkl_glm}} come from posterior draws, and take
  \code{ndraws = 4000}, \code{seed = 1}, \code{re.form} and \code{allow.new.levels}. With a
  \code{vcov}, such as \code{"HC3"}, they use the delta method about the posterior mean.
}
\section{ggplot2 and ggeffects}{
  \code{geom_smooth(method = gkl_glm)} and \code{method = gkl_gp} draw the mean response with its
  credible band. \code{ggpredict} gives the same numbers as \code{predict}, with the effects of
  groups at 0 unless they are among its \code{terms}. Before version 2 of \pkg{ggeffects}, the
  interval is always the 95\% credible one, groups are at their first level, and fits of
  categories do not work.
}
\section{parameters and bayestestR}{
  \code{model_parameters} takes \code{ci}, \code{exponentiate}, \code{effects}, \code{keep},
  \code{drop}, and \code{vcov} for robust errors. It needs no draws. \code{describe_posterior},
  \code{hdi}, \code{eti}, \code{ci}, \code{rope}, \code{equivalence_test}, \code{p_direction},
  \code{p_significance}, \code{point_estimate}, \code{map_estimate} and \code{estimate_density} read
  \code{ndraws = 4000} draws of the coefficients.
}
\section{performance}{
  \code{r2} is one less the weighted ratio of the residual and total sums of squares, about the
  posterior mean response. With group terms it is Nakagawa's marginal and conditional R2, and
  \code{icc} works too; both take the sds at their medians. \code{r2_bayes},
  \code{model_performance} and \code{check_overdispersion} work. \code{compare_performance} and
  \code{looic} accept only the classes that \pkg{insight} lists: use \code{\link{gkl_compare}} and
  \code{\link{gkl_loo}}.
}
\section{sandwich}{
  \code{estfun} and \code{bread} give \code{sandwich}, \code{vcovHC}, \code{vcovCL} and the others.
  Use these with survey or inverse-probability \code{weights}, for which the posterior's own sds are
  wrong. The bread includes the prior. The fit must have one linear predictor and a fixed prior.
}
\section{posterior}{
  \code{as_draws(x, ndraws = 4000)}, and through it \code{as_draws_df} and the other formats.
  \code{as.matrix}, \code{as.array} and \code{as.data.frame} give the same draws. All take
  \code{effects} and \code{prior}, as \code{\link{gkl_draws}} does.
}
\section{rstantools}{
  \code{posterior_linpred}, \code{posterior_epred}, \code{posterior_predict} and \code{log_lik} give
  draws by rows. They take \code{newdata}, \code{ndraws} (or \code{draws}), \code{seed},
  \code{offset}, \code{trials} and \code{weights}. For the fitted rows, \code{log_lik} is multiplied by
  the copies of each.
  \code{posterior_interval(object, prob = 0.9)} and \code{predictive_interval} need no draws.
  \code{bayes_R2(object, ndraws = 4000)} gives draws of the variance of the mean responses, over that
  plus the variance of their residuals. \code{prior_summary} lists every prior.
}
\section{loo}{
  \code{loo(x, ndraws = 4000)} takes the Gaussian draws as the posterior's, and has a point for each
  copy of a row. \code{\link{gkl_loo}} is faster and has no sampling error.
  \code{waic(x, ndraws = 4000)} holds only a batch of draws at a time.
}
\section{bayesplot}{
  \code{pp_check(object, fun = "dens_overlay", ndraws = 50, ...)} passes the data and simulated
  responses to a \code{ppc_} function, given by name or as itself. With \code{prior = TRUE} the
  responses are drawn from the prior. The \code{mcmc_} functions take a fit as one chain.
}
\examples{
fit <- gkl_glm(breaks ~ wool + tension, family_negbin(), warpbreaks)
if (requireNamespace("generics", quietly = TRUE)) generics::tidy(fit, conf.int = TRUE)
if (requireNamespace("emmeans", quietly = TRUE)) emmeans::emmeans(fit, "tension", type = "response")
}
