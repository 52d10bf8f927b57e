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
        prior_spread = NULL, method = "kl", covariance = "full", width = NULL,
        control = list(), sparse = FALSE)
}
\arguments{
  \item{formula}{As for \code{\link{glm}}. Terms that belong to other packages, such as
    \code{(1 | group)} and \code{s(x)}, are refused.}
  \item{family}{A family object, function or name; see \code{\link{family_negbin}} for the list. A
    binomial response may be 0 or 1, logical, a factor, \code{cbind(successes, failures)}, or
    proportions whose \code{weights} are the trials.}
  \item{data, subset, na.action, offset, contrasts}{As for \code{\link{glm}}.}
  \item{weights}{Frequencies: weight 3 equals three copies of the row. \code{glm} differs here, as
    it reads Gaussian and gamma weights as precisions.}
  \item{prior}{For the slopes: one prior, such as \code{\link{prior_normal}}, or a list of priors
    named after coefficients or terms. Slopes that it does not name keep their defaults.}
  \item{prior_intercept}{For the intercept at the columns' means.}
  \item{aux, prior_spread, method, covariance, width}{As for \code{\link{gkl_fit}}.}
  \item{control}{A list of \code{tolerance} and \code{maxit}, as for \code{\link{gkl_fit}}, or the
    result of \code{\link{glm.control}}.}
  \item{sparse}{Whether to build a sparse design, which suits factors with many levels.}
}
\details{
  Each slope's default prior is N(0, 2.5 unit / sd(column)), and the intercept's is
  N(centre, 2.5 unit). The spread is exponential with mean unit.
  \tabular{lll}{
    \strong{Family} \tab \strong{centre} \tab \strong{unit} \cr
    gaussian, student, laplace \tab mean(y - offset) \tab sd(y - offset) \cr
    poisson, negbin, gamma \tab log(sum(y) / sum(exp(offset))) \tab 1 \cr
    binomial, custom \tab 0 \tab 1
  }
  Weights and trials count in all of these. Priors that you give are never rescaled. Coefficients
  are reported for the columns as given.
}
\value{
  A \code{\link{gkl_fit}} of class \code{gkl_glm}, which also holds \code{coefficients},
  \code{terms}, \code{model}, \code{xlevels}, \code{contrasts} and \code{na.action}, as a
  \code{glm} does. \code{\link{update}} works on it.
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
