\name{gkl_sensitivity}
\alias{gkl_sensitivity}
\alias{print.gkl_sensitivity}
\alias{plot.gkl_sensitivity}
\title{Does the Prior Matter?}
\description{
For each coefficient of a fit: what the rest of the model says about it, how much its own prior
changes that, and a verdict. Nothing is fitted again.
}
\usage{
gkl_sensitivity(fit)

\method{print}{gkl_sensitivity}(x, digits = 3, ...)
\method{plot}{gkl_sensitivity}(x, which = NULL, ...)
}
\arguments{
\item{fit}{From \code{\link{gkl_glm}}, \code{\link{gkl_fit}} or \code{\link{gkl_latent}}, by any
method, with a full covariance and at most 4,000 coefficients.}
\item{x}{A result of \code{gkl_sensitivity}.}
\item{digits}{Significant digits.}
\item{which}{The coefficients to draw, by name or number. By default the 30 of largest \code{kl}.}
\item{\dots}{Passed on to \code{print} or \code{plot}.}
}
\details{
The verdict is the first of these that holds.
\describe{
\item{not identified}{The coefficient's column is zero or a combination of others, so the data alone
cannot fix it. \code{lik_sd} may still be finite, through the other coefficients' priors.}
\item{conflict}{\code{lik_mean} is more than three combined sds from a normal prior's mean, or as
improbable under a heavy-tailed prior.}
\item{joint conflict}{As for priors that dominate jointly, but they are normal, and along that
direction they are more than three combined sds from the data.}
\item{prior dominates}{The prior holds over half of the posterior's precision, or \code{d_sd} is over
half of \code{sd}, or \code{kl} is over 0.5, which is a shift of one sd.}
\item{priors dominate jointly}{Its prior and others dominate one direction, and removing all the priors
would double its variance or change it by a divergence over 0.5. The columns, which remove one prior at
a time, may not show this. The printed notes name the direction.}
\item{data dominate}{Otherwise.}
}
The intercept of \code{gkl_glm} is audited at the columns' means, where its prior applies. Under a
correlated prior, a coefficient's own prior is its marginal, and a change of its scale keeps the
correlations. With collinear columns that can make the derivatives huge under a weak prior, so
\code{d_sd} counts for the verdict only as far as widening the marginal alone gives it too.

A multilevel fit has a row for each population-level coefficient, and one for each term's sd. The
latter has only the derivatives. It is in conflict if its prior gives under 0.27\% to values above its
posterior median, and its prior dominates if \code{d_mean} is over \code{sd} or \code{d_sd} over half
of it. A fit with a penalty, or with a prior whose scale is learned, is refused.

The plot shows two 95\% intervals for each coefficient: the posterior's, and the one without its
prior. A dotted line means that nothing is left without the prior.
}
\value{
A data frame with a row for each coefficient.
\item{term}{Its name.}
\item{lik_mean, lik_sd}{Its posterior with its own prior divided out; \code{NA} and \code{Inf} if
nothing is left.}
\item{kl}{The divergence of its posterior from that one, as in \code{\link{kl_posterior}}.}
\item{d_mean, d_sd, d_evidence}{Derivatives of its posterior mean and sd, and of the log evidence, by
the log of its prior scale: a prior 10\% wider moves the mean by about \code{0.1 * d_mean}. They count
the response of the sites and of an unknown \code{aux}. Under a flat prior they are 0, 0 and \code{NA}.}
\item{mean, sd}{Its posterior.}
\item{verdict}{See Details.}
}
\seealso{\code{\link{gkl_check}}, \code{vignette("trust", package = "gausskl")}}
\examples{
fit <- gkl_glm(mpg ~ wt + hp + qsec, data = mtcars, prior = list(
  wt = prior_normal(0, 0.7), qsec = prior_normal(0, 0.1)
))
audit <- gkl_sensitivity(fit)
audit
plot(audit)
}
