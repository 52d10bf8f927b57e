\name{gkl_hyper}
\alias{gkl_hyper}
\title{The Unknowns That Are Not Coefficients}
\description{
The posterior of each unknown that a fit integrated out, such as the sd of the noise.
}
\usage{
gkl_hyper(fit, level = 0.95, ...)
}
\arguments{
\item{fit}{A fit.}
\item{level}{The probability of the central credible interval.}
\item{\dots}{Not used.}
}
\details{
\code{mean} and \code{sd} are \code{NA} where they may not exist. That is always so for a size or a
shape, whose upper tail is very long, and it is so for a spread when a heavy-tailed prior meets very
few rows. The median and the interval always exist.
}
\value{
A data frame with a row for each unknown, and none if there is none.
\item{group, parameter, term}{What it is. For the family's own, \code{parameter} is the fit's
  \code{aux_name}, and the others are \code{""}. A group term has an \code{"sd"} for each of its effects
  and then a \code{"cor"} for each pair. A smooth's \code{"sd"} measures its roughness: it is that of
  the prior's curves about their straight part. The scale of a ridge or a lasso is under the \code{group} \code{"prior"}.}
\item{mean, sd, median}{Of its posterior.}
\item{lower, upper}{The ends of the interval.}
}
\seealso{\code{\link{priors}}, \code{\link{gkl_glm}}}
\examples{
gkl_hyper(gkl_glm(dist ~ speed, data = cars))
gkl_hyper(gkl_glm(weight ~ s(Time) + (Time | Chick), data = ChickWeight))
}
