\name{error_rates}
\alias{error_rates}
\alias{error_rates_grad}
\alias{threshold_points}
\title{Error Rates Under a Wrong Likelihood}
\description{
A point is positive where the likelihood's density exceeds a threshold. \code{error_rates} compares
the points that the assumed likelihood calls positive with those that the true one does.

\strong{By default the rates are shares of the recovered data}, which follow the assumed likelihood:

\code{error_rates(0, 0.5, shift = 0.3)}

\strong{For the error of a deployed classifier, give the population} that it will meet:

\code{error_rates(0, 0.5, shift = 0.3, population_mean = 0, population_sd = 1)}
}
\usage{
error_rates(lik_mean, lik_sd, shift, threshold = 0.5, assumed_sd = NULL,
            population_mean = NULL, population_sd = NULL)

error_rates_grad(lik_mean, lik_sd, shift, threshold = 0.5, assumed_sd = NULL,
                 population_mean = NULL, population_sd = NULL, wrt = "shift")

threshold_points(lik_mean, lik_sd, threshold = 0.5)
}
\arguments{
\item{lik_mean, lik_sd}{The true likelihood.}
\item{shift}{The assumed likelihood's mean less the true one's.}
\item{threshold}{A height of the density, not a probability, so features should be standardised.}
\item{assumed_sd}{The assumed likelihood's standard deviation. \code{NULL} follows \code{lik_sd}.}
\item{population_mean, population_sd}{The normal distribution that the points follow. \code{NULL}
follows the assumed likelihood.}
\item{wrt}{The name of the one numeric argument to differentiate for.}
}
\details{
A normal density equals \eqn{t} at \eqn{m \pm s \sqrt{-2 \log(t s \sqrt{2 \pi})}}{m -+ s sqrt(-2
log(t s sqrt(2 pi)))}. If \eqn{s} exceeds \eqn{0.3989 / t} it never gets that high. The points are
then \code{NaN}, the positive region is empty, and there is one warning of class
\code{gausskl_warning_threshold}.

An argument left \code{NULL} follows in derivatives too. At a kink, such as \code{shift = 0}, the
derivative is the one from the right.

See \link{closed_forms} for lengths, missing values, invalid elements and accuracy.
}
\value{
Data frames. \code{threshold_points} gives the positive region's ends, \code{left} and \code{right}.
\code{error_rates} gives four shares of the population, which add up to 1:
\item{fp}{positive under the assumed likelihood only;}
\item{fn}{positive under the true likelihood only;}
\item{tp}{positive under both;}
\item{tn}{positive under neither.}
\code{error_rates_grad} gives the derivatives of \code{fp} and \code{fn}.
}
\seealso{\code{\link{kl_posterior}}}
\examples{
# Shares of the recovered data, then of a standard normal population
error_rates(lik_mean = 0, lik_sd = 0.5, shift = c(0, 0.3, 2))
error_rates(0, 0.5, c(0, 0.3, 2), population_mean = 0, population_sd = 1)

threshold_points(0, 0.5)
error_rates_grad(0, 0.5, 0.3)
}
