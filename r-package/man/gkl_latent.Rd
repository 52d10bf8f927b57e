\name{gkl_latent}
\alias{gkl_latent}
\alias{gkl_site}
\alias{gkl_penalty}
\title{A Model from Any Blocks of Sites}
\description{
A site is one factor of the posterior that depends on \code{w} through a single linear combination.
\code{gkl_site} makes a block of observations, \code{y ~ family(h \%*\% w + offset)}.
\code{gkl_penalty} makes a block that is part of the prior, and holds \code{h \%*\% w} near 0, such
as the differences of a signal. \code{gkl_latent} fits the product of a prior and any such blocks.
}
\usage{
gkl_latent(sites, prior, prior_spread = NULL, method = "auto", covariance = "full",
           width = NULL, control = list())
gkl_site(h, y, family, weights = NULL, offset = NULL, aux = NULL,
         frequency = NULL, se = NULL)
gkl_penalty(h, family = gaussian(), aux = NULL, prior_spread = NULL, rank = NULL)
}
\arguments{
\item{sites}{A list of results of \code{gkl_site} and \code{gkl_penalty}. Any of them may leave
  \code{aux} unknown.}
\item{h}{A dense or sparse matrix, with a row per site and a column per coefficient.}
\item{y}{The responses. One number for several rows makes the block a penalty.}
\item{prior_spread}{The prior of an unknown \code{aux}: in \code{gkl_penalty} the penalty's own, and
  in \code{gkl_latent} the first, counting observations before penalties.}
\item{rank}{The rank of \code{h}, if it is known. Otherwise it is found, or a warning says that this
  would take long.}
\item{family, weights, frequency, se, offset, aux, prior, method, covariance, width, control}{
  As for \code{\link{gkl_fit}}.}
}
\details{
A penalty is no observation: \code{nobs}, \code{fitted} and \code{gkl_loo} leave it out. If every block
is a penalty, they all count as observations.

A Gaussian, Laplace or Student penalty is normalised by the rank of \code{h}, not by its rows. So its
scale can be learned even where the rows are redundant, as the differences of an image are. Evidences
compare between fits with the same \code{prior} and the same \code{h}; otherwise use
\code{\link{gkl_loo}}. Two penalties on the same combinations cannot each learn a scale: stack their
rows in one \code{h}.

The first unknown \code{aux} is the fit's own. \code{\link{gkl_hyper}} lists the others under their names in
\code{sites}, or else as \code{"site 2"}, \code{"penalty 3"} and so on.
}
\value{A fit, as from \code{\link{gkl_fit}}.}
\examples{
# Total-variation denoising of the Nile's flow
n <- length(Nile)
flow <- gkl_site(diag(n), as.numeric(Nile), gaussian(), aux = 125)
jumps <- gkl_penalty(diff(diag(n)), family_laplace(), aux = 20)
fit <- gkl_latent(list(flow, jumps), prior_normal(900, 1000), method = "ep")
plot(Nile, type = "p")
lines(as.numeric(time(Nile)), fit$mean)

# A random walk, whose noise and steps are both learned
sites <- list(gkl_site(diag(n), as.numeric(Nile), gaussian()), steps = gkl_penalty(diff(diag(n))))
gkl_hyper(gkl_latent(sites, prior_normal(900, 1000)))
}
