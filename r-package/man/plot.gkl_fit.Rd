\name{plot.gkl_fit}
\alias{plot.gkl_fit}
\title{Plots of a fit}
\description{Coefficients with intervals, priors against posteriors, or a band over the data.}
\usage{
\method{plot}{gkl_fit}(x, type = "coefficients", which = NULL, level = 0.95, ...)
}
\arguments{
  \item{x}{A fit from \code{\link{gkl_glm}}, \code{\link{gkl_fit}} or \code{\link{gkl_latent}}.}
  \item{type}{\code{"coefficients"}, \code{"prior"} or \code{"prediction"}.}
  \item{which}{The coefficients to draw, by name or number: by default the first 40 slopes, or the
    first 9 densities. For \code{"prediction"}, the one variable or column that varies.}
  \item{level}{The probability of the intervals.}
  \item{...}{Passed to \code{\link{plot.default}}. For \code{"coefficients"},
    \code{per_sd = TRUE} multiplies each by the sd of its column, so that they compare.}
}
\details{
  A band holds the other variables at their means or their commonest levels. With an offset it is
  drawn at the mean offset, and the data are moved there too, unless they are binomial. A custom
  family without \code{linkinv} has no response scale, so its band is for the linear predictor, and
  no data are drawn.
}
\value{The numbers that were drawn, invisibly.}
\examples{
fit <- gkl_glm(mpg ~ log(wt) + hp + am, data = mtcars)
plot(fit, per_sd = TRUE)
plot(fit, "prior")
plot(fit, "prediction", which = "wt")
}
