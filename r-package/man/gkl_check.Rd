\name{gkl_check}
\alias{gkl_check}
\alias{print.gkl_check}
\alias{plot.gkl_check}
\alias{as.data.frame.gkl_check}
\title{Can the Gaussian Be Trusted?}
\description{
Holds a fit against its true posterior by Pareto-smoothed importance sampling, corrects it, and says
when the correction itself cannot be trusted.
}
\usage{
gkl_check(fit, draws = 4000, level = 0.95)

\method{print}{gkl_check}(x, digits = 3, ...)
\method{plot}{gkl_check}(x, which = NULL, ...)
\method{as.data.frame}{gkl_check}(x, ...)
}
\arguments{
\item{fit}{From \code{\link{gkl_glm}}, \code{\link{gkl_fit}} or \code{\link{gkl_latent}}, by any
method and with any covariance.}
\item{draws}{How many to weigh; 100 or more. \code{\link{set.seed}} fixes them.}
\item{level}{The probability of the intervals.}
\item{x}{A result of \code{gkl_check}.}
\item{digits}{Significant digits.}
\item{which}{The coefficients to draw, by name or number. By default the six that the fit gets most
wrong.}
\item{\dots}{Passed on to \code{print} or \code{plot}.}
}
\details{
The proposal mixes the fit with a multivariate Student t, and an unknown \code{aux} is drawn too. If
the weights are uneven, the t is moved and reshaped to follow them and all draws are made again, up to
eight times. So \code{pareto_k} and \code{ess} judge the correction, while \code{kl} and \code{grade}
judge the fit.

With group terms, smooths, penalties or other hyperparameters, the model is fitted again at each draw
of those, so it may have at most 5,000 rows and coefficients in all. The result then covers the
population-level coefficients, and \code{kl} is \code{NA}.

The correction is not to be trusted, and warns with class \code{gausskl_warning_unreliable}, if
\code{pareto_k} is above 0.7 (less, under 2,200 draws), if under 100 draws are effective, or if the
posterior's tails are too heavy for its variance to be estimated. Importance sampling cannot see a
second mode far from the fit.
}
\value{
A list. Each estimate has a Monte Carlo standard error in \code{<name>_se}.
\item{verdict}{The finding, in words.}
\item{grade}{\code{"good"} if no mean is off by more than 0.1 sd and no sd by more than 5\%;
\code{"fair"} within 0.25 sd and 10\%; otherwise \code{"poor"}. Two standard errors are forgiven.
\code{"unknown"} unless \code{reliable}.}
\item{reliable}{Whether the correction can be trusted.}
\item{pareto_k, ess}{The shape of the weights' tail, and the effective number of draws.}
\item{mean, sd, lower, upper}{The corrected posterior of each coefficient. The fit's own are
\code{fit_mean} and \code{fit_sd}.}
\item{aux, aux_interval}{The corrected median and interval, if \code{aux} was unknown.}
\item{hyper}{For any other hyperparameters: their \code{name}, the fit's \code{fit_median}, and the
corrected \code{median}, \code{lower} and \code{upper}.}
\item{log_evidence}{\code{NA} under a flat prior.}
\item{kl}{The divergence from the fit to the true posterior.}
\item{draws, aux_draws}{A row for each draw.}
\item{weights, log_weights}{The smoothed weights, which sum to 1, and the raw log ratios.}
\item{adaptations}{How often the proposal was changed.}
}
\seealso{\code{\link{gkl_sensitivity}}, \code{vignette("trust", package = "gausskl")}}
\examples{
fit <- gkl_glm(am ~ wt + hp, binomial(), mtcars)
set.seed(1)
check <- gkl_check(fit)
check
plot(check)

# The weighted draws give any other posterior expectation.
sum(check$weights[check$draws[, "hp"] > 0.02])
}
