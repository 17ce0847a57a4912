\name{bf_fit}
\alias{bf_fit}
\alias{bf_name}
\title{Find the Blocs}
\description{
  \code{bf_fit} seeks the partition that the fewest ties contradict, and puts a proof or a lower
  bound beside it. \code{bf_name} gives a copy in which the clusters have names.
}
\usage{
bf_fit(data, k = NULL, ..., seed = NULL, certificate = NULL)

bf_name(x, rows = NULL, columns = NULL)
}
\arguments{
  \item{data}{The data: anything that \code{\link{bf_read}} takes, or its result.}
  \item{k}{The numbers of row clusters and column clusters, such as \code{c(2, 3)}. One-mode data
    take one number. Leave it out if \code{image} settles it.}
  \item{\dots}{Arguments of the model, such as \code{image}, \code{blocks}, \code{alpha},
    \code{approach} and \code{row_constraints}, and of the run, such as \code{method},
    \code{effort}, \code{time_limit} and \code{jobs}.}
  \item{seed}{A whole number that makes the result repeat. If it is \code{NULL}, one is drawn and
    reported; \code{set.seed} has no effect.}
  \item{certificate}{A file for the evidence of the lower bound, which \code{\link{bf_verify}}
    checks.}
  \item{x}{A fit or a tracking.}
  \item{rows, columns}{Names in the order of the clusters, or by a member, as in \code{c(Scalia =
    "Right")}. A tracking takes only \code{rows}.}
}
\value{
  A \code{bf_fit}. The data frames \code{rows} and (for two-mode data) \code{columns} give each
  unit's \code{label} and \code{cluster}; \code{unsettled} marks those that an equally good
  partition places elsewhere. \code{blocks} gives each block's type, density and cost.

  \code{criterion} is the cost of the partition, and no partition costs less than
  \code{lower_bound}. \code{status} is \code{"optimal"} only if the two are equal.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  fit
  bf_name(fit, c(Scalia = "Right", Breyer = "Left"))$rows
})
}
