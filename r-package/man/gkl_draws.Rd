\name{gkl_draws}
\alias{gkl_draws}
\alias{gkl_draws.gkl_fit}
\alias{as.matrix.gkl_fit}
\alias{simulate.gkl_fit}
\title{Random draws from a posterior}
\description{
  Independent draws of the coefficients, or of what they imply for rows. They follow
  \code{\link{set.seed}}, and one seed gives the same coefficients to every \code{type}.
}
\usage{
gkl_draws(fit, ...)
\method{gkl_draws}{gkl_fit}(fit, n = 4000, type = NULL, newdata = NULL, offset = NULL,
          trials = NULL, y = NULL, weights = NULL, re.form = NULL,
          allow.new.levels = FALSE, effects = FALSE, prior = FALSE, ...)
\method{as.matrix}{gkl_fit}(x, ndraws = 4000, ..., effects = FALSE, prior = FALSE)
\method{simulate}{gkl_fit}(object, nsim = 1, seed = NULL, newdata = NULL, re.form = NULL,
         allow.new.levels = FALSE, ...)
}
\arguments{
  \item{fit, x, object}{A fit. For a Gaussian process see \code{\link{predict.gkl_gp}}.}
  \item{n, ndraws, nsim}{The number of draws.}
  \item{type}{\code{"coefficients"}; or, for each row, \code{"link"}, \code{"response"} (the
    default with \code{newdata}), \code{"observation"} (a simulated response) or \code{"log_lik"}
    (of one copy of the row). A custom family cannot simulate.}
  \item{newdata, offset, trials, weights}{As for \code{\link{predict.gkl_fit}}.}
  \item{y}{The responses of new rows, for \code{"log_lik"}. A fit from a formula finds them in
    \code{newdata}.}
  \item{re.form, allow.new.levels}{As for \code{\link{predict.gkl_fit}}. Each new level gets its own
    draw, which its rows share. In \code{simulate}, as in \pkg{lme4}, the terms that \code{re.form}
    leaves out are drawn anew and not set to zero, so \code{re.form = NA} repeats the study with new
    groups. That is \pkg{lme4}'s default; here the default keeps the fitted groups.}
  \item{effects}{Whether draws of the coefficients also hold the group effects, with names such as
    \code{r_Subject[308,Days]}.}
  \item{prior}{Whether to draw from the prior instead, for a prior predictive check.}
  \item{seed}{As for \code{\link{simulate}}.}
  \item{...}{Not used.}
}
\value{
  A matrix with a row for each draw. Draws of the coefficients have a further column for each row of
  \code{\link{gkl_hyper}}, such as \code{aux}, \code{df}, \code{sd_Subject__Days} and
  \code{cor_Subject__(Intercept)__Days}. \code{simulate} gives a data frame of responses in the form of the data, each
  column under a new draw of the coefficients.
}
\examples{
fit <- gkl_glm(am ~ wt, binomial, mtcars)
draws <- gkl_draws(fit)
# The weight at which either gearbox is as likely
quantile(-draws[, 1] / draws[, 2], c(0.05, 0.5, 0.95))
colSums(simulate(fit, 5))
}
