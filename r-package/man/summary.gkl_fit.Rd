\name{summary.gkl_fit}
\alias{summary.gkl_fit}
\alias{print.gkl_fit}
\alias{print.summary.gkl_fit}
\alias{coef.gkl_fit}
\alias{vcov.gkl_fit}
\alias{confint.gkl_fit}
\alias{nobs.gkl_fit}
\alias{sigma.gkl_fit}
\alias{family.gkl_fit}
\alias{model.matrix.gkl_fit}
\alias{formula.gkl_glm}
\alias{model.frame.gkl_glm}
\title{Summaries of a fit}
\description{
  The posterior of the coefficients of a fit from \code{\link{gkl_glm}}, \code{\link{gkl_fit}} or
  \code{\link{gkl_latent}}. An unknown spread is integrated out, so with few rows the intervals are
  wider than a normal's.
}
\usage{
\method{summary}{gkl_fit}(object, level = 0.95, exponentiate = FALSE, ...)
\method{print}{gkl_fit}(x, digits = max(3, getOption("digits") - 3), ...)
\method{coef}{gkl_fit}(object, ...)
\method{vcov}{gkl_fit}(object, ...)
\method{confint}{gkl_fit}(object, parm, level = 0.95, ...)
\method{nobs}{gkl_fit}(object, ...)
\method{sigma}{gkl_fit}(object, ...)
\method{family}{gkl_fit}(object, ...)
\method{model.matrix}{gkl_fit}(object, ...)
\method{formula}{gkl_glm}(x, fixed.only = FALSE, ...)
\method{model.frame}{gkl_glm}(formula, ...)
}
\arguments{
  \item{object, x, formula}{A fit.}
  \item{level}{The probability of the central credible intervals.}
  \item{exponentiate}{Whether to give odds, rate or time ratios: \code{exp(mean)} and its interval.}
  \item{parm}{Coefficients, by name or number. All by default.}
  \item{digits}{Significant digits to print.}
  \item{fixed.only}{Whether to leave out group terms and smooths.}
  \item{...}{Not used.}
}
\value{
  \code{summary} gives a list. Its matrix \code{coefficients} has the posterior \code{mean} and
  \code{sd}, the interval from \code{lower} to \code{upper}, and \code{p_sign}, the probability of
  the more likely sign. \code{prior} describes each prior, and \code{aux} is the median and interval
  of the spread parameter. A table of over 60 rows prints only its first 30. \code{hyper} has the
  medians, intervals and priors of the other unknowns, such as the sds and correlations of groups.

  \code{prior_alone} marks the coefficients that print with a star: their prior accounts for over
  95\% of their posterior variance, as for an empty cell or a column that repeats others. With over
  300 coefficients or a structured covariance each is judged alone, so repeated columns are missed.

  \code{overdispersion} is present, with a note, if Poisson or binomial counts vary too much:
  Pearson's statistic is over 1.2 times its degrees of freedom, and the chance of that is under
  0.5\%.

  \code{coef} and \code{vcov} give the posterior mean and covariance; a covariance too large for
  memory is refused. \code{nobs} is the sum of the frequencies. \code{sigma} is the median noise sd
  or scale, and 1 for a family with neither.
}
\seealso{\link{gausskl-generics} and \link{gausskl-ecosystem}.}
\examples{
fit <- gkl_glm(mpg ~ wt + hp, data = mtcars)
summary(fit, level = 0.9)
confint(fit, "wt")
summary(gkl_glm(breaks ~ wool + tension, poisson(), warpbreaks), exponentiate = TRUE)
}
