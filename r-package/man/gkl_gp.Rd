\name{gkl_gp}
\alias{gkl_gp}
\alias{gkl_gp.default}
\alias{gkl_gp.formula}
\title{Gaussian process regression and classification}
\description{
Fits \eqn{y \sim family(f(x) + offset)}{y ~ family(f(x) + offset)}, where \eqn{f} is a Gaussian
process with a constant mean. Hyperparameters left \code{NULL} are unknown, and by default they are
integrated out.
}
\usage{
gkl_gp(x, ...)

\method{gkl_gp}{default}(x, y, family = gaussian(), kernel = kernel_se(ard = TRUE),
       mean = NULL, weights = NULL, offset = NULL, aux = NULL, method = "auto",
       control = list(), ..., frequency = NULL, se = NULL)

\method{gkl_gp}{formula}(formula, data = NULL, family = gaussian(),
       kernel = kernel_se(ard = TRUE), ..., weights, subset, na.action, offset,
       frequency, se)
}
\arguments{
\item{x}{The inputs: a vector, a matrix or a numeric data frame, with at most 20,000 distinct rows.
  The default kernel gives each its own lengthscale, so their units do not matter.}
\item{y, family, weights, frequency, se, offset, control}{As in \code{\link{gkl_fit}}.}
\item{kernel}{See \code{\link{kernel_se}}.}
\item{mean}{The constant mean of \eqn{f}.}
\item{aux}{The noise sd, size, shape or scale.}
\item{method}{\code{"auto"} integrates the hyperparameters out. \code{"kl"}, \code{"ep"} and
  \code{"laplace"} set them to maximise the evidence.}
\item{formula, data, subset, na.action}{As in \code{\link{glm}}. The terms are the inputs of the
  kernel, and a factor gives an indicator for each of its levels.}
\item{...}{With a formula, the other arguments of the default method.}
}
\details{
Under \code{"auto"} the unknowns have weak priors on the scale of the data: normal for the mean,
log-normal for the kernel's, and exponential for the noise and for a binomial's kernel sd.
The posterior is a mixture over their
values, unless they are so well known that one value will do. Each value is fitted by expectation
propagation for the binomial family, exactly for the Gaussian, and otherwise by Gaussian KL.

The named methods take the learned values as known, so with few rows their intervals run narrow, and
their evidence favours kernels that have more unknowns.

The search starts from a scan over
lengthscales, periods and noise levels on the scale of the data. A value that reaches a bound, as the
noise does for exact data, is marked in the summary.

Time grows with the cube of the number of distinct rows, and memory with its square. Repeated rows
cost almost nothing.
}
\value{
A list of class \code{"gkl_gp"}, with the posterior \code{mean} and \code{sd} of \eqn{f} at each
row, \code{log_evidence}, \code{converged} and \code{iterations}. \code{kernel}, \code{prior_mean}
and \code{aux} hold the hyperparameters at their mode, and can be given to another call.
}
\seealso{\code{\link{predict.gkl_gp}}, \code{\link{gkl_hyper}}, \code{\link{gkl_loo}},
  \code{\link{gkl_compare}}}
\examples{
fit <- gkl_gp(dist ~ speed, cars)
fit
predict(fit, data.frame(speed = c(10, 30)), interval = "prediction")

flowers <- gkl_gp(Species == "versicolor" ~ Petal.Length + Sepal.Width, iris,
                  binomial("probit"))
plot(flowers)
}
