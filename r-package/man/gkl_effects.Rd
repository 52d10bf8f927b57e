\name{gkl_effects}
\alias{gkl_effects}
\alias{fixef}
\alias{ranef}
\alias{VarCorr}
\alias{ngrps}
\alias{fixef.gkl_fit}
\alias{ranef.gkl_fit}
\alias{VarCorr.gkl_fit}
\alias{ngrps.gkl_fit}
\title{Group effects, and the accessors of lme4}
\description{
  \code{gkl_effects} gives the posterior of each group's effects. \code{fixef}, \code{ranef},
  \code{VarCorr} and \code{ngrps} give a fit's results in the shapes of \pkg{lme4}.
}
\usage{
gkl_effects(fit, level = 0.95)
fixef(object, ...)
ranef(object, ...)
VarCorr(x, ...)
ngrps(object, ...)
\method{ranef}{gkl_fit}(object, condVar = TRUE, drop = FALSE, whichel = NULL, ...)
}
\arguments{
  \item{fit, object, x}{A fit from \code{\link{gkl_glm}} or \code{\link{gkl_glmer}}.}
  \item{level}{The probability of the central intervals.}
  \item{condVar}{Whether each table has the attribute \code{postVar}, an array with a matrix for
    each level. Its diagonals are the posterior variances, and the rest is \code{NA}.}
  \item{drop}{Whether a table of one column becomes a named vector.}
  \item{whichel}{The groups to give. By default, all.}
  \item{...}{For the methods of other packages.}
}
\details{
  The four accessors work whether or not \pkg{lme4} or \pkg{nlme} is attached, in any order, and
  pass the fits of those packages on to them. They follow \pkg{lme4} in putting the group with the
  most levels first, and in calling the inner group of \code{(1 | a/b)} \code{"b:a"}. Everywhere
  else it is \code{"a:b"}.

  The sds of effects include the uncertainty in the coefficients and in the group sds, so they are
  larger than \pkg{lme4}'s conditional ones.
}
\value{
  \item{gkl_effects}{A data frame of \code{group}, \code{term}, \code{level}, \code{mean},
    \code{sd}, \code{lower} and \code{upper}. Effects are departures from the population's
    coefficients.}
  \item{fixef}{The population-level coefficients, as \code{coef} gives them.}
  \item{ranef}{For each group, a data frame of posterior means, with a row for each level.}
  \item{VarCorr}{For each term, a covariance matrix with the attributes \code{stddev}, the posterior
    medians of the sds, and \code{correlation}, the posterior means of the correlations.
    \code{\link{gkl_hyper}} has their intervals.}
  \item{ngrps}{The number of levels of each group.}
  \code{as.data.frame} turns the results of \code{ranef} and \code{VarCorr} into long tables.
}
\seealso{\code{\link{gkl_hyper}}, \code{\link{predict.gkl_fit}}}
\examples{
fit <- gkl_glmer(weight ~ Time + (Time | Chick), ChickWeight)
head(gkl_effects(fit))
VarCorr(fit)

# Each chick's own rate of growth
head(fixef(fit)[["Time"]] + ranef(fit)$Chick["Time"])
}
