\name{gkl_threads}
\alias{gkl_threads}
\title{Get or Set the Number of Threads}
\description{
Large inputs are shared among threads; small ones always run on one.
}
\usage{
gkl_threads(n = NULL)
}
\arguments{
\item{n}{The most threads to use, from 1 to 1024, or 0 for the default. \code{NULL} changes
nothing.}
}
\details{
The default is \env{OMP_NUM_THREADS} if that is set. Otherwise it is half the cores, and at least
two where there are two. The count never exceeds \env{OMP_THREAD_LIMIT}. It is 1 in a forked
process, as under \code{parallel::mclapply}, and in a build without OpenMP.

The closed forms give the same bits on any count, and fits agree to rounding.
}
\value{
The count before the call, invisibly if \code{n} is given.
}
\examples{
before <- gkl_threads(1)
gkl_threads()
gkl_threads(before)
}
