\name{expected_loglik}
\alias{expected_loglik}
\title{A Log-Likelihood Averaged over a Normal Linear Predictor}
\description{
The mean of \eqn{\log p(y \mid \eta)}{log p(y | eta)} when \eqn{\eta}{eta} is normal, with every
normalising constant, and its derivatives. This is one row's term in the bound that
\code{method = "kl"} maximises.
}
\usage{expected_loglik(y, mean, sd, family, aux = NULL)}
\arguments{
  \item{y}{Responses. For the binomial, also a logical, a factor or
    \code{cbind(successes, failures)}.}
  \item{mean, sd}{The mean and standard deviation of the linear predictor. \code{sd} may be 0.}
  \item{family}{Any of those in \code{\link{family_negbin}}.}
  \item{aux}{The family's noise sd, size, shape or scale: one number, required if it has one.}
}
\details{
Each of \code{y}, \code{mean} and \code{sd} has length 1 or their common length. A missing or
infinite value, or a response outside the family's support, is an error that names the row.

The Gaussian, Poisson, gamma and Laplace families have closed forms. The other built-in families are
integrated to about 1e-9 for any \code{sd}, and a custom family to 1e-6 or better.
}
\value{A data frame with the columns \code{value}, \code{d_mean} and \code{d_sd}.}
\examples{
expected_loglik(y = 1, mean = 0.5, sd = c(0, 1, 10), family = binomial())
expected_loglik(y = c(0, 3, 40), mean = 1, sd = 0.2, family = family_negbin(), aux = 2)
}
