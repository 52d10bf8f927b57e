\name{gkl_fit}
\alias{gkl_fit}
\title{The Posterior and Evidence of a Linear Model, from a Matrix}
\description{
Approximates the posterior of \code{w} in the model \code{y ~ family(x \%*\% w + offset)}, and
estimates the evidence. \code{x} is used as it is: no intercept is added and no row is dropped. For
formulas and default priors, see \code{\link{gkl_glm}}.
}
\usage{
gkl_fit(x, y, family, prior, weights = NULL, offset = NULL, aux = NULL,
        prior_spread = NULL, method = "auto", covariance = "full", width = NULL,
        control = list(), frequency = NULL, se = NULL)
}
\arguments{
\item{x}{A matrix, a sparse matrix from \pkg{Matrix}, or a data frame of numeric columns.}
\item{y}{The response. For the binomial: 0 or 1, logical, a factor, proportions whose
  \code{weights} are the trials, or \code{cbind(successes, failures)}. A censored response is a
  \code{survival::Surv}.}
\item{family}{A family object, function or name, as for \code{\link{glm}}; see
  \code{\link{family_negbin}} for the list. The ordinal and multinomial families need
  \code{\link{gkl_glm}}.}
\item{prior}{The prior on \code{w}; see \link{priors}.}
\item{weights}{As in \code{glm}. For the Gaussian, Student and Laplace families they are precisions:
  a row has the spread \code{aux / sqrt(weights)}. A gamma row has the shape \code{aux * weights}.
  For binomial proportions they are the trials, and otherwise copies of the row.}
\item{frequency}{Copies of each row, for every family.}
\item{se}{The known sds of a Gaussian response, as in a meta-analysis. There is then no \code{aux}.}
\item{offset}{Added to the linear predictor.}
\item{aux}{Fixes the family's noise sd, size, shape or scale. If \code{NULL}, it is integrated out.}
\item{prior_spread}{Any of the \link{priors}, cut to positive values, on the sd or scale, or on
  \code{1/sqrt(size)} or \code{1/sqrt(shape)}. The default is exponential, and its mean is the sd of \code{y - offset}, or 1 under a log link.}
\item{method}{\code{"auto"} fits by \code{"kl"}, and corrects the result where the posterior is
  visibly skewed. It also calibrates the intervals of quantile regression. The others give a Gaussian
  alone. \code{"kl"} maximises a lower bound on the evidence, which minimises the KL divergence
  from the Gaussian to the posterior. \code{"ep"} is expectation propagation, which matches moments
  and is often closer still. \code{"laplace"} uses the curvature at the mode; it is refused for the
  Laplace family and prior, which have a kink.}
\item{covariance}{\code{"full"}, or for many columns \code{"diagonal"}, \code{"banded"} or
  \code{"chevron"}: the shape of the covariance's Cholesky factor. These understate the sds, and
  cannot be used with EP.}
\item{width}{The number of diagonals of a banded factor, or of full columns of a chevron.}
\item{control}{A list. \code{tolerance} is the distance left to the solution, in posterior sds
  (\code{5e-7}). \code{maxit} limits the iterations at each value of \code{aux} (2000).}
}
\value{
A list of class \code{"gkl_fit"}, which is plain data and survives \code{\link{saveRDS}}. Its fields
include:
\item{mean, sd}{The posterior mean and sd of each coefficient.}
\item{log_evidence}{The log marginal likelihood, with every constant. It is a lower bound under
  \code{"kl"}, and \code{NA} under a flat prior.}
\item{converged, iterations}{A fit that does not converge also warns.}
\item{aux, aux_interval}{The fixed value, or the posterior median and central 95\% interval.}
\item{trace}{The bound at each iteration, under \code{"kl"} with no unknown spread.}
\item{correction}{What \code{"auto"} did; \code{summary} puts it in words. A fit that needs a correction,
  but has none that can be trusted, warns.}
\item{format}{The version of this layout: 2.}
The usual methods apply, such as \code{summary}, \code{vcov}, \code{confint} and \code{predict}.
}
\section{Errors}{
Every error has the class \code{"gausskl_error"}, and a field \code{argument}. A posterior that does
not exist is one: collinear or separated data under a flat prior, or an exact fit with unknown noise.
}
\references{
Challis, E. and Barber, D. (2013). Gaussian Kullback-Leibler approximate inference. \emph{Journal of
Machine Learning Research}, 14.
}
\seealso{\code{\link{gkl_latent}}, \code{\link{gkl_fit_shards}}, \code{\link{gkl_bound}}}
\examples{
x <- cbind(intercept = 1, weight = mtcars$wt - 3)
fit <- gkl_fit(x, mtcars$am, binomial(), prior_normal(0, 5))
cbind(mean = fit$mean, sd = fit$sd)
fit$log_evidence

# The Bayesian lasso, with the noise integrated out
x <- scale(mtcars[-1])
gkl_fit(x, mtcars$mpg - mean(mtcars$mpg), gaussian(), prior_laplace(0, 0.5))$mean
}
