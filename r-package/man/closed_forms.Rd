\name{closed_forms}
\alias{closed_forms}
\title{Rules Shared by the Element-Wise Closed Forms}
\description{
These rules hold for \code{\link{posterior_moments}} and its relatives, \code{\link{kl_normal}},
\code{\link{kl_prior}}, \code{\link{kl_posterior}}, \code{\link{threshold_points}},
\code{\link{error_rates}}, their \code{_grad} functions and \code{\link{normal_cdf_grad}}.
Spreads are standard deviations, never variances. Divergences are in nats.
}
\section{Shapes}{
Each numeric argument has length 1 or the common length; anything else is an error. Empty input
gives empty output. The result keeps the \code{dim}, \code{dimnames} and \code{names} of the first
argument of full length that has them. Several results come as a data frame, whose row names are
those names made unique, or as a list of arrays if the input has a \code{dim}.
}
\section{Missing and invalid elements}{
\code{NA} gives \code{NA}. An invalid element gives \code{NaN}, with one warning of class
\code{gausskl_warning_domain} that names the argument. Means must be finite, standard deviations
finite and positive (at least \code{.Machine$double.xmin}), and \code{lower} below \code{upper}.
Only \code{prior_sd} may be \code{Inf}. \code{TRUE} or \code{FALSE} as a bound is an error, because
\code{lower = FALSE} is how many people write \code{lower.tail = FALSE}.
}
\section{Accuracy}{
Results keep their relative accuracy in far tails, on narrow ranges, for nearly equal distributions
and nearly flat priors, and at scales from 1e-170 to 1e170. A divergence is never negative. A
derivative whose terms overflow is infinite or, with a warning of class
\code{gausskl_warning_overflow}, \code{NaN}. Large inputs use
\code{\link{gkl_threads}} threads, and give the same bits on any count.
}
\examples{
kl_normal(c(near = 0.1, far = 3), 1, 0, 1)
posterior_moments(0, matrix(1:4, 2), 1, 0.5)$sd
kl_normal(0, 1 + 2^-30, 0, 1)
}
