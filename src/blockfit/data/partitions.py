"""Reading users' partitions."""

from __future__ import annotations

import numpy as np
import pandas as pd

from blockfit.core.files import PathLike
from blockfit.core.network import Network
from blockfit.data.coding import parse_codes
from blockfit.data.contents import suffix_of
from blockfit.data.formats import Source
from blockfit.data.formats.pajek import sections_of, vertex_counts
from blockfit.data.formats.tokens import Tokens
from blockfit.data.options import Column, ReadOptions, listing
from blockfit.data.tables.cells import NUMBER, TEXT, Classifier
from blockfit.data.tables.framing import LABELS, trimmed
from blockfit.data.tables.table import Table, simplified
from blockfit.data.tables.wide import require_distinct
from blockfit.errors import InputError

_CLUSTERS = ("cluster", "partition", "block", "bloc", "group", "class", "community", "position")


def read_partition(
    path: PathLike,
    network: Network | None = None,
    *,
    mode: str = "rows",
    cluster_column: Column | None = None,
    sheet: Column | None = None,
) -> pd.Series:
    """Read each unit's cluster from a table or from a Pajek .clu file.

    Parameters
    ----------
    path : str or path
        A table of labels and clusters, or a .clu file.
    network : Network, optional
        A .clu has no labels, so it takes them from these data, in their order. Without them its
        units are 1, 2, 3 and so on.
    mode : {"rows", "columns"}, default "rows"
        Which to read from a file that holds both.
    cluster_column : str or int, optional
        The column of clusters, by name or by number from 1. By default it is the one with a heading
        such as cluster or bloc, or else the second of two.
    sheet : str or int, optional
        A workbook's sheet, by name or number.

    Returns
    -------
    Series
        Clusters by label. They keep their names; numbers are given back as integers.
    """
    if mode not in ("rows", "columns"):
        raise InputError(f"mode is 'rows' or 'columns', not {mode!r}.")
    source = Source(path)
    if source.format == "pajek" or suffix_of(path) == ".clu":
        return _placed(_clu_numbers(source), source.name, network, mode)
    table = source.table(ReadOptions(sheet=sheet))
    classifier = Classifier(table, parse_codes(None))
    table = trimmed(table, classifier)
    if table.width == 1:
        is_named = simplified(table.cell(0, 0)) in (*_CLUSTERS, "x")
        table = table.with_header() if is_named else table
        return _placed(_clusters(table, classifier, 0), source.name, network, mode)
    if cluster_column is not None or _has_header(table, classifier, network):
        table = table.with_header()
    if (at := table.find(["mode"])) is not None and table.width > 2:
        table = table.where({at + 1: f"{mode}|{mode[:-1]}"})
    if cluster_column is not None:
        clusters = table.column(cluster_column, "cluster_column")
    elif (found := table.find(_CLUSTERS)) is not None or table.width == 2:
        clusters = 1 if found is None else found
    else:
        raise InputError(f"{table.name} needs a column called cluster beside the labels.")
    named = table.find(["label", *LABELS])
    labels = int(clusters == 0) if named in (None, clusters) else named
    table.require_filled(labels, "label")
    require_distinct(table, labels, "label")
    index = pd.Index(table.text(table.codes[:, labels]))
    return pd.Series(_clusters(table, classifier, clusters), index, name="cluster")


def read_modes(
    path: PathLike, network: Network | None = None
) -> pd.Series | tuple[pd.Series, pd.Series]:
    """(rows, columns) if the file holds both modes, and otherwise the rows."""
    rows = read_partition(path, network)
    try:
        columns = read_partition(path, network, mode="columns")
    except InputError:
        return rows
    return rows if columns.equals(rows) else (rows, columns)


def _has_header(table: Table, classifier: Classifier, network: Network | None) -> bool:
    first = table.text(table.codes[0])
    if table.header is not None or table.width > 2:
        return True
    if network is not None and first[0] in {
        *map(str, network.row_labels),
        *map(str, network.column_labels),
    }:
        return False
    if table.codes[0, 1] in table.codes[1:, 1]:
        return False
    if simplified(first[0]) in LABELS or any(simplified(name) in _CLUSTERS for name in first):
        return True
    kinds = classifier.kinds(table.codes[:, 1])
    return bool(kinds[0] == TEXT and (network is not None or (kinds[1:] == NUMBER).all()))


def _clusters(table: Table, classifier: Classifier, column: int) -> np.ndarray:
    table.require_filled(column, "cluster")
    codes = table.codes[:, column]
    numbers = classifier.numbers[codes]
    if (np.abs(numbers) < 2**53).all() and (numbers == np.floor(numbers)).all():
        return numbers.astype(np.int64)
    return np.array(table.text(codes), object)


def _clu_numbers(source: Source) -> np.ndarray:
    name, text = source.name, source.content.decode(errors="replace")
    if source.format != "pajek":
        return _whole(Tokens.split(name, text, 1))
    sections = list(sections_of(text, name))
    headings = [None, *sections]
    is_bare = all(section.keyword == "vertices" for section in sections)
    found = [
        (section, heading)
        for heading, section in zip(headings, sections, strict=False)
        if section.keyword == "vertices"
        and (is_bare or (heading and heading.keyword == "partition"))
    ]
    if len(found) != 1:
        titles = listing(heading.argument for _, heading in found if heading)
        raise InputError(f"{name} must hold one partition, but holds {titles or len(found)}.")
    section = found[0][0]
    count, numbers = vertex_counts(section)[0], _whole(section.tokens())
    if len(numbers) != count:
        raise InputError(
            f"{section.place} declares {count:,} vertices, but {len(numbers):,} follow."
        )
    return numbers


def _whole(tokens: Tokens) -> np.ndarray:
    numbers = tokens.numbers()
    good = (np.abs(numbers) < 999_999_998) & (numbers == np.floor(numbers))  # Pajek's "missing"
    if not good.all():
        raise tokens.fail(int(good.argmin()), "is not a cluster number")
    return numbers.astype(np.int64)


def _placed(clusters: np.ndarray, name: str, network: Network | None, mode: str) -> pd.Series:
    """Clusters without labels: of one mode, or of the rows and then the columns."""
    if network is None:
        return pd.Series(clusters, [str(at + 1) for at in range(len(clusters))], name="cluster")
    rows, columns = network.shape
    labels = network.row_labels if mode == "rows" else network.column_labels
    if len(clusters) == rows + columns:
        first, second = clusters[:rows], clusters[rows:]
        if clusters.dtype.kind == "i" and second.min() > first.max():
            second = second - first.max()
        clusters = first if mode == "rows" else second
    elif len(clusters) != len(labels):
        raise InputError(
            f"{name} has {len(clusters):,} entries, but the data have {rows:,} rows and "
            f"{columns:,} columns. It needs one for each of the {mode}, or for rows and columns."
        )
    elif network.same_units:
        labels = network.row_labels
    return pd.Series(clusters, labels, name="cluster")
