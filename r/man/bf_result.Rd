\name{bf_result}
\alias{bf_result}
\alias{print.bf_result}
\alias{summary.bf_result}
\alias{print.bf_summary}
\alias{as.data.frame.bf_result}
\alias{plot.bf_result}
\alias{plot.bf_validation}
\title{Print, Summarise and Draw Results}
\description{
  Each result is a list of data frames and single values. \code{print} tells it in words,
  \code{summary} gives its main figures, \code{as.data.frame} gives its first table, and
  \code{plot} draws it.
}
\usage{
\method{print}{bf_result}(x, ...)

\method{summary}{bf_result}(object, ...)

\method{print}{bf_summary}(x, digits = 3, ...)

\method{as.data.frame}{bf_result}(x, row.names = NULL, optional = FALSE, ...)

\method{plot}{bf_result}(x, ..., file = NULL, dpi = 200)

\method{plot}{bf_validation}(x, xlab = "Share of hidden cells predicted wrongly",
  xlim = c(0, max(x$table$error)), pch = 19, ...)
}
\arguments{
  \item{x, object}{A result of this package.}
  \item{\dots}{For the plot of a fit, \code{kind} (\code{"array"}, \code{"image"} or
    \code{"graph"}), \code{title} and \code{data}. For that of a confidence, \code{mode}
    (\code{"rows"} or \code{"columns"}).}
  \item{digits}{The significant digits in tables.}
  \item{row.names, optional}{As in \code{\link{as.data.frame}}.}
  \item{file}{A \file{.pdf}, \file{.svg} or \file{.png} file to write in place of drawing. Use
    this for a journal, since the picture on an R device is made of pixels.}
  \item{dpi}{The pixels to an inch.}
  \item{xlab, xlim, pch}{As in \code{\link[graphics]{dotchart}}. A validation is drawn with R's
    own graphics, so save it with a device such as \code{pdf}.}
}
\value{
  \code{summary} gives a list, and \code{as.data.frame} a data frame. The others give \code{x},
  invisibly.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  summary(fit)
  plot(fit)
})
}
