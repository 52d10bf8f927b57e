\name{gkl_glm}
\alias{gkl_glm}
\alias{gkl_glmer}
\title{Bayesian generalised linear models from a formula}
\description{
  Call it as you would \code{\link{glm}}, with group terms as in \pkg{lme4} and smooths as in
  \pkg{mgcv}. It returns an approximation to the posterior under weak default priors, and the
  evidence. An unknown noise sd, size, shape or scale is integrated out, and so are the sds and
  correlations of groups and the smoothness of curves. \code{gkl_glmer} is the same, with the order
  of arguments of \code{glmer}.
}
\usage{
gkl_glm(formula, family = gaussian(), data, weights, subset, na.action, offset,
        contrasts = NULL, prior = NULL, prior_intercept = NULL, aux = NULL,
        prior_spread = NULL, method = "auto", covariance = "full", width = NULL,
        control = list(), sparse = NULL, frequency, se, prior_group = NULL,
        prior_cor = NULL, ziformula = NULL, dispformula = NULL, prior_zi = NULL,
        prior_disp = NULL)
gkl_glmer(formula, data, family = gaussian(), ...)
}
\arguments{
  \item{formula}{As for \code{\link{glm}}, with any number of group terms and smooths: see
    below. A dot leaves out the variables that name groups or are smoothed.}
  \item{family}{A family object, function or name; see \code{\link{family_negbin}} for the list. A
    binomial response may be 0 or 1, logical, a factor, text with two values,
    \code{cbind(successes, failures)}, or
    proportions whose \code{weights} are the trials. An ordinal or multinomial response may be a
    factor, and a censored one is a \code{survival::Surv}.}
  \item{data, subset, na.action, offset, contrasts}{As for \code{\link{glm}}.}
  \item{weights, frequency, se}{As for \code{\link{gkl_fit}}, and looked up in \code{data}.}
  \item{prior}{For the slopes: one prior, such as \code{\link{prior_normal}}, or a list of priors
    named after coefficients or terms. Slopes that it does not name keep their defaults.}
  \item{prior_intercept}{For the intercept at the columns' means.}
  \item{aux, prior_spread, method, covariance, width}{As for \code{\link{gkl_fit}}.}
  \item{control}{A list of \code{tolerance} and \code{maxit}, as for \code{\link{gkl_fit}}, or the
    result of \code{\link{glm.control}}.}
  \item{sparse}{Whether to build a sparse design, which suits factors with many levels. By default
    it is sparse if it has 300 columns, nine tenths of them zero in a row.}
  \item{prior_group}{For the sds of group effects, cut to the positive half: one prior, or a list
    named by group. By default exponential, with mean unit for an intercept and unit / sd(column)
    for a slope. The list may name smooths too, whose default is a half-Student with 3 degrees of
    freedom and scale 5 unit.}
  \item{prior_cor}{For the correlations within a group term. By default \code{prior_lkj(2)}.}
  \item{ziformula}{With a count family, a one-sided formula for the log odds of an extra zero. Its
    coefficients are named \code{zi:term}. A dot stands for the population-level terms of
    \code{formula}. It takes no group terms or smooths, and an offset in it applies to it alone.}
  \item{dispformula}{Likewise for the log of the family's spread, with names \code{disp:term}.}
  \item{prior_zi, prior_disp}{For each coefficient of those formulas, the intercept at the columns'
    means.}
  \item{...}{Other arguments of \code{gkl_glm}, by name.}
}
\details{
  The default prior depends on the model, not on how it is written. With X the design and W the
  rows' shares of the total weight, the coefficients are normal with covariance
  (2.5 unit)^2 (X' W X)^-1, around those that come closest to the constant centre. So centring,
  scaling and contrasts change neither predictions nor evidence. Directions that the columns do not
  span, designs with more columns than half the observations, and sparse designs of over 2,000
  columns get independent priors instead: N(0, 2.5 unit / sd(column)) for a slope. Coefficients with
  a prior of their own are left out of X. The spread is exponential with mean unit.
  \tabular{lll}{
    \strong{Family} \tab \strong{centre} \tab \strong{unit} \cr
    gaussian, student, laplace \tab mean(y - offset) \tab sd(y - offset) \cr
    those with a log link \tab log(sum(y) / sum(exp(offset))) \tab 1 \cr
    the others \tab 0 \tab 1
  }
  Weights and trials count in all of these. A default that the data contradict gives way: if the
  posterior mean lies outside its central 99\%, it is widened until the mean lies on the edge of its
  central half, and \code{summary} says so. Priors that you give never change. Coefficients
  are reported for the columns as given.
}
\section{Group terms}{
  \tabular{ll}{
    \code{(1 | g)} \tab An intercept for each level of \code{g} \cr
    \code{(x | g)} \tab An intercept and a slope, correlated \cr
    \code{(x || g)} \tab The same, independent: \code{(1 | g) + (0 + x | g)} \cr
    \code{(1 | a:b)} \tab An intercept for each combination that occurs \cr
    \code{(1 | a/b)} \tab \code{b} nested in \code{a}: \code{(1 | a) + (1 | a:b)} \cr
    \code{(1 | a) + (1 | b)} \tab Crossed groups
  }
  A group may be a factor, text, numbers or dates. A slope may be any term, a factor included.
  Unlike in \pkg{lme4}, \code{||} makes the columns of a factor independent too. \code{coef},
  \code{vcov} and \code{confint} cover the population-level coefficients, \code{\link{gkl_hyper}}
  the sds and correlations, and \code{\link{gkl_effects}} the effects.

  Under the default \code{prior_group}, a slope's column whose mean is over five sds from 0 is
  measured from a round number near that mean, and is reported as, say, \code{year - 2010}.
}
\section{Smooths}{
  \code{s(x, k = 20, by = NULL)} is a cubic B-spline of \code{k} basis functions with a penalty on
  their second differences, whose scale is learned. A numeric \code{by} multiplies it. A factor
  \code{by} gives a smooth for each level, less the first if it is ordered; add the factor itself
  as a term too. If you have a function of your own called \code{s}, it is used instead.
}
\value{
  A \code{\link{gkl_fit}} of class \code{gkl_glm}, which also holds \code{coefficients},
  \code{terms}, \code{model}, \code{xlevels}, \code{contrasts} and \code{na.action}, as a
  \code{glm} does. \code{\link{update}} works on it. The fit keeps its own copy of the variables,
  constants and functions that the model uses, and nothing else of the data or the workspace.
}
\seealso{
  \code{\link{summary.gkl_fit}}, \code{\link{predict.gkl_fit}}, \code{\link{plot.gkl_fit}},
  \code{\link{gkl_draws}}, \code{\link{gkl_effects}}, \code{\link{gkl_compare}}, \link{gausskl-ecosystem}
}
\examples{
fit <- gkl_glm(case ~ spontaneous + induced, binomial, infert)
summary(fit)

# Overdispersed counts, with a firmer prior on one term
gkl_glm(breaks ~ wool + tension, family_negbin(), warpbreaks,
        prior = list(tension = prior_normal(0, 0.3)))

# A line for each chick, and a smooth
gkl_glmer(weight ~ Time + Diet + (Time | Chick), ChickWeight)
gkl_glm(Ozone ~ s(Temp) + Wind, data = airquality)
}
