\name{gkl_bound}
\alias{gkl_bound}
\title{The Lower Bound on the Evidence at Any Gaussian}
\description{
The log evidence of a fit's model, less the KL divergence from \code{N(mean, cov)} to its posterior.
The method \code{"kl"} maximises this. A flat prior counts as a density of 1.
}
\usage{
gkl_bound(fit, mean, cov, aux = NULL)
}
\arguments{
\item{fit}{From \code{\link{gkl_fit}}, \code{\link{gkl_glm}} or \code{\link{gkl_latent}}.}
\item{mean, cov}{A Gaussian over the coefficients.}
\item{aux}{Needed if the fit integrated it out. The bound is then on the evidence given this value.}
}
\value{
A list of \code{value} and its derivatives \code{d_mean} and \code{d_cov}. A small symmetric change
\code{E} in \code{cov} changes the value by \code{sum(d_cov * E)}.
}
\examples{
fit <- gkl_fit(cbind(1, mtcars$wt - 3), mtcars$am, binomial(), prior_normal(0, 5))
gkl_bound(fit, c(0, 0), diag(2))
c(gkl_bound(fit, coef(fit), vcov(fit))$value, fit$log_evidence)
}
