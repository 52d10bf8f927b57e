\name{family_ordinal}
\alias{family_ordinal}
\alias{family_multinomial}
\alias{ziformula}
\alias{dispformula}
\title{Ordinal, Multinomial, Zero-Inflated and Dispersion Models}
\description{
  Families for a response of categories, and the other models of \code{\link{gkl_glm}} in which each
  row has several linear predictors.
}
\usage{
family_ordinal(link = "logit")
family_multinomial()
}
\arguments{
  \item{link}{\code{"logit"}, \code{"probit"} or \code{"cloglog"}.}
}
\details{
  The categories are the levels of a factor. Numbers are put in numerical order, and text is sorted.
  Give the counts of a table in \code{weights}.

  \describe{
    \item{\code{family_ordinal}}{\eqn{P(y \le k) = F(\theta_k - x'\beta)}{P(y <= k) = F(theta_k - x'b)}.
      The thresholds come first among the coefficients. \code{prior_intercept} is the prior of each, at
      the columns' means, restricted to their order. A level with no rows keeps its threshold.}
    \item{\code{family_multinomial}}{Each level but the first has coefficients for its log odds
      against the first, named \code{level:term}. A given prior holds for each level's. Under the
      default, predictions do not depend on which level is first. A group term has correlated effects
      for those levels, and a smooth has a curve for each.}
    \item{\code{ziformula}}{A one-sided formula for the logit of an extra zero, in a family of counts.
      Its coefficients are named \code{zi:term}, and have the prior \code{prior_zi}.}
    \item{\code{dispformula}}{A one-sided formula for the log of the spread: an sd or scale, or one
      over the square root of a size, shape or precision. Its coefficients are named
      \code{disp:term}, and have the prior \code{prior_disp}.}
  }

  \code{method = "ep"}, structured covariances, \code{\link{gkl_check}} and
  \code{\link{gkl_sensitivity}} need one linear predictor, and refuse these models.
}
\section{Predictions}{
  \code{\link[=predict.gkl_fit]{predict}} gives the posterior mean of each \code{type}:
  \describe{
    \item{\code{"link"}}{The main linear predictor; for a multinomial model, a column for each level
      but the first.}
    \item{\code{"response"}}{A column of probabilities for each category, or the mean with its zeros.
      With an \code{interval}, the matrix gains a third dimension: \code{fit}, \code{lwr} and
      \code{upr}.}
    \item{\code{"class"}}{The most probable category.}
    \item{\code{"conditional"}, \code{"zero"}}{The mean without the extra zeros, and their
      probability.}
    \item{\code{"spread"}}{The spread that \code{dispformula} models.}
  }
  \code{\link{gkl_draws}} takes the same types but \code{"class"}, and gives probabilities as an array
  of draws by rows by categories. Residuals are Pearson's by default, with a column for each category.
}
\value{A family object, for \code{\link{gkl_glm}}.}
\seealso{\code{\link{family_negbin}} for the other families.}
\examples{
gears <- gkl_glm(gear ~ wt, family_ordinal(), mtcars)
predict(gears, data.frame(wt = c(2, 4)), type = "response")
plot(gears, "prediction")

species <- gkl_glm(Species ~ Sepal.Length, family_multinomial(), iris)
table(predict(species, type = "class"), iris$Species)

insects <- gkl_glm(count ~ spray, poisson(), InsectSprays, ziformula = ~1)
predict(insects, data.frame(spray = "C"), type = "zero", interval = "credible")

braking <- gkl_glm(dist ~ speed, data = cars, dispformula = ~speed)
plot(braking, "prediction")
}
