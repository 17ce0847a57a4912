\name{bf_python}
\alias{bf_python}
\alias{bf_available}
\title{Reach the Python Library}
\description{
  \code{bf_available} tells whether R can load the Python library. \code{bf_python} gives the
  library itself, or the Python object behind a result, for whatever this package does not cover.
}
\usage{
bf_available()

bf_python(x)
}
\arguments{
  \item{x}{Data or a result from this package. Leave it out to get the library.}
}
\details{
  This package never installs anything. In a terminal, make a virtual environment with
  \verb{python3 -m venv ~/blockfit-env}, and give a checkout of blockfit, or its git URL, to
  \verb{~/blockfit-env/bin/pip install}. Then begin each R session with
  \code{reticulate::use_virtualenv("~/blockfit-env")}, or set \env{RETICULATE_PYTHON} in your
  \file{.Renviron}.
}
\value{
  \code{bf_available} gives \code{TRUE} or \code{FALSE}, and \code{bf_python} a reticulate object.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  bf_python(fit)$details()
  bf_python()$analysis$judge(bf_python(fit), shuffles = 0, seed = 1)
})
}
