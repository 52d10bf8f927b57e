\name{plot_posterior}
\alias{plot_posterior}
\alias{plot_kl}
\alias{plot_errors}
\title{The Closed Forms as Pictures}
\description{
\code{plot_posterior} draws the prior, the likelihood, and the two posteriors that
\code{\link{kl_posterior}} compares: the true one, and the one assumed under a flat prior.

\code{plot_kl} draws a divergence above its slope, and marks the given values.

\code{plot_errors} draws the true and the assumed likelihood with the threshold, and shades the four
areas of \code{\link{error_rates}}. They lie under the assumed likelihood, which the recovered data
follow. For the errors of a deployed classifier, give the population.
}
\usage{
plot_posterior(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
               assumed_sd = NULL, lower = -Inf, upper = Inf, ...)

plot_kl(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
        assumed_sd = NULL, lower = NULL, upper = NULL, against = "prior_sd",
        of = "posterior", range = NULL, ...)

plot_errors(lik_mean = 1, lik_sd = 0.5, shift = 0.3, threshold = 0.5,
            assumed_sd = NULL, population_mean = NULL, population_sd = NULL, ...)
}
\arguments{
\item{prior_mean, prior_sd, lik_mean, lik_sd, shift, assumed_sd}{One number each, as in
\code{kl_posterior}.}
\item{lower, upper}{The range. \code{NULL} means the default of the divergence that is drawn.}
\item{against}{What varies: \code{"prior_sd"} or \code{"shift"}.}
\item{of}{\code{"posterior"} for \code{kl_posterior}, or \code{"prior"} for \code{\link{kl_prior}}.}
\item{range}{The least and the greatest value of what varies.}
\item{threshold, population_mean, population_sd}{One number each, as in \code{error_rates}.}
\item{...}{Passed to \code{\link[graphics]{plot.default}}: \code{main}, \code{xlab}, \code{xlim} and
so on.}
}
\value{
Invisibly, a data frame of the points \code{x} and a column for each curve.
}
\examples{
plot_posterior(0, 1, 1, 0.5, shift = 0.3, lower = -3, upper = 3)
plot_kl(0, 1, 1, 0.5, against = "shift")
plot_errors(0, 0.5, 0.3, population_mean = 0, population_sd = 1)
}
