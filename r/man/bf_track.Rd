\name{bf_track}
\alias{bf_track}
\alias{bf_votes_behind}
\title{Find Who Changed Sides}
\description{
  \code{bf_track} fits all periods together, so that blocs keep their identity and a unit moves
  only if its votes clearly call for it. \code{bf_votes_behind} lists the votes behind a unit's
  moves.
}
\usage{
bf_track(data, k, ..., every = NULL, seed = NULL)

bf_votes_behind(tracking, unit, data = NULL)
}
\arguments{
  \item{data}{A list with the data of each period, in order of time, or one set of dated votes if
    you give \code{every}. \code{bf_votes_behind} needs them only if their files have moved, or if
    the tracking was loaded without them.}
  \item{k}{The numbers of row clusters and column clusters, such as \code{c(2, 3)}.}
  \item{\dots}{\code{switch_cost}, \code{renamed}, \code{effort}, \code{jobs}, or arguments of the
    model as in \code{\link{bf_fit}}.}
  \item{every}{The length of a period in years or sessions, such as \code{"5y"} or \code{"2s"}.}
  \item{seed}{A whole number that makes the result repeat. If it is \code{NULL}, one is drawn and
    reported; \code{set.seed} has no effect.}
  \item{tracking}{The result of \code{bf_track}.}
  \item{unit}{The label of a unit that moved.}
}
\value{
  A \code{bf_tracking}. \code{moves} has a row for each change of bloc, with its
  \code{confidence}. \code{rows} gives each unit's bloc in each period, and \code{NA} where it is
  absent. There are also the tables \code{blocs}, \code{periods}, \code{events} and
  \code{columns}. \code{bf_votes_behind} gives a data frame.
}
\examples{
if (bf_available()) withAutoprint({
  sides <- rep(c(1, -1), 10)
  before <- outer(c(Ada = 1, Bo = 1, Cy = 1, Di = -1, Ed = -1), sides)
  after <- outer(c(Ada = 1, Bo = 1, Cy = -1, Di = -1, Ed = -1), sides)
  tracking <- bf_track(list(before = before, after = after), k = c(2, 2), seed = 1)
  tracking$moves
  head(bf_votes_behind(tracking, "Cy"))
})
}
