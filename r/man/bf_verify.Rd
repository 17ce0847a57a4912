\name{bf_verify}
\alias{bf_verify}
\title{Check the Certificate of a Lower Bound}
\description{
  Checks the evidence for a lower bound against the data, with code that shares nothing with the
  solvers.
}
\usage{
bf_verify(certificate, data)
}
\arguments{
  \item{certificate}{The file that \code{\link{bf_fit}} wrote.}
  \item{data}{The data: anything that \code{\link{bf_read}} takes, or its result.}
}
\value{
  A \code{bf_verdict}. If \code{valid} is \code{TRUE}, it has the \code{criterion} and the
  \code{lower_bound} that were shown to hold. Otherwise \code{reason} says what is wrong; that is
  not an error.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  file <- tempfile()
  fit <- bf_fit(votes, k = c(2, 3), certificate = file)
  bf_verify(file, votes)
})
}
