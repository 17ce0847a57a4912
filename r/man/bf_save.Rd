\name{bf_save}
\alias{bf_save}
\alias{bf_load}
\title{Save and Load Results}
\description{
  \code{bf_save} writes a result as the JSON file that the Python library and the command use, or
  data in the format that the file's ending names. \code{bf_load} opens a saved fit, sweep or
  tracking. A saved result does not hold its data.
}
\usage{
bf_save(x, file)

bf_load(file, data = NULL)
}
\arguments{
  \item{x}{A result, or data from \code{\link{bf_read}}.}
  \item{file}{The path of the file.}
  \item{data}{The data that were fitted, if they did not come from a file or it has moved. The
    result is scored on them again, and refused if they do not bear it out.}
}
\details{
  \code{saveRDS} works too. Every result then keeps its tables and prints, even without Python.
  Data, fits, sweeps and trackings can be used as before: they carry data that came from R objects
  with them, and read data that came from a file again. A confidence or a profile must be computed
  again before it is drawn.
}
\value{
  \code{bf_save} gives \code{file}, invisibly, and \code{bf_load} the result.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  file <- bf_save(fit, tempfile(fileext = ".json"))
  bf_load(file)$rows
})
}
