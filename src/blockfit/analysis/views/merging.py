"""One graph from a series of graphs, as Rigsby and Solka (2004) need."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core.checks import choice, whole, within_limit
from blockfit.core.network import Network
from blockfit.data import as_network
from blockfit.errors import InputError

RULES = ("any", "count", "sum")


def merge_graphs(graphs: Iterable[Any], how: str = "any", at_least: int = 1) -> pd.DataFrame:
    """Merge a series of graphs into one table over all their units, matched by label.

    Parameters
    ----------
    graphs : iterable
        The graphs, each as `blockfit.data.as_network` takes it.
    how : {"any", "count", "sum"}, default "any"
        "count" is the number of graphs with a positive tie less those with a negative one, "any" is
        the sign of that count, and "sum" adds the weights.
    at_least : int, default 1
        Keep only the ties that this many graphs have.

    Returns
    -------
    DataFrame
        A cell is missing if some graph has it missing and none has observed it.
    """
    choice(how, "how", RULES)
    if isinstance(graphs, str | pd.DataFrame | Network):
        raise InputError("Give the graphs to merge as a list.")
    networks = [as_network(graph) for graph in graphs]
    if not networks:
        raise InputError("There are no graphs to merge.")
    whole(at_least, "at_least", 1, len(networks))
    one_mode = all(network.same_units for network in networks)
    if not one_mode and any(network.same_units for network in networks):
        raise InputError(
            "Some of these graphs read as one-mode and some as two-mode; "
            "say which with --one-mode or --two-mode."
        )
    rows = _union([network.row_labels for network in networks])
    columns = rows if one_mode else _union([network.column_labels for network in networks])
    within_limit(max(len(rows), len(columns)), "A merged graph")
    shape = (len(rows), len(columns))
    total, graphs_with = np.zeros(shape), np.zeros(shape, np.int32)
    listed, observed = np.zeros(shape, bool), np.zeros(shape, bool)
    for network in networks:
        where = np.ix_(
            rows.astype(str).get_indexer(network.row_labels.astype(str)),
            columns.astype(str).get_indexer(network.column_labels.astype(str)),
        )
        cells = network.dense()
        weights = np.nan_to_num(cells)
        total[where] += weights if how == "sum" else np.sign(weights)
        graphs_with[where] += weights != 0
        listed[where] = True
        observed[where] |= ~np.isnan(cells)
    total[graphs_with < at_least] = 0
    total[listed & ~observed] = np.nan
    return pd.DataFrame(np.sign(total) if how == "any" else total, rows, columns.rename(None))


def _union(indexes: list[pd.Index]) -> pd.Index:
    numbers = all(index.dtype.kind in "iu" for index in indexes)
    first, *rest = (index if numbers else index.astype(str) for index in indexes)
    return first.append(rest).unique()
