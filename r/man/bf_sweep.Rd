\name{bf_sweep}
\alias{bf_sweep}
\alias{bf_pick}
\title{Choose the Number of Clusters}
\description{
  \code{bf_sweep} fits every k in a range, and suggests the finest whose clusters are stable.
  \code{bf_pick} takes one fit out of a sweep.
}
\usage{
bf_sweep(data, k, ..., seed = NULL)

bf_pick(sweep, k = NULL)
}
\arguments{
  \item{data}{The data: anything that \code{\link{bf_read}} takes, or its result.}
  \item{k}{For \code{bf_sweep}, a range for each mode, such as \code{list(2:5, 2:7)}, or one range
    for one-mode data. For \code{bf_pick}, the k of one fit, or \code{NULL} for the suggested
    one.}
  \item{\dots}{\code{square}, \code{resamples}, \code{groups}, or further arguments of
    \code{\link{bf_fit}}.}
  \item{seed}{A whole number that makes the result repeat. If it is \code{NULL}, one is drawn and
    reported; \code{set.seed} has no effect.}
  \item{sweep}{The result of \code{bf_sweep}.}
}
\value{
  A \code{bf_sweep}, with a \code{table} of the fits, the \code{suggested} k and the \code{reason}
  for it. \code{bf_pick} gives a \code{bf_fit}.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  sweep <- bf_sweep(votes, k = list(2:3, 2:3), seed = 1)
  sweep$table
  bf_pick(sweep)$rows
})
}
