\name{plot_posterior}
\alias{plot_posterior}
\alias{plot_kl}
\alias{plot_errors}
\title{The Closed Forms as Pictures}
\description{
\code{plot_posterior} draws the prior, the likelihood, and the two posteriors that
\code{\link{kl_posterior}} compares: the true one, and the one assumed under a flat prior.

\code{plot_kl} draws a divergence and its slope against any of its arguments, and marks the given
values.

\code{plot_errors} draws the true and the assumed likelihood, marks the shift and the threshold, and
shades the four areas of \code{\link{error_rates}}. They lie under the assumed likelihood, which the recovered data
follow. For the errors of a deployed classifier, give the population. With \code{against}, it draws
the two error rates as that argument varies.
}
\usage{
plot_posterior(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
               assumed_sd = NULL, lower = -Inf, upper = Inf, ...)

plot_kl(prior_mean = 0, prior_sd = 1, lik_mean = 1, lik_sd = 0.5, shift = 0,
        assumed_sd = NULL, lower = NULL, upper = NULL, against = "prior_sd",
        of = "posterior", range = NULL, ..., show = "both", published = FALSE)

plot_errors(lik_mean = 1, lik_sd = 0.5, shift = 0.3, threshold = 0.5,
            assumed_sd = NULL, population_mean = NULL, population_sd = NULL, ...,
            prior_mean = NULL, prior_sd = NULL, against = NULL, range = NULL,
            show = "both", published = FALSE)
}
\arguments{
\item{prior_mean, prior_sd, lik_mean, lik_sd, shift, assumed_sd}{One number each, as in
\code{kl_posterior}. In \code{plot_errors}, either part of the prior adds the true posterior, and marks
the gaps between the means: alpha from it to the true likelihood, beta (the shift) on to the assumed
one, and gamma, their sum.}
\item{lower, upper}{The range. \code{NULL} means the default of the divergence that is drawn.}
\item{against}{The name of the argument that varies. Defaults that follow it, as \code{assumed_sd}
follows \code{lik_sd}, move with it.}
\item{show}{\code{"both"} draws the value above its slope, on a page of its own. \code{"value"} or
\code{"slope"} draws one panel, which can be part of a larger figure, as can the other pictures.}
\item{published}{Add the published formula, dotted, wherever it differs from the right value?
\code{vignette("costs", "gausskl")} explains the differences.}
\item{of}{\code{"posterior"} for \code{kl_posterior}, or \code{"prior"} for \code{\link{kl_prior}}.}
\item{range}{The least and the greatest value of what varies.}
\item{threshold, population_mean, population_sd}{One number each, as in \code{error_rates}.}
\item{...}{Passed to \code{\link[graphics]{plot.default}}: \code{main}, \code{xlab}, \code{xlim} and
so on.}
}
\value{
Invisibly, a data frame of the points \code{x} and a column for each curve. The published ones are
\code{NA} where they agree with ours.
}
\examples{
plot_posterior(0, 1, 1, 0.5, shift = 0.3, lower = -3, upper = 3)
plot_kl(0, 1, 1, 0.5, against = "shift")
plot_errors(0, 0.5, 0.3, population_mean = 0, population_sd = 1)
plot_errors(0, 0.5, 0.3, against = "shift", published = TRUE)
}
