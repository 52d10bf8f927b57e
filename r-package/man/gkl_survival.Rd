\name{gkl_survival}
\alias{gkl_survival}
\alias{plot.gkl_survival}
\title{Censored Responses, Survival Curves and Quantiles of Time}
\description{
The probability that a new response exceeds each of some times, or the times by which given shares
have occurred, with credible intervals. It works for any continuous family, censored or not.
}
\usage{
gkl_survival(fit, newdata = NULL, times = NULL, p = NULL, level = 0.95, offset = NULL,
  weights = NULL, re.form = NULL, allow.new.levels = FALSE)

\method{plot}{gkl_survival}(x, ...)
}
\arguments{
  \item{fit}{A fit from \code{\link{gkl_glm}} or \code{\link{gkl_fit}}.}
  \item{newdata, offset, weights, re.form, allow.new.levels}{The rows, as in
    \code{\link{predict.gkl_fit}}. By default they are the fit's own.}
  \item{times}{Where to find the survival probability. By default, 101 equal steps up to the largest
    response.}
  \item{p}{In place of \code{times}: probabilities, whose quantiles are wanted. 0.5 gives the median time.}
  \item{level}{The probability inside each interval.}
  \item{x}{A result of \code{gkl_survival}.}
  \item{...}{Graphical settings for the axes.}
}
\section{Censored responses}{
A \code{survival::Surv} response may be right, left or interval censored, or have delayed entry, as in
\code{Surv(entry, time, event)}. Every continuous family takes one; with \code{gaussian()} the model is a
tobit. For delayed entry together with left or interval censoring, give \code{\link{gkl_fit}} a list of
\code{lower}, \code{upper} and \code{entry}, with \code{-Inf} or \code{Inf} for an open end.

Simulated responses and prediction intervals are of the time itself, uncensored. Deviance residuals are
those of \code{survreg}. Response residuals treat a censoring time as if it were observed.
}
\details{
The survival probability is a posterior mean, so it is also the predictive probability for a new case. A
quantile is a posterior median. Both intervals hold the uncertainty of the coefficients and of the scale.

\code{predict(fit, newdata, type = "survival", times = )} and \code{predict(fit, newdata, type =
"quantile", p = )} give the same numbers as a matrix, with a column for each time or probability, or as a
vector if there is one. An \code{interval} adds a last dimension of \code{fit}, \code{lwr} and \code{upr}.

\code{plot(fit, "survival", newdata = )} draws the curves of those rows. Without \code{newdata} it draws
the fitted curve of the whole sample, beside the Kaplan-Meier estimate if all censoring is on the right.
}
\value{A data frame of class \code{"gkl_survival"}, with a line for each row and time: \code{row},
  \code{time}, \code{survival}, \code{lower} and \code{upper}. With \code{p} its columns are \code{row},
  \code{p}, \code{time}, \code{lower} and \code{upper}.}
\seealso{\code{\link{family_weibull}}}
\examples{
if (requireNamespace("survival", quietly = TRUE)) {
  fit <- gkl_glm(survival::Surv(time, status) ~ age + sex, family_weibull(), survival::lung)
  patients <- data.frame(age = 60, sex = 1:2, row.names = c("man", "woman"))
  print(gkl_survival(fit, patients, p = 0.5))
  plot(gkl_survival(fit, patients))
  plot(fit, "survival")
}
}
