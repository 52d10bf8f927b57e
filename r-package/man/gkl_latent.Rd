\name{gkl_latent}
\alias{gkl_latent}
\alias{gkl_site}
\title{A Model from Any Blocks of Sites}
\description{
A site is one factor of the posterior that depends on \code{w} through a single linear combination.
\code{gkl_site} makes a block of them, \code{y ~ family(h \%*\% w + offset)}, and \code{gkl_latent}
fits the product of a prior and any such blocks.
}
\usage{
gkl_latent(sites, prior, prior_spread = NULL, method = "auto", covariance = "full",
           width = NULL, control = list())
gkl_site(h, y, family, weights = NULL, offset = NULL, aux = NULL,
         frequency = NULL, se = NULL)
}
\arguments{
\item{sites}{A list of results of \code{gkl_site}. At most one may leave \code{aux} unknown.}
\item{h}{A dense or sparse matrix, with a row per site and a column per coefficient.}
\item{y}{The responses. One number serves every row.}
\item{family, weights, frequency, se, offset, aux, prior, prior_spread, method, covariance, width, control}{
  As for \code{\link{gkl_fit}}.}
}
\value{A fit, as from \code{\link{gkl_fit}}. Its evidence is the integral of the whole product.}
\examples{
# Total-variation denoising of the Nile's flow
n <- length(Nile)
flow <- gkl_site(diag(n), as.numeric(Nile), gaussian(), aux = 125)
jumps <- gkl_site(diff(diag(n)), 0, family_laplace(), aux = 20)
fit <- gkl_latent(list(flow, jumps), prior_normal(900, 1000))
plot(Nile, type = "p")
lines(as.numeric(time(Nile)), fit$mean)
}
