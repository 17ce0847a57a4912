"""What is known about the units: the data's own attributes, and tables that are joined to them."""

import logging
import os
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core.checks import with_integers
from blockfit.core.files import PathLike
from blockfit.core.network import Network
from blockfit.data.coding import parse_codes
from blockfit.data.formats import Source
from blockfit.data.options import ReadOptions, listing
from blockfit.data.tables.cells import Classifier
from blockfit.data.tables.framing import trimmed
from blockfit.errors import InputError


def attributes_of(network: Network | None, labels: pd.Index, mode: int) -> pd.DataFrame:
    """A row for each label. It has no columns if the data say nothing about that mode."""
    known = network and (network.column_attributes if mode else network.row_attributes)
    if not isinstance(known, pd.DataFrame):
        return pd.DataFrame(index=labels)
    return known.set_axis(known.index.astype(str)).reindex(labels.astype(str)).set_axis(labels)


def by_label(source: Any, labels: pd.Index, noun: str) -> pd.DataFrame:
    """A file, DataFrame, Series or mapping as a table with a row for each label, in their order.

    The labels are its index or, if it has none of its own, the column that holds most of them.
    Letter case counts only where two labels differ in nothing else.
    """
    is_file = isinstance(source, str | os.PathLike)
    table = _read(source) if is_file else source
    if not isinstance(table, pd.DataFrame):
        table = (series := pd.Series(table)).to_frame(series.name or "group")
    exact = not labels.astype(str).str.casefold().is_unique

    def keys(texts: pd.Index | pd.Series) -> pd.Index:
        texts = pd.Index(with_integers(texts.tolist()), object).astype(str).str.strip()
        return texts if exact else texts.str.casefold()

    wanted = keys(labels)
    if table.index.dtype.kind == "i" and table.index.name is None:  # perhaps only row numbers
        found = [wanted.isin(keys(column)).sum() for _, column in table.items()]
        if is_file or (len(found) > 1 and max(found) >= wanted.isin(keys(table.index)).sum()):
            is_key = np.arange(len(found)) == np.argmax(found)
            table = table.loc[:, ~is_key].set_axis(table.loc[:, is_key].iloc[:, 0])
    if not table.shape[1]:
        raise InputError("The table needs a column of attributes beside the labels.")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()]
        raise InputError(f"The table has more than one column called {listing(twice)}.")
    table = table.set_axis(keys(table.index))
    table = table[table.index.isin(wanted)]
    if not len(table):
        raise InputError(f"The table names none of the {noun}s, such as {listing(labels[:3])}.")
    table = table[~pd.DataFrame(np.column_stack([table.index, table])).duplicated().to_numpy()]
    if table.index.has_duplicates:
        twice = labels[wanted.isin(table.index[table.index.duplicated()])]
        raise InputError(f"The table has rows that disagree about {listing(twice, 5)}.")
    if len(absent := labels[~wanted.isin(table.index)]):
        logging.getLogger("blockfit").warning(
            "The table has no row for %d of the %d %ss: %s.",
            *(len(absent), len(labels), noun, listing(absent, 10)),
        )
    return table.reindex(wanted).set_axis(labels)


def _read(path: PathLike) -> pd.DataFrame:
    """A table with a header, as text. Blank cells are missing."""
    table = Source(path).table(ReadOptions())
    table = trimmed(table, Classifier(table, parse_codes(None))).with_header()
    cells = np.array([table.text(codes) for codes in table.codes.T], object).T
    return pd.DataFrame(np.where(table.codes == 0, np.array(None), cells), columns=table.header)
