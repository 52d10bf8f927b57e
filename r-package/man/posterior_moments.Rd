\name{posterior_moments}
\alias{posterior_moments}
\alias{posterior_pdf}
\alias{posterior_cdf}
\alias{posterior_quantile}
\title{The Posterior of a Normal Prior and a Normal Likelihood}
\description{
The mean and standard deviation, density, distribution function and quantiles of the posterior,
on the whole line or cut to a range.
}
\usage{
posterior_moments(prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf,
                  upper = Inf)

posterior_pdf(x, prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf,
              upper = Inf, log = FALSE)

posterior_cdf(x, prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf,
              upper = Inf, lower.tail = TRUE, log.p = FALSE)

posterior_quantile(p, prior_mean, prior_sd, lik_mean, lik_sd, lower = -Inf,
                   upper = Inf, lower.tail = TRUE, log.p = FALSE)
}
\arguments{
\item{x}{Points.}
\item{p}{Probabilities.}
\item{prior_mean, prior_sd}{The true prior. \code{prior_sd = Inf} is flat: uniform on a finite
range.}
\item{lik_mean, lik_sd}{The likelihood, as a normal curve in the feature.}
\item{lower, upper}{The range to which the posterior is cut and renormalised. Either may be
infinite.}
\item{log, log.p}{Whether densities and probabilities are logarithms.}
\item{lower.tail}{Whether probabilities are of values below the point.}
}
\details{
With \eqn{S = s_p^2 + s_l^2}, the uncut posterior is normal with mean \eqn{(m_p s_l^2 + m_l s_p^2) /
S} and standard deviation \eqn{s_p s_l / \sqrt{S}}{s_p s_l / sqrt(S)}. Under the flat prior it is
the likelihood, so these functions also serve any truncated normal.

See \link{closed_forms} for lengths, missing values, invalid elements and accuracy.
}
\value{
\code{posterior_moments} gives a data frame of \code{mean} and \code{sd}; the others give numbers.
}
\seealso{\code{\link{kl_posterior}}, \code{\link{posterior_mvnormal}}}
\examples{
posterior_moments(prior_mean = 0, prior_sd = c(1, Inf), lik_mean = 1, lik_sd = 0.5)
posterior_quantile(c(0.025, 0.975), 0, 1, 1, 0.5)
posterior_cdf(0, 0, 1, 1, 0.5, lower.tail = FALSE)
posterior_pdf(c(2.9, 3.1), 0, Inf, 2.5, 1, lower = -3, upper = 3)

# A standard normal, cut to a range far in its tail
posterior_moments(0, Inf, 0, 1, lower = 60, upper = 70)
}
