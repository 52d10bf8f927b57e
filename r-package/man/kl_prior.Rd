\name{kl_prior}
\alias{kl_prior}
\alias{kl_prior_grad}
\title{What Assuming a Uniform Prior Costs}
\description{
The divergence KL(true prior, uniform) of a normal prior, cut to a range, from the uniform
distribution on that range, and its derivatives.
}
\usage{
kl_prior(prior_mean, prior_sd, lower = -3, upper = 3, published = FALSE)

kl_prior_grad(prior_mean, prior_sd, lower = -3, upper = 3, published = FALSE,
              wrt = NULL)
}
\arguments{
\item{prior_mean, prior_sd}{The true prior. \code{prior_sd = Inf} is flat: uniform on a finite
range.}
\item{lower, upper}{The range, which must be finite.}
\item{published}{Whether to give the published expression in place of the divergence.}
\item{wrt}{The names of the arguments to differentiate for, or \code{NULL} for all.}
}
\details{
The published expression is \eqn{-\log(s \sqrt{2 \pi}) - 1/2 + Z \log(b - a)}{-log(s sqrt(2 pi)) -
1/2 + Z log(b - a)}, where \eqn{Z} is the prior's mass on the range \eqn{[a, b]}. It takes the
entropy over the whole line and the cross term over the range, so it is not a divergence and can be
negative. The two agree when the range holds all of the prior.

See \link{closed_forms} for lengths, missing values, invalid elements and accuracy.
}
\value{
The divergence in nats.
The \code{_grad} function gives a data frame with a column for each name in \code{wrt}, or the
derivative alone if there is one name.
}
\seealso{\code{\link{kl_posterior}}, \code{\link{kl_normal}}}
\examples{
kl_prior(0, c(0.3, 1, 3))
kl_prior(0, c(0.3, 1, 3), published = TRUE)
kl_prior_grad(0.5, 1)
}
