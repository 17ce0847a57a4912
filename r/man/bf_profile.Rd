\name{bf_profile}
\alias{bf_profile}
\title{Describe the Clusters}
\description{
  Finds what sets each cluster apart, and proposes a name for it.
}
\usage{
bf_profile(fit, ..., data = NULL)
}
\arguments{
  \item{fit}{The result of \code{\link{bf_fit}}.}
  \item{\dots}{\code{join} and \code{join_columns}, which are data frames of labels and
    attributes; \code{by}, the attributes to use; and \code{top}, how many members and items to
    list.}
  \item{data}{The data that were fitted. They are needed only if their file has moved, or if the
    result was loaded without them.}
}
\value{
  A \code{bf_profile}. \code{row_clusters} has the proposed names, \code{row_members} how far each
  member is from its cluster, and \code{row_divides} the items that divide neighbouring clusters.
  \code{row_make_up}, \code{row_measures} and \code{row_effects} relate the clusters to
  attributes. Two-mode data have the same tables for the columns.
}
\examples{
if (bf_available()) withAutoprint({
  votes <- bf_read("example:supreme-court")
  fit <- bf_fit(votes, k = c(2, 3), seed = 1)
  about <- bf_profile(fit)
  summary(about)
  head(about$row_divides)
})
}
