\name{predict.gkl_fit}
\alias{predict.gkl_fit}
\alias{fitted.gkl_fit}
\alias{residuals.gkl_fit}
\title{Predictions, fitted values and residuals}
\description{
  Predictions that average over the posterior, with credible or predictive intervals. They are
  computed by quadrature, so they need no random numbers.
}
\usage{
\method{predict}{gkl_fit}(object, newdata = NULL, type = NULL, se.fit = FALSE,
        interval = "none", level = 0.95, offset = NULL, trials = NULL,
        na.action = na.pass, weights = NULL, re.form = NULL,
        allow.new.levels = FALSE, times = NULL, p = NULL, ...)
\method{fitted}{gkl_fit}(object, re.form = NULL, ...)
\method{residuals}{gkl_fit}(object, type = "deviance", ...)
}
\arguments{
  \item{object}{A fit from \code{\link{gkl_glm}}, \code{\link{gkl_fit}} or
    \code{\link{gkl_latent}}.}
  \item{newdata}{A data frame for a fit from a formula, and otherwise a dense or sparse matrix. By
    default, the rows that were fitted. New rows of a latent model take the family of its first
    block of sites. Times and quantities are converted to the units that were fitted, and declared
    missing values are missing.}
  \item{type}{For \code{predict}: \code{"link"}, the linear predictor; \code{"response"}, its
    inverse link; or \code{"observation"}, a new response with its noise. The default is
    \code{"link"}, or \code{"response"} beside a prediction interval.
    An ordinal or multinomial fit gives a column of probabilities for each category as its
    \code{"response"}, and the likeliest category as \code{"class"}. With \code{ziformula} the
    response is the mean with its zeros, \code{"conditional"} the mean without them and
    \code{"zero"} their probability. With \code{dispformula}, \code{"spread"} is each row's spread.
    For \code{residuals}: \code{"deviance"}, \code{"pearson"} or \code{"response"}, defined as for
    \code{glm} but about the posterior mean; or \code{"quantile"}, randomised quantile residuals,
    which are standard normal under the model (see \link{gausskl-generics}). Fits with several linear
    predictors have no deviance residuals, and give Pearson's by default.}
  \item{se.fit}{Whether to give the posterior sd of that quantity too.}
  \item{interval}{\code{"credible"} (or \code{"confidence"}) bounds that quantity, and
    \code{"prediction"} a new response. A custom family has no prediction interval.}
  \item{level}{The probability of the central interval. One for counts holds at least this much.}
  \item{offset}{The whole offset of the new rows. A fit from a formula finds it in \code{newdata};
    any other fit with an offset requires it.}
  \item{trials}{Of new binomial observations. By default those that \code{newdata} gives in the way
    that the data did. If they are needed and cannot be found, that is an error.
    Beside \code{type = "response"}, bounds are shares of the trials.}
  \item{weights}{The precisions of new observations, or \code{1 / se^2} for a fit with \code{se}. A
    fit from a formula finds them in \code{newdata}; any other fit with precisions requires them for
    what depends on the noise. There, a row whose trials are missing, or whose precision is missing or 0,
    gives \code{NA}.}
  \item{na.action}{For missing values in \code{newdata}. By default they give \code{NA}.}
  \item{re.form}{The group terms to include: \code{NULL} for all, \code{NA} or \code{~ 0} for none,
    or a formula such as \code{~ (1 | school)}. The effects of the others are set to zero, and
    \code{newdata} need not have their variables. Smooths are always included.}
  \item{allow.new.levels}{Whether \code{newdata} may have groups that the fit has not seen. Their
    effects come from the population of groups, which widens the intervals. A row whose group is
    missing is then in a new group of its own; otherwise it gives \code{NA}.}
  \item{times, p}{For \code{type = "survival"}, the times at which to give the probability of
    surviving; for \code{"quantile"}, the probabilities of the quantiles of time. See
    \code{\link{gkl_survival}}.}
  \item{...}{Not used.}
}
\value{
  A vector of posterior means, or with an interval a matrix of \code{fit}, \code{lwr} and
  \code{upr}. With \code{se.fit}, a list of that and \code{se.fit}. \code{fitted} is the mean
  response at the rows that were fitted.
}
\seealso{\code{\link{gkl_draws}}}
\examples{
fit <- gkl_glm(breaks ~ tension, family_negbin(), warpbreaks)
new <- data.frame(tension = c("L", "H"))
predict(fit, new, type = "response", interval = "credible")
predict(fit, new, interval = "prediction")
}
