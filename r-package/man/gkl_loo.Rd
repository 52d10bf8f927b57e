\name{gkl_loo}
\alias{gkl_loo}
\alias{gkl_loo.default}
\alias{gkl_loo.gkl_fit}
\alias{print.gkl_loo}
\alias{gkl_compare}
\alias{print.gkl_compare}
\title{Leave-one-out prediction, and comparing fits}
\description{
  \code{gkl_loo} finds how well each row is predicted from the others, with no refit: it divides the
  row's site out of the posterior. \code{gkl_compare} sets that beside the evidence for several
  fits, since Bayes factors lean on the priors.
}
\usage{
gkl_loo(fit, ...)
\method{gkl_loo}{gkl_fit}(fit, group = NULL, ...)
gkl_compare(..., group = NULL)
}
\arguments{
  \item{fit}{From \code{\link{gkl_glm}}, \code{\link{gkl_fit}}, \code{\link{gkl_latent}} or
    \code{\link{gkl_gp}}, with a full covariance.}
  \item{group}{The name of a group, as in the formula. Each of its levels is then left out whole, which
    shows how well a new level is predicted.}
  \item{...}{For \code{gkl_compare}, two or more fits, or one list of them. Names label the rows.}
}
\details{
  A row of frequency 3 loses one of its three copies. An unknown spread is reweighted for each row. The
  result is exact for a Gaussian family. For the others it is close unless the row moves its own
  linear predictor by more than one sd, and such rows are named.

  A level is left out with its own effects, and those of any group nested in it. They are integrated
  over their prior: exactly for a Gaussian family, and otherwise on a fixed set of points. To compare
  fits in this way, all must have that group.

  Fits with different rows, responses, weights, methods or covariance forms are refused, and so is a
  fit with a flat prior. Structured covariances are compared by evidence alone.
}
\value{
  \code{gkl_loo} gives a list:
  \item{elpd, se}{The sum of the log predictive densities, and its standard error.}
  \item{p_loo}{The effective number of parameters.}
  \item{pointwise, weights}{The log predictive density of one copy of each row, and its copies.}
  \item{mean, sd}{Of each row's linear predictor, given the other rows.}
  \item{leverage}{The share of that predictor's posterior precision that the row supplies.}
  \item{unreliable}{The positions of the rows that call for a refit.}
  With a \code{group}, these have an entry for each of its \code{levels}, there is no \code{mean} or
  \code{sd}, and \code{leverage} and \code{p_loo} count only the coefficients that levels share.

  \code{gkl_compare} gives a data frame with a row for each fit: \code{log_evidence};
  \code{bayes_factor} against the best; \code{probability} at equal prior odds; \code{elpd} and
  \code{p_loo}; and \code{elpd_diff} from the best, with its standard error \code{se_diff}.
}
\examples{
counts <- gkl_glm(breaks ~ wool + tension, poisson, warpbreaks)
overdispersed <- update(counts, family = family_negbin())
gkl_loo(overdispersed)
gkl_compare(counts, overdispersed)
gkl_loo(gkl_glm(weight ~ Time + (Time | Chick), data = ChickWeight), group = "Chick")
}
