"""One-mode networks made from a two-mode array G: G G' for its rows and G' G for its columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.fits import members_meant
from blockfit.core.checks import choice, within_limit
from blockfit.core.network import Matrix, Network, dense
from blockfit.data import as_network

MODES = ("rows", "columns")
PARTS = ("signed", "majority", "minority", "together", "positive", "negative")


def projection(
    data: Any,
    mode: str = "rows",
    part: str = "signed",
    *,
    rows: Iterable[Any] | None = None,
    columns: Iterable[Any] | None = None,
) -> pd.DataFrame:
    """Make a one-mode network from the rows, or the columns, of a two-mode array.

    A zero or missing cell adds nothing.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    mode : {"rows", "columns"}, default "rows"
        The units of the result.
    part : {"signed", "majority", "minority", "together", "positive", "negative"}, default "signed"
        "signed" is agreements minus disagreements. "majority" and "minority" count the times that
        both were on a column's larger or smaller side (a draw goes to the positive side), and
        "together" is their sum. "positive" and "negative" go by the sign alone.
    rows, columns : iterable, optional
        Use only these labels; see `chosen_clusters`. Majorities are those of the whole.

    Returns
    -------
    DataFrame
        A square table, which every function takes as one-mode data.
    """
    choice(mode, "mode", MODES)
    choice(part, "part", PARTS)
    network = as_network(data)
    if part in ("majority", "minority"):
        network = _majority_positive(network)
    if rows is not None or columns is not None:
        network = network.subset(rows, columns)
    labels = network.row_labels if mode == "rows" else network.column_labels
    within_limit(len(labels), "A projection")
    cells = np.nan_to_num(network.stored)
    sides = [cells] if part == "signed" else []
    if part in ("majority", "positive", "together"):
        sides.append(np.maximum(cells, 0))
    if part in ("minority", "negative", "together"):
        sides.append(np.minimum(cells, 0))
    arrays = [network.shaped(side) if mode == "rows" else network.shaped(side).T for side in sides]
    return square_table(sum(dense(array @ array.T) for array in arrays), labels)


def chosen_clusters(
    partition: Any, row_clusters: Any = None, column_clusters: Any = None
) -> dict[str, pd.Index]:
    """Give the `rows` and `columns` arguments of `projection` for some clusters.

    Parameters
    ----------
    partition : Fit or (Series, Series)
        A fit, or the rows' and the columns' clusters by label.
    row_clusters, column_clusters : int, str or list, optional
        Clusters, each by its number, its name, or the label of a member; by default all.

    Returns
    -------
    dict of Index
        The members' labels, under "rows" and "columns", for each mode that was chosen from.
    """
    return {
        MODES[mode]: members_meant(partition, mode, wanted)
        for mode, wanted in enumerate((row_clusters, column_clusters))
        if wanted is not None
    }


def square_table(cells: Matrix, labels: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(cells, labels.copy(), labels.rename(None), copy=False)


def _majority_positive(network: Network) -> Network:
    lead = network.shaped(np.sign(np.nan_to_num(network.stored))).sum(axis=0)
    return network.replace(values=network.values * np.where(lead < 0, -1.0, 1.0))
