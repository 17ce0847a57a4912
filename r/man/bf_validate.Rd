\name{bf_validate}
\alias{bf_validate}
\title{Test for Blocs against a Continuum}
\description{
  Predicts hidden votes from the blockmodel, from the majority and from ideal points, and tests
  whether the row clusters are more than slices of a continuum.
}
\usage{
bf_validate(data, k, ..., seed = NULL)
}
\arguments{
  \item{data}{The data: anything that \code{\link{bf_read}} takes, or its result.}
  \item{k}{The numbers of row clusters and column clusters, such as \code{c(2, 3)}.}
  \item{\dots}{\code{folds}, \code{jobs}, or arguments of the model as in \code{\link{bf_fit}}.}
  \item{seed}{A whole number that makes the result repeat. If it is \code{NULL}, one is drawn and
    reported; \code{set.seed} has no effect.}
}
\value{
  A \code{bf_validation}, with the \code{verdict}, its \code{p_value}, and a \code{table} of each
  predictor's errors.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  bf_validate(votes, k = c(2, 2), folds = 5, seed = 1)
})
}
