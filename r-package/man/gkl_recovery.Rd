\name{gkl_recovery}
\alias{gkl_recovery}
\alias{print.gkl_recovery}
\alias{plot.gkl_recovery}
\title{Hold an Inversion Against Real Data}
\description{
Compares the data that a classifier implies with real data, by class and feature, and splits the
error between the assumed prior and the classifier.
}
\usage{
gkl_recovery(inversion, x, class, threshold = 0.5)

\method{print}{gkl_recovery}(x, digits = 3, ...)
\method{plot}{gkl_recovery}(x, rows = NULL, ...)
}
\arguments{
\item{inversion}{A result of \code{\link{gkl_invert}}.}
\item{x}{A matrix or data frame that samples the whole population. Columns are matched by name if
they carry the features' names. Missing values are left out, feature by feature. For the methods, a
result of \code{gkl_recovery}.}
\item{class}{Each row's class: its name, its number from 1 (or from 0), or \code{TRUE} for the second
of two. If the classes have no names, a factor's levels take them in order. A lone class is the
rows that are \code{TRUE}, 1, or the second of two levels.}
\item{threshold}{As in \code{\link{error_rates}}.}
\item{digits}{Decimal places.}
\item{rows}{The rows to draw, by number. By default the first 40.}
\item{...}{For \code{print.data.frame} or \code{plot}.}
}
\details{
Features are standardised by all the rows of \code{x}, so units change nothing. The data imply a
classifier of their own, in which each class is a Gaussian with its correlations. Inverted under the
same prior and box, it gives a mean that is off by \code{alpha}. The rest of the recovered mean's
error is \code{beta}, which also takes up sampling error and any departure of a class from a
Gaussian. The result does not depend on the seed.
}
\value{
A data frame with a row for each class and numeric feature, and for each level of a factor. A level's
row holds shares in place of means, and has no sds.
\item{class, feature, n}{The names, and the number of rows of data.}
\item{data_mean, data_sd, mean, sd}{The data's Gaussian and the recovered one, standardised.}
\item{kl}{KL(data, recovered), in nats.}
\item{alpha, beta}{The signed parts of \code{mean - data_mean} that are due to the assumed prior and
to the classifier.}
\item{fp, fn}{\code{error_rates} of the classifier's bump against that of the data's own; \code{NA}
unless both are bumps.}
A class with fewer than two distinct values of a feature has no Gaussian, and gets \code{NA}. The split
needs more complete rows in the class than features, and no feature that the others determine.
}
\examples{
x <- rnorm(2000)
labels <- runif(2000) < exp(-2 * (x - 1)^2)
off_by_a_fifth <- function(x) exp(-2 * (x - 1.2)^2)
recovery <- gkl_recovery(gkl_invert(off_by_a_fifth, -3, 3, prior_flat()), x, labels)
recovery
plot(recovery)
}
