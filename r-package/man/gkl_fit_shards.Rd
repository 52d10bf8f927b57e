\name{gkl_fit_shards}
\alias{gkl_fit_shards}
\title{Fit Data That Is Too Large for Memory}
\description{
Gives what \code{\link{gkl_fit}} would on all the rows, while holding one shard of them at a time.
On a cluster each worker instead reads its shards once and keeps them, and only sums of size
columns by columns travel.
}
\usage{
gkl_fit_shards(shards, read, family, prior, cluster = NULL, aux = NULL,
               prior_spread = NULL, method = "auto", covariance = "full",
               control = list())
}
\arguments{
\item{shards}{A vector or a list, such as file names.}
\item{read}{A function of one shard that returns a list of \code{x} and \code{y}, and perhaps
  \code{weights}, \code{frequency}, \code{se} and \code{offset}. A factor \code{y} must have the same
  first level in every shard, which is failure.
  Without a cluster it is called in every pass, and must give the
  same rows each time. All shards must have the same columns, in the same units and with the same
  codes for their labels. A factor, labelled values or units in one shard and plain numbers in
  another are an error.}
\item{cluster}{From \code{parallel::makeCluster}. Its workers need this package, and anything that
  \code{read} uses from the global environment.}
\item{method}{\code{"kl"} or \code{"laplace"}. Without the rows, \code{"auto"} is the same as \code{"kl"}.}
\item{covariance}{Only \code{"full"}.}
\item{family, prior, aux, prior_spread, control}{As for \code{\link{gkl_fit}}.}
}
\value{
A fit that holds no data: it predicts for new rows, but has no residuals, leave-one-out or audit. A
failed read or a lost worker is an error that names the shard.
}
\examples{
files <- c(tempfile(), tempfile())
saveRDS(quakes[1:500, ], files[1])
saveRDS(quakes[501:1000, ], files[2])
read <- function(file) {
  rows <- readRDS(file)
  list(x = cbind(intercept = 1, mag = rows$mag - 5), y = rows$stations)
}
gkl_fit_shards(files, read, family_negbin(), prior_normal(0, 5))$mean
unlink(files)
}
