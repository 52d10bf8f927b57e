\name{plot.gkl_fit}
\alias{plot.gkl_fit}
\title{Plots of a fit}
\description{Coefficients, priors, predictions, residuals, group effects, smooths and signals.}
\usage{
\method{plot}{gkl_fit}(x, type = "coefficients", which = NULL, level = 0.95, ...)
}
\arguments{
  \item{x}{A fit from \code{\link{gkl_glm}}, \code{\link{gkl_fit}} or \code{\link{gkl_latent}}.}
  \item{type}{One of the plots below.}
  \item{which}{What to draw, by name or number. A plot of one panel takes its place in your own
    \code{par(mfrow)}.}
  \item{level}{The probability of the intervals.}
  \item{...}{The plot's own options, and settings for \code{\link{plot.default}}.}
}
\section{The plots}{
  \describe{
    \item{\code{"coefficients"}}{Means with intervals, by default of the first 40 slopes.
      \code{per_sd = TRUE} multiplies each by the sd of its column, so that they compare.
      \code{exponentiate = TRUE} draws odds or rate ratios on a logarithmic axis.}
    \item{\code{"prior"}}{Priors against posteriors, by default of the first 9 coefficients.}
    \item{\code{"prediction"}}{The mean response with its band, along the variable or column
      \code{which}. \code{by} names a second variable or a group, and gives a curve for each level;
      a continuous one is drawn at its 10\%, 50\% and 90\% points.}
    \item{\code{"residuals"}}{Quantile residuals against the linear predictor, with their means in
      bins and 95\% intervals for those (\code{which = "fitted"}); and against normal quantiles,
      with a pointwise 95\% band (\code{"quantiles"}). Each copy of a row has a point.}
    \item{\code{"effects"}}{The effects of each group term in order, with intervals.}
    \item{\code{"smooths"}}{Each smooth's part of the linear predictor, with a pointwise band.}
    \item{\code{"signal"}}{The coefficients as one curve with its band, as for a latent series. Sites
      that observe single coefficients are drawn as points.}
    \item{\code{"survival"}}{See \code{\link{gkl_survival}}.}
  }
}
\section{What a prediction holds fixed}{
  Other variables are at their means or commonest levels, an offset at its mean, and group effects
  at 0. A line above the plot says so.

  The data are adjusted to those values, so that the band describes them: shifted by the change in
  the linear predictor, or scaled by it under a log link. Shares and binary responses cannot be
  adjusted, so if they would need it, only a rug is drawn. Scaled counts get no band for new data.
  Censored responses are crosses. A custom family without \code{linkinv} is drawn on the scale of
  the linear predictor, without its data.
}
\value{The numbers that were drawn, invisibly.}
\examples{
fit <- gkl_glm(mpg ~ log(wt) + hp + am, data = mtcars)
plot(fit, per_sd = TRUE)
plot(fit, "prior")
plot(fit, "prediction", "wt", by = "am")
plot(fit, "residuals")

chicks <- gkl_glm(log(weight) ~ s(Time, k = 8) + (1 | Chick), data = ChickWeight)
plot(chicks, "smooths")
plot(chicks, "effects")
}
