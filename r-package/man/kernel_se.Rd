\name{kernel_se}
\alias{kernel_se}
\alias{kernel_matern}
\alias{kernel_periodic}
\alias{kernel_linear}
\alias{kernel_sum}
\alias{kernel_product}
\title{Kernels of Gaussian processes}
\description{
Prior covariances for \code{\link{gkl_gp}}, which learns each hyperparameter left \code{NULL}.
Kernels combine by \code{+} and \code{*}.
}
\usage{
kernel_se(lengthscale = NULL, sd = NULL, ard = FALSE, columns = NULL)
kernel_matern(nu = 2.5, lengthscale = NULL, sd = NULL, ard = FALSE, columns = NULL)
kernel_periodic(period = NULL, lengthscale = NULL, sd = NULL, columns = NULL)
kernel_linear(sd = NULL, centre = NULL, ard = FALSE, columns = NULL)
kernel_sum(...)
kernel_product(...)
}
\arguments{
\item{lengthscale}{One number, or one for each input. The periodic kernel's is one number, without
  units.}
\item{sd}{The prior sd of the function. For the linear kernel, that of the slopes: one number, or
  one for each input.}
\item{ard}{Whether each input has its own lengthscale, or its own sd in the linear kernel.}
\item{columns}{The positions of the inputs that the kernel sees; all by default.}
\item{nu}{0.5, 1.5 or 2.5, for functions with no, one or two derivatives.}
\item{period}{The distance at which the function repeats.}
\item{centre}{Where the linear functions are 0. By default the inputs' means if the process's mean
  is learned, and the origin if that is fixed.}
\item{...}{Kernels.}
}
\details{
With \eqn{r} the distance between two rows in lengthscales, \code{kernel_se} is
\eqn{sd^2 \exp(-r^2 / 2)}{sd^2 exp(-r^2 / 2)}. For inputs \eqn{d} apart, \code{kernel_periodic} is
\eqn{sd^2 \exp(-2 \sin^2(\pi d / period) / lengthscale^2)}{sd^2 exp(-2 sin(pi d / period)^2 / lengthscale^2)},
and over several inputs the squared sines add.

A product has only one scale, so its first unknown sd is learned and the later ones are fixed.
}
\value{A list of class \code{"gkl_kernel"}.}
\examples{
kernel <- kernel_se() + kernel_periodic(period = 1) * kernel_se()
kernel
gkl_gp(c(time(UKgas)), c(log(UKgas)), kernel = kernel)
}
