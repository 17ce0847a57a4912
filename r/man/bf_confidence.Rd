\name{bf_confidence}
\alias{bf_confidence}
\title{Measure How Firmly Each Unit Belongs}
\description{
  Refits resampled data, and counts how often each unit keeps its cluster. That is not the chance
  that the cluster is right: even an arbitrary cut through a continuum can be stable.
}
\usage{
bf_confidence(fit, ..., seed = NULL, data = NULL)
}
\arguments{
  \item{fit}{The result of \code{\link{bf_fit}}.}
  \item{\dots}{\code{resamples}, \code{jobs}, or \code{groups} and \code{row_groups} for units
    that are drawn together.}
  \item{seed}{A whole number that makes the result repeat. If it is \code{NULL}, one is drawn and
    reported; \code{set.seed} has no effect.}
  \item{data}{The data that were fitted. They are needed only if their file has moved, or if the
    result was loaded without them.}
}
\value{
  A \code{bf_confidence}. \code{rows} and \code{columns} give each unit's \code{stability} and the
  \code{next_cluster}, where it goes most often otherwise. \code{row_clusters} and
  \code{column_clusters} say which clusters are stable.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  bf_confidence(fit, seed = 1)$rows
})
}
