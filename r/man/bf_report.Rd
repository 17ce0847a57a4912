\name{bf_report}
\alias{bf_report}
\title{Write a Report}
\description{
  Writes a fit or a tracking as one web page, which needs no other file.
}
\usage{
bf_report(x, file, ..., data = NULL)
}
\arguments{
  \item{x}{A fit or a tracking.}
  \item{file}{Where to write the page; it should end in \file{.html}.}
  \item{\dots}{\code{title}, and for a fit \code{resamples}, \code{shuffles} and \code{seed}.}
  \item{data}{The data that were fitted. They are needed only if their file has moved, or if the
    result was loaded without them.}
}
\value{
  \code{file}, invisibly.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  bf_report(fit, tempfile(fileext = ".html"), title = "The Court")
})
}
