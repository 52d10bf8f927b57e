\name{predict.gkl_gp}
\alias{predict.gkl_gp}
\alias{fitted.gkl_gp}
\alias{residuals.gkl_gp}
\alias{gkl_draws.gkl_gp}
\alias{plot.gkl_gp}
\alias{coef.gkl_gp}
\alias{summary.gkl_gp}
\title{Use a fitted Gaussian process}
\description{
Predictions with intervals, joint draws, a plot over one or two inputs, and the hyperparameters.
}
\usage{
\method{predict}{gkl_gp}(object, newdata = NULL, type = NULL, se.fit = FALSE, interval = "none",
        level = 0.95, offset = NULL, trials = NULL, weights = NULL, ...)
\method{fitted}{gkl_gp}(object, ...)
\method{residuals}{gkl_gp}(object, type = "deviance", ...)
\method{gkl_draws}{gkl_gp}(fit, n = 4000, type = "link", newdata = NULL, offset = NULL,
          trials = NULL, weights = NULL, ...)
\method{plot}{gkl_gp}(x, which = NULL, level = 0.95, type = "prediction", ...)
\method{coef}{gkl_gp}(object, ...)
\method{summary}{gkl_gp}(object, ...)
}
\arguments{
\item{object, fit, x}{A result of \code{\link{gkl_gp}}.}
\item{newdata}{New inputs, in the form that the fit was given; by default its own. A row with a
  missing value gives \code{NA}.}
\item{type}{\code{"link"} for the function plus the offset (the default), \code{"response"} for the
  mean response, or \code{"observation"} for a new response. For residuals, \code{"deviance"},
  \code{"pearson"}, \code{"response"} or \code{"quantile"}. For \code{plot}, \code{"prediction"} or
  \code{"residuals"}, as in \code{\link{plot.gkl_fit}}.}
\item{se.fit}{Whether to give the posterior sds too.}
\item{interval}{\code{"none"}, \code{"credible"} for the mean, or \code{"prediction"} for a new
  response.}
\item{level}{The probability of an interval.}
\item{offset}{Of the new rows, if a formula does not supply it.}
\item{trials, weights}{Of new observations, as for \code{\link{predict.gkl_fit}}.}
\item{n}{The number of draws.}
\item{which}{The names or positions of one or two inputs; by default the first two. The others, and
  any offset, are held at their means, and the data are adjusted to match.}
\item{...}{For \code{plot}, graphical parameters.}
}
\details{
Over one input, the plot shows the mean response in its credible band. For the Gaussian, Student
and Laplace families a paler band bounds new responses. Over two inputs, the observations share the
colours of the surface.
}
\value{
\code{predict} gives the shapes of \code{\link{predict.lm}}. \code{gkl_draws} gives a matrix with a
row for each draw. \code{plot} invisibly gives the grid and its predictions, and \code{coef} the
hyperparameters.
}
\examples{
fit <- gkl_gp(waiting ~ eruptions, faithful, kernel = kernel_matern(2.5))
coef(fit)
grid <- data.frame(eruptions = seq(1.5, 5.2, by = 0.05))
plot(fit)
matlines(grid, t(gkl_draws(fit, 5, newdata = grid)), lty = 1, col = "darkorange")
}
