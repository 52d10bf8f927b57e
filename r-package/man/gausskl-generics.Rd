\name{gausskl-generics}
\alias{gausskl-generics}
\alias{logLik.gkl_fit}
\alias{BIC.gkl_fit}
\alias{deviance.gkl_fit}
\alias{df.residual.gkl_fit}
\alias{weights.gkl_fit}
\alias{hatvalues.gkl_fit}
\alias{cooks.distance.gkl_fit}
\alias{rstandard.gkl_fit}
\alias{anova.gkl_fit}
\alias{drop1.gkl_fit}
\title{Judging a fit, its rows and its terms}
\description{
  The generics of \pkg{stats} for a fit from \code{\link{gkl_glm}}, \code{\link{gkl_fit}},
  \code{\link{gkl_latent}} or \code{\link{gkl_gp}}. Where one has no meaning, its error says what
  to use.
}
\usage{
\method{logLik}{gkl_fit}(object, ...)
\method{BIC}{gkl_fit}(object, ...)
\method{deviance}{gkl_fit}(object, ...)
\method{df.residual}{gkl_fit}(object, ...)
\method{weights}{gkl_fit}(object, type = "prior", ...)
\method{hatvalues}{gkl_fit}(model, ...)
\method{cooks.distance}{gkl_fit}(model, ...)
\method{rstandard}{gkl_fit}(model, type = "deviance", ...)
\method{anova}{gkl_fit}(object, ..., test = NULL)
\method{drop1}{gkl_fit}(object, scope = NULL, test = NULL, ...)
}
\arguments{
  \item{object, model}{A fit.}
  \item{type}{For \code{weights}, \code{"prior"} (trials or precisions, times frequencies) or
    \code{"working"} (each row's curvature). For \code{rstandard}, \code{"deviance"} or
    \code{"pearson"}.}
  \item{scope}{The terms to drop, as text or a formula. By default, all that no interaction holds.}
  \item{test}{Ignored, with a warning.}
  \item{...}{For \code{anova} and \code{BIC}, more fits.}
}
\section{The whole fit}{
  \code{logLik} is taken at the posterior mean of the linear predictor, with an unknown \code{aux}
  at the value that maximises it there. Its \code{df} is the effective number of parameters: the sum
  of the hat values, and one for each unknown of the family. Under a fixed prior, a fit with a
  structured covariance or several linear predictors counts its coefficients instead. Under vague priors \code{\link{AIC}} and \code{BIC} are close to those of
  \code{lm} and \code{glm}.

  With group terms, smooths or a kernel, the likelihood is conditional on the fitted effects, as in
  \pkg{mgcv}. It cannot be compared with the marginal likelihood of \pkg{lme4}, and there is no BIC.

  \code{deviance} is the sum of the squared deviance residuals. \code{df.residual} is \code{nobs},
  which counts frequencies, less the sum of the hat values.
}
\section{Rows}{
  A hat value is a row's share of the posterior precision of its own linear predictor. It can be
  negative for an outlier under Student's t. Cook's distance is the squared change in the posterior
  mean without the row, in the metric of the posterior covariance, over the sum of the hat values.
  Both leave out all the copies of a row, and neither needs a refit. Both need a fit with one linear
  predictor and a full covariance.

  \code{residuals(fit, "quantile")} gives the normal score of each response under its fitted
  distribution, so they are close to standard normal if the model is right. That of a count or a
  censored row is drawn at random from its range (Dunn and Smyth's method), so set a seed to repeat
  them. \code{plot(fit, "residuals")} draws them.
}
\section{Terms}{
  \code{drop1} refits without each term, and \code{anova} of one fit adds them in turn. Group terms
  and smooths count as terms, and every refit keeps the same rows. Each row of the table has the log
  evidence and the leave-one-out \code{elpd}, with their differences from the whole model or from
  the row above. The data must be found where the call is made, as for \code{update}.

  \code{anova} of several fits is \code{\link{gkl_compare}}.
}
\examples{
fit <- gkl_glm(breaks ~ wool * tension, family_negbin(), warpbreaks)
AIC(fit)
which.max(cooks.distance(fit))
drop1(fit)
anova(fit)
}
