\name{gkl_glm}
\alias{gkl_glm}
\title{Bayesian generalised linear models from a formula}
\description{
  Call it as you would \code{\link{glm}}. It returns a Gaussian approximation to the posterior
  under weak default priors, and the evidence. An unknown noise sd, size, shape or scale is
  integrated out.
}
\usage{
gkl_glm(formula, family = gaussian(), data, weights, subset, na.action, offset,
        contrasts = NULL, prior = NULL, prior_intercept = NULL, aux = NULL,
        prior_spread = NULL, method = "auto", covariance = "full", width = NULL,
        control = list(), sparse = FALSE, frequency, se)
}
\arguments{
  \item{formula}{As for \code{\link{glm}}. Terms that belong to other packages, such as
    \code{(1 | group)} and \code{s(x)}, are refused.}
  \item{family}{A family object, function or name; see \code{\link{family_negbin}} for the list. A
    binomial response may be 0 or 1, logical, a factor, text with two values,
    \code{cbind(successes, failures)}, or
    proportions whose \code{weights} are the trials.}
  \item{data, subset, na.action, offset, contrasts}{As for \code{\link{glm}}.}
  \item{weights, frequency, se}{As for \code{\link{gkl_fit}}, and looked up in \code{data}.}
  \item{prior}{For the slopes: one prior, such as \code{\link{prior_normal}}, or a list of priors
    named after coefficients or terms. Slopes that it does not name keep their defaults.}
  \item{prior_intercept}{For the intercept at the columns' means.}
  \item{aux, prior_spread, method, covariance, width}{As for \code{\link{gkl_fit}}.}
  \item{control}{A list of \code{tolerance} and \code{maxit}, as for \code{\link{gkl_fit}}, or the
    result of \code{\link{glm.control}}.}
  \item{sparse}{Whether to build a sparse design, which suits factors with many levels.}
}
\details{
  The default prior depends on the model, not on how it is written. With X the design and W the
  rows' shares of the total weight, the coefficients are normal with covariance
  (2.5 unit)^2 (X' W X)^-1, around those that come closest to the constant centre. So centring,
  scaling and contrasts change neither predictions nor evidence. Directions that the columns do not
  span, designs with more columns than half the observations, and sparse designs of over 2,000
  columns get independent priors instead: N(0, 2.5 unit / sd(column)) for a slope. Coefficients with
  a prior of their own are left out of X. The spread is exponential with mean unit.
  \tabular{lll}{
    \strong{Family} \tab \strong{centre} \tab \strong{unit} \cr
    gaussian, student, laplace \tab mean(y - offset) \tab sd(y - offset) \cr
    poisson, negbin, gamma \tab log(sum(y) / sum(exp(offset))) \tab 1 \cr
    binomial, custom \tab 0 \tab 1
  }
  Weights and trials count in all of these. A default that the data contradict gives way: if the
  posterior mean lies outside its central 99\%, it is widened until the mean lies on the edge of its
  central half, and \code{summary} says so. Priors that you give never change. Coefficients
  are reported for the columns as given.
}
\value{
  A \code{\link{gkl_fit}} of class \code{gkl_glm}, which also holds \code{coefficients},
  \code{terms}, \code{model}, \code{xlevels}, \code{contrasts} and \code{na.action}, as a
  \code{glm} does. \code{\link{update}} works on it. The fit keeps its own copy of the variables,
  constants and functions that the model uses, and nothing else of the data or the workspace.
}
\seealso{
  \code{\link{summary.gkl_fit}}, \code{\link{predict.gkl_fit}}, \code{\link{plot.gkl_fit}},
  \code{\link{gkl_draws}}, \code{\link{gkl_compare}}, \link{gausskl-ecosystem}
}
\examples{
fit <- gkl_glm(case ~ spontaneous + induced, binomial, infert)
summary(fit)

# Overdispersed counts, with a firmer prior on one term
gkl_glm(breaks ~ wool + tension, family_negbin(), warpbreaks,
        prior = list(tension = prior_normal(0, 0.3)))
}
