"""The vote similarity network of Magu and Mateos (2018)."""

import logging
import os
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.views.clustering import Clustering
from blockfit.analysis.views.communities import louvain
from blockfit.analysis.views.projections import square_table
from blockfit.core.checks import number, whole, within_limit
from blockfit.core.network import Network
from blockfit.data import as_network
from blockfit.data.coding import AlreadyCoded
from blockfit.errors import InputError

THRESHOLD = 0.55
CODING = "neutral"  # an abstention is 0 and an absence is missing


def vote_similarity(
    data: Any, drop_unanimous: bool = True, *, count_abstentions: bool = True, min_votes: int = 1
) -> pd.DataFrame:
    """Measure agreements minus disagreements, over the votes at which both rows were present.

    An abstention is neither agreement nor disagreement, but counts as presence.

    Parameters
    ----------
    data : Network, path, DataFrame or array
        Cells are 1 (yes), -1 (no), 0 (abstention) or missing.
    drop_unanimous : bool, default True
        Leave out the columns in which all present voted yes, or all voted no.
    count_abstentions : bool, default True
        If False, an abstention is taken for an absence.
    min_votes : int, default 1
        A pair with fewer votes in common gets NaN, as does one that was never present together.

    Returns
    -------
    DataFrame
        Rows by rows, from -1 to 1.
    """
    whole(min_votes, "min_votes", 1)
    network = _votes(data)
    coding = network.provenance.get("coding", "")
    if coding.startswith(("un", "paper", "zero")):
        logging.getLogger("blockfit").warning(
            "These votes are coded as %s, so abstentions or absences count as votes. For Magu and "
            "Mateos's similarity, code the vote records as %s.",
            coding,
            CODING,
        )
    within_limit(network.shape[0], "Vote similarity")
    cells = network.dense()
    votes = np.nan_to_num(cells)
    if (other := np.argwhere(votes != np.sign(votes))).size:
        row, column = other[0]
        raise InputError(
            f"Vote similarity needs 1 for yes, -1 for no and 0 for an abstention, but row "
            f"{str(network.row_labels[row])!r}, column {str(network.column_labels[column])!r} "
            f"holds {votes[row, column]:g}."
        )
    present = ~np.isnan(cells) if count_abstentions else votes != 0
    if drop_unanimous:
        divided = abs(votes.sum(axis=0)) < present.sum(axis=0)
        votes, present = votes[:, divided], present[:, divided]
    present = present.astype(float)
    mutual = present @ present.T
    mutual[mutual < min_votes] = np.nan
    return square_table(votes @ votes.T / mutual, network.row_labels)


def prune(table: pd.DataFrame, threshold: float = THRESHOLD) -> pd.DataFrame:
    """Keep only the strong ties of a square table.

    Parameters
    ----------
    table : DataFrame
        Similarities, or other ties among one set of units.
    threshold : float, default 0.55
        The least value that is kept.

    Returns
    -------
    DataFrame
        With 0 in place of loops, missing cells and ties below the threshold.
    """
    loops = table.index.to_numpy()[:, None] == table.columns.to_numpy()
    return table.where((table >= number(threshold, "threshold")) & ~loops, 0.0)


def vote_communities(
    data: Any, threshold: float = THRESHOLD, *, resolution: float = 1.0, seed: int = 1
) -> Clustering:
    """Find Louvain communities of the pruned vote similarity.

    Parameters
    ----------
    data : Network, path or DataFrame
        Votes, or a square table of similarities.
    threshold : float, default 0.55
        The least similarity that counts as a tie.
    resolution : float, default 1.0
        Higher values favour smaller communities.
    seed : int, default 1
        Seeds the random draws.

    Returns
    -------
    Clustering
        Units left without a tie form a residual cluster.
    """
    return louvain(similarity_of(data), threshold, resolution=resolution, seed=seed)


def similarity_of(data: Any) -> pd.DataFrame:
    """A square table of similarities as it is, or the vote similarity of votes."""
    network = _votes(data)
    if not network.same_units:
        return vote_similarity(network)
    table = network.aligned().to_frame()
    if not np.allclose(table, table.T, rtol=1e-9, atol=0, equal_nan=True):
        raise InputError(
            "Rows and columns have the same labels, but the table is not symmetric as "
            "similarities are. If it holds votes, read it as two-mode."
        )
    return table


def _votes(data: Any) -> Network:
    is_file = isinstance(data, str | os.PathLike)
    has_words = isinstance(data, pd.DataFrame) and data.to_numpy().dtype.kind not in "fiub"
    if is_file or has_words:
        with suppress(AlreadyCoded):
            return as_network(data, coding=CODING)
    return as_network(data)
