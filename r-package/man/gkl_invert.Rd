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
gkl_invert(classifier, lower = NULL, upper = NULL, prior = NULL, log = FALSE, rows = NULL,
           tolerance = NULL, data = NULL, predict = NULL, prior_levels = NULL)

\method{print}{gkl_inversion}(x, digits = 3, ...)
\method{plot}{gkl_inversion}(x, features = NULL, classes = NULL, ...)
\method{simulate}{gkl_inversion}(object, nsim = 1000, seed = NULL, ...)
}
\arguments{
\item{classifier}{A trained model (see Models), or a function from points, one in each row, to class
probabilities: a column for each class, or one column for one class. The points come thousands at a
time, as a data frame if \code{data} is one and otherwise as a matrix. The columns' names become
those of the classes.}
\item{lower, upper}{The box, with an entry for each numeric feature. Under a normal prior they may
be infinite. With \code{data} they default to its ranges, and may name only some features. Without
it, their names are those of the features.}
\item{prior}{Required, because it decides the answer. It covers the numeric features.
\code{\link{prior_flat}()} is uniform on the
box; \code{prior_normal} (with \code{sd} or \code{cov}), \code{prior_laplace} and
\code{prior_student} are cut to it. Names on its vectors are matched to the features, in any order,
and an unknown name is an error. Every feature must then be named: only in \code{\link{gkl_glm}} do
those that are not keep a default.}
\item{log}{Does the function give the logs of the probabilities? Use logs where they could
underflow.}
\item{rows}{The most rows to score; at least 100,000 for each class. By default a million, or
200,000 for each class if that is more; and four times as many above 25 features. Rows of \code{data}
are extra.}
\item{tolerance}{Sampling stops when the Monte Carlo standard error of every mean and sd is below
this many sds, as is the relative error of the share. \code{NULL} means 0.003.}
\item{data}{A data frame or matrix of the features. It gives their names, the default box and the
levels of factors, and the search for peaks starts from its rows too. A trained model uses only
its own variables, a function every column. Factors, text and logicals are factors, and so are
numbers that a formula wraps in \code{factor()} or uses as groups. As for its own \code{predict},
a model's factors must be declared with the levels that it was trained on.}
\item{predict}{For any other model: a function of \code{classifier} and the points that returns class
probabilities. The features are the columns of \code{data}, less the model's response.}
\item{prior_levels}{The prior on each factor's levels, which is independent of the other features:
\code{"equal"}, \code{"data"} for their shares in \code{data}, or a list of shares, named by factor
and by level. A level that is left out gets none. The default is \code{"equal"} under
\code{prior_flat()}, and otherwise \code{"data"}.}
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
never found. Without \code{data}, a narrow peak far from the rest of its class can be missed, and the
standard errors cannot show that. There may be up to 1,000 features, classes and levels.

Negative and missing scores are an error, as are rows of several classes that sum to more than 1. A
lone column may be any likelihood, such as a density.
}
\section{Models}{
These are taken as they are, from a formula or a matrix:
\itemize{
\item \code{randomForest} and \code{ranger}: the trees' votes, or a probability forest's average.
\item \code{svm} from e1071: its probabilities if it was trained with them, or else its decisions.
\item \code{nnet}, whose outputs are scaled to sum to 1, and \code{multinom}.
\item \code{rpart}, \code{lda}, \code{qda}, \code{polr} and a binomial \code{\link{glm}}.
\item This package's binomial, ordinal and multinomial fits, through their posterior mean
probabilities. A grouping variable is a factor. A term such as \code{(1 | a:b)} is refused.
}
}
\value{
A list of class \code{gkl_inversion}. Its matrices have features down and classes across.
\item{share}{Each class's probability under the prior. \code{log_share} is its log.}
\item{integral}{Present if a lone likelihood exceeded 1. It equals \code{share}, which is then no
probability but the integral of the prior times the likelihood.}
\item{mean, sd, cov}{The posterior's moments; \code{cov[, , k]} is that of class \code{k}. They are
\code{NA} for a factor.}
\item{level_share, level_share_se, level_prior}{If there are factors, a row for each level: its share
of each class, the standard error of that, and its share of the prior.}
\item{may_hide_peak}{For each class, whether it fills under a thousandth of the box with no
\code{data} to search from. \code{print} then says that a peak may be hidden.}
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
model <- glm(am ~ wt + factor(cyl), binomial, mtcars)
gkl_invert(model, data = mtcars, prior = prior_flat())

classifier <- function(x) {
  p <- exp(-2 * (x[, "dose"] - 1)^2) * plogis(2 * x[, "age"])
  cbind(well = 1 - p, ill = p)
}
inversion <- gkl_invert(classifier, c(dose = -3, age = -3), c(3, 3), prior_normal(0, 1))
inversion
plot(inversion)
simulate(inversion, 5)
}
