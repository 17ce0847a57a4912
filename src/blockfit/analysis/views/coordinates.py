"""Coordinates that another program estimated, such as W-NOMINATE's."""

import logging
from collections.abc import Sequence
from typing import Any

import pandas as pd

from blockfit.core.files import PathLike
from blockfit.core.network import Network
from blockfit.data import as_network
from blockfit.data.coding import parse_codes
from blockfit.data.formats import Source
from blockfit.data.options import ReadOptions, listing
from blockfit.data.tables.cells import NUMBER, Classifier, decode
from blockfit.data.tables.framing import trimmed
from blockfit.data.tables.table import Table
from blockfit.data.tables.wide import require_distinct
from blockfit.errors import InputError

# As R's wnominate, Voteview, Homals and we ourselves head them, simplified.
_HEADINGS = (
    ("coord1d", "nominatedim1", "dimension1", "dim1", "d1", "x"),
    ("coord2d", "nominatedim2", "dimension2", "dim2", "d2", "y"),
)


def read_coordinates(path: PathLike, data: Any, axes: Sequence[str] | None = None) -> pd.DataFrame:
    """Read coordinates that another program estimated for the rows of the data.

    Parameters
    ----------
    path : str or path
        A table with a header. Its key is the column that matches most rows, by label or by an
        attribute such as id.
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    axes : sequence of str, optional
        The one or two columns to take, if their names do not tell.

    Returns
    -------
    DataFrame
        A point for each row of the data; NaN where it has none.
    """
    network = as_network(data)
    table = Source(path).table(ReadOptions())
    classifier = Classifier(table, parse_codes(None))
    table = trimmed(table, classifier).with_header()
    if (mode := table.find(["mode"])) is not None:
        table = table.where({mode + 1: "row|rows"})
    named = [table.column(name, "axes") for name in axes or []]
    named = named or [at for names in _HEADINGS if (at := table.find(names)) is not None]
    key, labels = _key(table, network, named)
    table = table.rows(labels.notna())
    require_distinct(table, key, "label")
    columns = named or [
        at
        for at in range(table.width)
        if at != key and (classifier.kinds(table.codes[:, at]) == NUMBER).any()
    ]
    if len(columns) not in (1, 2):
        raise InputError(
            f"Name the two columns of coordinates in {table.name} with --axes. "
            f"It has {listing(table.header or [])}."
        )
    names = [(table.header or [])[at] for at in columns]
    numbers = decode(table, columns, parse_codes(None)).numbers[table.codes[:, columns]]
    points = pd.DataFrame(numbers, labels.dropna(), names).reindex(network.row_labels.astype(str))
    lacking = points.index[points.isna().any(axis=1)]
    if len(lacking) == len(points):
        raise InputError(f"{table.name} has no numbers under {listing(names)}.")
    if len(lacking):
        logging.getLogger("blockfit").warning("No coordinates for %s.", listing(lacking))
    return points.set_axis(network.row_labels)


def _key(table: Table, network: Network, axes: list[int]) -> tuple[int, pd.Index]:
    """The column that names the units, and the label in the data of each line."""
    labels = network.row_labels.astype(str)
    keys = [labels]
    if network.row_attributes is not None:
        attributes = network.row_attributes.reindex(network.row_labels)
        keys += [cells.astype(str) for _, cells in attributes.items() if cells.is_unique]
    lookups = [dict(zip(map(str.casefold, map(str, key)), labels, strict=True)) for key in keys]
    exact = dict(zip(labels, labels, strict=True))
    found = [
        (at, pd.Index([exact.get(text) or lookup.get(text.casefold()) for text in texts]))
        for at in range(table.width)
        if at not in axes and (texts := table.text(table.codes[:, at]))
        for lookup in lookups
    ]
    best = max(found, key=lambda match: match[1].nunique(), default=None)
    if best is None or not best[1].nunique():
        raise InputError(f"No column of {table.name} holds labels such as {labels[0]!r}.")
    return best
