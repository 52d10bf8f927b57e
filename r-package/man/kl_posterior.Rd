\name{kl_posterior}
\alias{kl_posterior}
\alias{kl_posterior_grad}
\title{What a Wrong Prior and a Wrong Likelihood Cost the Posterior}
\description{
The divergence KL(true posterior, assumed posterior), and its derivatives. The assumed posterior is
that of a flat prior and a likelihood that may be off: it is normal, with mean
\code{lik_mean + shift} and standard deviation \code{assumed_sd}.
}
\usage{
kl_posterior(prior_mean, prior_sd, lik_mean, lik_sd, shift = 0,
             assumed_sd = NULL, lower = -Inf, upper = Inf)

kl_posterior_grad(prior_mean, prior_sd, lik_mean, lik_sd, shift = 0,
                  assumed_sd = NULL, lower = -Inf, upper = Inf, wrt = NULL)
}
\arguments{
\item{prior_mean, prior_sd}{The true prior. \code{prior_sd = Inf} is flat: uniform on a finite
range.}
\item{lik_mean, lik_sd}{The true likelihood.}
\item{shift}{The assumed likelihood's mean less the true one's. Its sign matters.}
\item{assumed_sd}{The assumed likelihood's standard deviation. \code{NULL} follows \code{lik_sd}, in
derivatives too, and then has no derivative of its own.}
\item{lower, upper}{The range to which both posteriors are cut and renormalised. Either may be
infinite.}
\item{wrt}{The names of the arguments to differentiate for, or \code{NULL} for all.}
}
\details{
A shift towards the true posterior makes up for part of the missing prior, and a shift away from it
adds to the cost.

See \link{closed_forms} for lengths, missing values, invalid elements and accuracy.
}
\value{
The divergence in nats.
The \code{_grad} function gives a data frame with a column for each name in \code{wrt}, or the
derivative alone if there is one name.
}
\seealso{\code{\link{posterior_moments}}, \code{\link{kl_prior}}, \code{\link{error_rates}}}
\examples{
# The flatter the true prior, the less it costs to ignore it
kl_posterior(prior_mean = 0, prior_sd = c(0.5, 1, 10), lik_mean = 1, lik_sd = 0.5)
kl_posterior(0, 1, 1, 0.5, shift = c(-0.3, 0.3))
kl_posterior_grad(0, 1, 1, 0.5, shift = 0.3)
}
