\name{kl_normal}
\alias{kl_normal}
\alias{kl_normal_grad}
\title{The Divergence Between Two Normal Distributions}
\description{
The Kullback-Leibler divergence KL(first, second), and its derivatives.
}
\usage{
kl_normal(mean1, sd1, mean2, sd2, lower = -Inf, upper = Inf)

kl_normal_grad(mean1, sd1, mean2, sd2, lower = -Inf, upper = Inf, wrt = NULL)
}
\arguments{
\item{mean1, sd1}{The first distribution, under which the expectation is taken.}
\item{mean2, sd2}{The second distribution.}
\item{lower, upper}{The range to which both are cut and renormalised. Either may be infinite.}
\item{wrt}{The names of the arguments to differentiate for, or \code{NULL} for all.}
}
\details{
On the whole line the divergence is
\deqn{\log(s_2 / s_1) + (s_1^2 + (m_1 - m_2)^2) / (2 s_2^2) - 1/2.}{
log(s2 / s1) + (s1^2 + (m1 - m2)^2) / (2 s2^2) - 1/2.}

See \link{closed_forms} for lengths, missing values, invalid elements and accuracy.
}
\value{
The divergence in nats.
The \code{_grad} function gives a data frame with a column for each name in \code{wrt}, or the
derivative alone if there is one name.
}
\seealso{\code{\link{kl_prior}}, \code{\link{kl_posterior}}, \code{\link{kl_mvnormal}}}
\examples{
kl_normal(0, 1, mean2 = 0:2, sd2 = 2)
kl_normal(0, 1, 1, 2, lower = 0)
kl_normal_grad(0, 1, 1, 2)
kl_normal_grad(0, 1, 0:2, 2, wrt = "sd2")
}
