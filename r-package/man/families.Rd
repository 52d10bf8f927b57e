\name{family_negbin}
\alias{family_negbin}
\alias{family_beta}
\alias{family_betabinomial}
\alias{family_binomial}
\alias{family_weibull}
\alias{family_lognormal}
\alias{family_loglogistic}
\alias{family_student}
\alias{family_laplace}
\alias{family_custom}
\alias{print.gkl_family}
\title{Families of Responses}
\description{
Families that \pkg{stats} lacks. They go wherever this package takes a \code{family}, as do
\code{gaussian()}, \code{binomial()}, \code{poisson()} and \code{Gamma("log")}.
}
\usage{
family_negbin()
family_beta()
family_betabinomial()
family_binomial(link = "logit")
family_weibull()
family_lognormal()
family_loglogistic()
family_student(df = 4)
family_laplace(quantile = 0.5)
family_custom(log_density, linkinv = NULL)

\method{print}{gkl_family}(x, ...)
}
\arguments{
  \item{link}{\code{"logit"}, \code{"probit"}, \code{"cloglog"}, \code{"cauchit"}, or
    \code{"loglog"}, whose probability is \code{exp(-exp(-eta))} and which \code{binomial} lacks.}
  \item{df}{Degrees of freedom, above 0. With 1 the errors are Cauchy. With \code{NULL} they are
    learned, under an exponential prior of mean 30, and shown by \code{\link{gkl_hyper}}.}
  \item{quantile}{The quantile of the response that the linear predictor models, between 0 and 1.}
  \item{linkinv}{A function from the linear predictor to the mean response. Without it a custom
    family has no response scale, so no fitted values or residuals.}
  \item{log_density}{A function of two numeric vectors of equal length, the linear predictor
    \code{eta} and the response \code{y}, that returns the log density of each pair. A third
    argument without a default gets the trials.}
  \item{x}{A family.}
  \item{...}{Ignored.}
}
\details{
\tabular{lll}{
  \strong{Family} \tab \strong{Links} \tab \strong{\code{aux}} \cr
  \code{gaussian()} \tab identity, log \tab noise sd \cr
  \code{binomial()} \tab logit, probit, cloglog, cauchit \tab \cr
  \code{family_betabinomial()} \tab logit \tab precision: trials have the correlation 1 / (1 + precision) \cr
  \code{poisson()} \tab log \tab \cr
  \code{family_negbin()} \tab log \tab size: the variance is mu + mu^2 / size \cr
  \code{Gamma("log")} \tab log \tab shape: the variance is mu^2 / shape \cr
  \code{family_beta()} \tab logit \tab precision: the variance is mu (1 - mu) / (1 + precision) \cr
  \code{family_weibull()} \tab log \tab scale, which is 1 / shape \cr
  \code{family_lognormal()} \tab log \tab scale, the sd of log y \cr
  \code{family_loglogistic()} \tab log \tab scale \cr
  \code{family_student()} \tab identity \tab scale \cr
  \code{family_laplace()} \tab identity \tab scale \cr
  \code{family_custom()} \tab none \tab
}
A family may be given as an object, as the function that makes it, or by name in any letter case.
\code{MASS::negative.binomial(theta)} is the negative binomial with its size fixed at \code{theta}.
Quasi families have no likelihood, and are refused.

A binomial or beta-binomial response is 0 or 1, logical, a factor (its first level is failure), proportions with the
trials as weights, or \code{cbind(successes, failures)}.

A beta response lies strictly between 0 and 1, and its weights are frequencies.

The Weibull, lognormal and log-logistic families have log y = eta + scale * error, as in
\code{survival::survreg}. Their response is positive, and their weights are frequencies. Every continuous
family takes a censored response: see \code{\link{gkl_survival}}.

With \eqn{r = y - \eta}{r = y - eta}, quantile \eqn{q} and scale \eqn{b}, the Laplace density is
\deqn{\frac{2q(1-q)}{b} \exp\{-2r(q - [r < 0]) / b\},}{2 q (1 - q) / b * exp(-2 r (q - [r < 0]) / b),}
which at \eqn{q = 0.5} is \eqn{\exp(-|r|/b) / (2b)}{exp(-|r| / b) / (2 b)}.

A custom log density needs no derivatives. It is called on many rows and many values of \code{eta}
at once, so all that it knows of a row must come through \code{y}. It must return a number or
\code{-Inf} for every real \code{eta}, far tails included: write \code{plogis(eta, log.p = TRUE)}, not
\code{log(plogis(eta))}. Include its constants if the evidence is to be compared with other fits.
With a response of \code{cbind(successes, failures)}, a function of two arguments is the log density
of one trial. One of three gets the successes and the trials, and includes any binomial coefficient.
}
\value{An object of classes \code{"gkl_family"} and \code{"family"}. It is not meant for \code{glm}.
  \code{family_binomial} returns an ordinary \code{binomial} family, which \code{glm} takes too.}
\seealso{\code{\link{expected_loglik}}}
\examples{
family_student(df = 3)

# A psychometric curve, with a guess rate of 0.5 and a lapse rate of 0.02
trials <- data.frame(contrast = -3:3, right = c(20, 22, 25, 30, 35, 38, 39), n = 40)
curve <- function(eta) 0.5 + 0.48 * plogis(eta)
forced_choice <- family_custom(function(eta, y) dbinom(y, 1, curve(eta), log = TRUE), curve)
gkl_glm(cbind(right, n - right) ~ contrast, forced_choice, trials)
}
