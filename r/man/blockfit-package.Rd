\name{blockfit-package}
\alias{blockfit-package}
\alias{blockfit}
\title{Find Blocs in Votes and Other Signed Networks}
\description{
  Read votes with \code{\link{bf_votes}}, choose the number of blocs with \code{\link{bf_sweep}},
  find them with \code{\link{bf_fit}}, and follow them through time with \code{\link{bf_track}}.
  \code{\link{bf_profile}} describes the blocs, and \code{\link{bf_confidence}} and
  \code{\link{bf_validate}} say how far to trust them.

  The work is done by the Python library blockfit, which you install first: see
  \code{\link{bf_python}}. Its manual describes the methods and every further argument. Where it
  names an option such as \verb{--drop-absent}, write \code{drop_absent = TRUE}. A mistake that
  the library finds is an error of class \code{bf_error}.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  fit$rows
})
}
