"""W-NOMINATE as users call it: which votes and voters count, and the result by label."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.inference.held_out import errors
from blockfit.analysis.results import counted, listed, records
from blockfit.analysis.views.ideal_points.estimation import check_size, estimate
from blockfit.analysis.views.ideal_points.likelihood import Space
from blockfit.analysis.views.ward import ward_clusters
from blockfit.core.checks import number, whole
from blockfit.core.network import Network, positions
from blockfit.core.result import Result
from blockfit.data import as_network
from blockfit.errors import InputError

MAX_DIMENSIONS = 10


@dataclass(frozen=True, eq=False, repr=False)
class IdealPoints(Result):
    """Voters and votes in W-NOMINATE's space, as `nominate` gives them.

    Attributes
    ----------
    rows : DataFrame
        Each voter's coordinates, inside the unit circle; NaN for a voter who was left out.
    midpoints, spreads : DataFrame
        Of each vote; the yea outcome lies at the midpoint less the spread.
    weights : Series
        Each dimension's weight in the utility function.
    beta : float
        The utility function's beta.
    fits : DataFrame
        With the first dimension, the first two, and so on: the share of the votes cast that is
        classified correctly, the APRE, and the geometric mean probability.
    lopsided, min_votes : number
        As they were given to `nominate`.
    """

    rows: pd.DataFrame
    midpoints: pd.DataFrame
    spreads: pd.DataFrame
    weights: pd.Series
    beta: float
    fits: pd.DataFrame
    lopsided: float
    min_votes: int

    def predict(self) -> pd.DataFrame:
        """Give the chance of a yea in every cell; NaN for rows and columns that were left out."""
        tables = (table.to_numpy().T for table in (self.rows, self.midpoints, self.spreads))
        points, midpoints, spreads = tables
        space = Space(points, midpoints, spreads, self.weights.to_numpy(), self.beta)
        return pd.DataFrame(space.chances(), self.rows.index, self.midpoints.index)

    def clusters(self, k: int) -> pd.Series:
        """Group the voters by Ward's method.

        Parameters
        ----------
        k : int
            The number of clusters.

        Returns
        -------
        Series
            Clusters by label. Voters without a point follow as one more cluster.
        """
        return ward_clusters(self.rows * self.weights, k)

    def parts(self) -> Iterable[str | pd.DataFrame]:
        voters, votes = (table.isna().any(axis=1) for table in (self.rows, self.midpoints))
        yield (
            f"W-NOMINATE of {counted((~voters).sum(), 'voter')} on "
            f"{counted((~votes).sum(), 'vote')}, with beta {self.beta:.3g}."
        )
        if votes.any():
            yield (
                f"Left out: {counted(votes.sum(), 'vote')} with no minority, or one of less than "
                f"{100 * self.lopsided:g}%."
            )
        if voters.any():
            yield (
                f"Left out, with fewer than {counted(self.min_votes, 'vote')}: "
                f"{listed(self.rows.index[voters])}."
            )
        yield self.fits.assign(weight=self.weights.to_numpy()).round(3).reset_index()

    def fields(self) -> dict[str, Any]:
        tables = {name: getattr(self, name) for name in ("rows", "midpoints", "spreads")}
        record: dict[str, Any] = {
            name: records(table.rename_axis("label")) for name, table in tables.items()
        }
        record |= {"weights": self.weights.tolist(), "fits": records(self.fits)}
        return record | {name: getattr(self, name) for name in ("beta", "lopsided", "min_votes")}


def nominate(
    data: Any,
    dimensions: int = 2,
    *,
    polarity: Any = None,
    lopsided: float = 0.025,
    min_votes: int = 20,
) -> IdealPoints:
    """Estimate ideal points by Poole and Rosenthal's W-NOMINATE.

    Parameters
    ----------
    data : Network, path, DataFrame or array
        Voters by votes. A positive tie is a yea and a negative one a nay; 0 and missing cells are
        passed over. In data of 0 and 1 alone, 0 is a nay.
    dimensions : int, default 2
        From 1 to 10.
    polarity : label or list, optional
        A row's label, or one for each dimension, to lie on the positive side of the average voter.
        By default it is the first row.
    lopsided : float, default 0.025
        Leave out votes whose minority is a smaller share than this.
    min_votes : int, default 20
        Leave out voters who cast fewer of the remaining votes.

    Returns
    -------
    IdealPoints
        The coordinates of voters and votes, and how well they fit.
    """
    network = as_network(data)
    dimensions = whole(dimensions, "dimensions", 1, MAX_DIMENSIONS)
    lopsided, min_votes = number(lopsided, "lopsided", 0, 0.5), whole(min_votes, "min_votes", 1)
    votes = _votes(network)
    yeas, nays = (votes > 0).sum(axis=0), (votes < 0).sum(axis=0)
    minority = np.minimum(yeas, nays)
    divided = (minority > 0) & (minority / np.maximum(yeas + nays, 1) >= lopsided)
    active = np.count_nonzero(votes[:, divided], axis=1) >= min_votes
    if active.sum() <= max(dimensions, 2):
        raise InputError(
            f"W-NOMINATE needs at least {max(dimensions, 2) + 1} voters who each cast "
            f"{min_votes} or more divided votes. These data have "
            f"{counted(active.sum(), 'such voter')} and {counted(divided.sum(), 'divided vote')}."
        )
    votes = votes[active][:, divided]
    anchors = _anchors(network, active, polarity, dimensions)
    spaces = list(estimate(votes, dimensions))
    space, names = spaces[-1], pd.Index([f"dimension {at + 1}" for at in range(dimensions)])
    below = space.points[np.arange(dimensions), anchors] < space.points.mean(axis=1)

    def table(lines: np.ndarray, labels: pd.Index, kept: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(np.where(below, -lines.T, lines.T), labels[kept], names).reindex(labels)

    return IdealPoints(
        rows=table(space.points, network.row_labels, active),
        midpoints=table(space.midpoints, network.column_labels, divided),
        spreads=table(space.spreads, network.column_labels, divided),
        weights=pd.Series(space.weights, names, name="weight"),
        beta=space.beta,
        fits=pd.DataFrame(
            [_fit(each, votes) for each in spaces],
            pd.RangeIndex(1, dimensions + 1, name="dimensions"),
        ),
        lopsided=lopsided,
        min_votes=min_votes,
    )


def _votes(network: Network) -> np.ndarray:
    check_size(*network.shape)
    cells = network.dense()
    if not network.signed and not np.isin(np.nan_to_num(cells), (0, 1)).all():
        raise InputError(
            f"W-NOMINATE needs yeas and nays, but the data hold values up to {network.highest:g} "
            "and none is negative. If they are vote codes, code them first with `blockfit votes`."
        )
    return (cells > 0).astype(np.int8) - (cells < 0 if network.signed else cells == 0)


def _anchors(network: Network, active: np.ndarray, polarity: Any, dimensions: int) -> np.ndarray:
    """For each dimension, the place among the active voters of the one that sets its sign."""
    if polarity is None:
        return np.zeros(dimensions, np.intp)
    labels = list(polarity) if pd.api.types.is_list_like(polarity) else [polarity]
    if len(labels) not in (1, dimensions):
        raise InputError(
            f"The polarity takes one row, or one for each dimension, not {len(labels)}."
        )
    rows = positions(network.row_labels, labels, "row")
    if not active[rows].all():
        absent = listed(network.row_labels[rows[~active[rows]]])
        raise InputError(f"{absent} cast too few votes to be placed, so cannot set the polarity.")
    return np.resize(np.cumsum(active)[rows] - 1, dimensions)


def _fit(space: Space, votes: np.ndarray) -> dict[str, float]:
    chances, yea = space.chances()[votes != 0], votes[votes != 0] > 0
    wrong = errors(chances, yea).sum()
    minority = np.minimum((votes > 0).sum(axis=0), (votes < 0).sum(axis=0)).sum()
    return {
        "classified": 1 - wrong / len(yea),
        "APRE": 1 - wrong / minority if minority else np.nan,
        "GMP": np.exp(np.log(np.where(yea, chances, 1 - chances).clip(1e-300)).mean()),
    }
