\name{gkl_invert}
\alias{gkl_invert}
\alias{print.gkl_inversion}
\alias{plot.gkl_inversion}
\alias{simulate.gkl_inversion}
\title{The Data that a Classifier Implies}
\description{
For each class, finds the distribution of the features that is proportional to a prior times the
class's probability. It needs only the classifier's outputs.
}
\usage{
gkl_invert(classifier, lower, upper, prior, log = FALSE, rows = NULL, tolerance = NULL)

\method{print}{gkl_inversion}(x, digits = 3, ...)
\method{plot}{gkl_inversion}(x, features = NULL, classes = NULL, ...)
\method{simulate}{gkl_inversion}(object, nsim = 1000, seed = NULL, ...)
}
\arguments{
\item{classifier}{A function from a matrix of points, one in each row, to class probabilities: a
column for each class, or one column for one class. It is called on thousands of rows at once, and
its columns' names become those of the classes. Or a binomial fit, from this package or from
\code{\link{glm}}, which has two classes.}
\item{lower, upper}{The box, with an entry for each feature. Their names become the column names of
the points. Under a normal prior they may be infinite. A formula fit's features are its variables,
which must be numeric; a matrix fit's are its columns, less a column of ones.}
\item{prior}{Required, because it decides the answer. \code{\link{prior_flat}()} is uniform on the
box; \code{prior_normal} (with \code{sd} or \code{cov}), \code{prior_laplace} and
\code{prior_student} are cut to it. Names on its vectors are matched to the features, in any order,
and an unknown name is an error. Every feature must then be named: only in \code{\link{gkl_glm}} do
those that are not keep a default.}
\item{log}{Does the function give the logs of the probabilities? Use logs where they could
underflow.}
\item{rows}{The most rows to score; at least 100,000 for each class. By default a million, or
200,000 for each class if that is more; and four times as many above 25 features.}
\item{tolerance}{Sampling stops when the Monte Carlo standard error of every mean and sd is below
this many sds, as is the relative error of the share. \code{NULL} means 0.003.}
\item{x, object}{A result of \code{gkl_invert}.}
\item{digits}{Each row is rounded to this many digits of its sd.}
\item{features, classes}{Which to draw, by name or number. By default the first 12 and the first 6.}
\item{nsim}{The number of rows.}
\item{seed}{As in \code{\link{simulate}}.}
\item{...}{For \code{plot}, graphical parameters.}
}
\details{
The method is importance sampling at quasi-random points, from a proposal that adapts to each class.
It follows \code{set.seed}. There is a warning if an error stays above 0.02 sd, or if a class is
never found. A narrow peak far from the rest of its class can be missed, and the standard errors
cannot show that. There may be up to 1,000 features and 1,000 classes.

Scores outside [0, 1], and rows that sum to more than 1, are an error.
}
\value{
A list of class \code{gkl_inversion}. Its matrices have features down and classes across.
\item{share}{Each class's probability under the prior. \code{log_share} is its log.}
\item{mean, sd, cov}{The posterior's moments; \code{cov[, , k]} is that of class \code{k}.}
\item{lik_mean, lik_sd}{The Gaussian bump that the class's probability makes along the feature, for
closed forms such as \code{\link{posterior_moments}}. \code{NA} where there is no bump.}
\item{reason}{Why there is no bump, or \code{""}.}
\item{share_se, mean_se, sd_se, cov_se}{Monte Carlo standard errors. \code{error} is the largest,
in sds.}
\item{ess, rows, converged}{Each class's effective sample size, the rows scored, and whether
\code{error} is below 0.02.}
\item{grid, density}{Each marginal posterior as a histogram: bins by features by classes.}

\code{simulate} gives a data frame of the features and a factor \code{class}. It deals from up to
10,000 stored draws of each class, so rows repeat in a larger data set.
}
\seealso{\code{\link{gkl_recovery}}; \code{vignette("classifier", "gausskl")}}
\examples{
classifier <- function(x) {
  p <- exp(-2 * (x[, "dose"] - 1)^2) * plogis(2 * x[, "age"])
  cbind(well = 1 - p, ill = p)
}
inversion <- gkl_invert(classifier, c(dose = -3, age = -3), c(3, 3), prior_normal(0, 1))
inversion
plot(inversion)
simulate(inversion, 5)
}
