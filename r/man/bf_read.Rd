\name{bf_read}
\alias{bf_read}
\alias{bf_votes}
\alias{as.matrix.bf_network}
\title{Read Votes or a Network}
\description{
  \code{bf_read} turns your data into a table of ties, in which 0 is no tie and \code{NA} is
  missing. \code{bf_votes} does so for records of votes, and can choose among the roll calls. The
  other functions take the same kinds of data directly, so you need these two only to give options
  or to see what was read.
}
\usage{
bf_read(data, ...)

bf_votes(data = "un", ...)

\method{as.matrix}{bf_network}(x, ...)
}
\arguments{
  \item{data}{A matrix, a sparse matrix, a wide or long data frame, an igraph graph, a
    \code{rollcall} object of pscl, the path of a file, or an example such as
    \code{"example:senate"}. For \code{bf_votes}, \code{"un"} downloads the votes of the UN
    General Assembly.}
  \item{\dots}{Options for reading, such as \code{codes}, \code{coding}, \code{attributes} or
    \code{value_column}. \code{bf_votes} also takes filters, such as \code{session}, \code{since},
    \code{until}, \code{issue}, \code{drop_absent} and \code{drop_unanimous}. \code{as.matrix}
    takes none.}
  \item{x}{The data as they were read.}
}
\details{
  A graph is two-mode if its vertices have a \code{type}, as igraph's bipartite graphs do, and its
  ties are the edges' \code{weight} or \code{sign}. A \code{rollcall} object is read by its own
  \code{codes}, and brings its \code{legis.data} and \code{vote.data}.
}
\value{
  A \code{bf_network}. Its data frames \code{rows} and \code{columns} hold the labels and whatever
  else is known of each unit, and \code{as.matrix} gives the ties.
}
\examples{
if (bf_available()) withAutoprint({
  ballots <- data.frame(
    voter = rep(c("Ada", "Bo", "Cy"), 2), item = rep(c("budget", "treaty"), each = 3),
    vote = factor(c("yes", "yes", "no", "no", NA, "yes"))
  )
  as.matrix(bf_votes(ballots))
})
}
