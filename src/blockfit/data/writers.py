"""Writing a network as a table, or for Pajek, UCINET and Gephi."""

from __future__ import annotations

import io
import logging
import re
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.core.files import PathLike, replacing
from blockfit.core.network import Network
from blockfit.data import sidecar
from blockfit.data.options import quoted
from blockfit.data.table_writers import (
    TABLE_SUFFIXES,
    marked,
    number_texts,
    packed,
    require_suffix,
    table_bytes,
)
from blockfit.errors import InputError

NETWORK_SUFFIXES = (*TABLE_SUFFIXES, ".net", ".mat", ".paj", ".dl", ".graphml")
_LARGEST_SPARSE_AS_WIDE = 4_000_000  # cells
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
log = logging.getLogger("blockfit")


def write(
    network: Network,
    path: PathLike,
    *,
    layout: str | None = None,
    wnominate: bool = False,
    clusters: tuple[np.ndarray, np.ndarray] | None = None,
) -> None:
    """Write a network in the format that the suffix names.

    What that format cannot hold goes into a sidecar: a file beside it that ends in .blockfit.json.

    Parameters
    ----------
    network : Network
        The data.
    path : str or path
        A table (.csv, .tsv, .txt, .xlsx, .parquet, .dta, .rds) or a network file (.net, .mat, .paj,
        .dl, .graphml).
    layout : {"wide", "long"}, optional
        For tables. By default wide, unless the data are large and sparse.
    wnominate : bool, default False
        Write a table of the codes that R's `rollcall` takes: 1 yea, 6 nay, 9 neither.
    clusters : (array, array), optional
        Each row's and each column's cluster, for .paj and .graphml.
    """
    suffix = require_suffix(path, TABLE_SUFFIXES if layout or wnominate else NETWORK_SUFFIXES)
    if layout not in (None, "wide", "long"):
        raise InputError(f"The layout is wide or long, not {layout!r}.")
    if wnominate and layout == "long":
        raise InputError("--wnominate writes a wide table, so the layout cannot be long.")
    if layout is None and suffix in TABLE_SUFFIXES:
        is_large = network.shape[0] * network.shape[1] > _LARGEST_SPARSE_AS_WIDE
        layout = "long" if network.is_sparse and is_large else "wide"
    if network.same_units and layout != "wide":
        network = network.aligned()
    about = None
    if wnominate:
        content = table_bytes(_roll_call_table(network), path)
    else:
        content = _content(network, path, suffix, layout, clusters)
        about = sidecar.encode(network, path, layout)
        if network.missing is not None and layout is None:
            log.info("%s has no missing cells: other programs will read them as 0.", path)
    with ExitStack() as both:  # neither file is replaced until both are whole
        if about is not None:
            both.enter_context(replacing(sidecar.path_for(path))).write_text(about, "utf-8")
        both.enter_context(replacing(path)).write_bytes(packed(content, path))
    if about is None:
        sidecar.path_for(path).unlink(missing_ok=True)


def _content(
    network: Network, path: PathLike, suffix: str, layout: str | None, clusters: Any
) -> bytes:
    if layout is not None:
        return table_bytes((_long_table if layout == "long" else _wide_table)(network), path)
    if suffix == ".graphml":
        return _graphml(network, clusters)
    if suffix == ".dl":
        return windows_text(_dl(network))
    lines = _pajek(network, as_matrix=suffix == ".mat")
    if suffix == ".paj":
        lines = ["*Network blockfit", *lines]
        if clusters is not None:
            lines += ["", "*Partition cluster", *clu_lines(clusters, network.same_units)]
    return windows_text(lines)


def windows_text(lines: list[str]) -> bytes:
    """Pajek wants CRLF."""
    return marked("\r\n".join(lines) + "\r\n")


def vertex_clusters(clusters: tuple[np.ndarray, np.ndarray], one_mode: bool) -> list[int]:
    """As in Pajek, column clusters are numbered after the row clusters."""
    rows, columns = clusters
    return (rows if one_mode else np.concatenate([rows, columns + rows.max()])).tolist()


def clu_lines(clusters: tuple[np.ndarray, np.ndarray], one_mode: bool) -> list[str]:
    numbers = vertex_clusters(clusters, one_mode)
    return [f"*Vertices {len(numbers)}", *map(str, numbers)]


def _wide_table(network: Network) -> pd.DataFrame:
    frame = network.to_frame()
    names = ("label", "id", "unit", "vertex")
    corner = next((x for x in names if x not in frame.columns and x not in frame.index), "label")
    return frame.rename_axis(index=corner, columns=None)


def _roll_call_table(network: Network) -> pd.DataFrame:
    if not network.signed:
        raise InputError("--wnominate needs signed data. For 0/1 votes give --codes 1=yes,0=no.")
    frame = _wide_table(network)
    codes = np.select([frame > 0, frame < 0], [1.0, 6.0], 9.0)
    return pd.DataFrame(codes, frame.index, frame.columns)


def _long_table(network: Network) -> pd.DataFrame:
    """Rows of weight 0 come first where the ties alone would lose a unit or the units' order."""
    ties = sparse.coo_array(network.values)
    rows, columns, weights = ties.row, ties.col, ties.data
    if network.same_units:
        met = pd.unique(np.column_stack([rows, columns]).ravel())
        is_whole = np.array_equal(met, np.arange(network.shape[0]))
        spine = np.arange(network.shape[0]), np.arange(network.shape[0])
    else:
        met = [pd.unique(rows), pd.unique(columns)]
        is_whole = all(map(np.array_equal, met, map(np.arange, network.shape)))
        steps = np.arange(max(network.shape))
        spine = np.minimum(steps, network.shape[0] - 1), np.minimum(steps, network.shape[1] - 1)
    if not is_whole:
        width = np.int64(network.shape[1])
        rest = ~np.isin(rows * width + columns, spine[0] * width + spine[1])
        weights = np.concatenate([network.values[spine], weights[rest]])
        rows, columns = np.r_[spine[0], rows[rest]], np.r_[spine[1], columns[rest]]
    names = ("source", "target") if network.same_units else ("row", "column")
    ends = network.row_labels[rows], network.column_labels[columns]
    return pd.DataFrame(dict(zip(names, ends, strict=True)) | {"weight": weights})


def _matrix_lines(network: Network) -> list[str]:
    return [" ".join(row) for row in number_texts(network.dense(), missing="0").tolist()]


def _pajek(network: Network, as_matrix: bool) -> list[str]:
    rows, one_mode = network.shape[0], network.same_units
    labels = [*network.row_labels, *([] if one_mode else network.column_labels)]
    lines = [f"*Vertices {len(labels)}" + ("" if one_mode else f" {rows}")]
    for number, label in enumerate(labels, 1):
        text = re.sub(r'["\r\n]|&(?=#)', lambda found: f"&#{ord(found[0])};", str(label))
        lines.append(f'{number} "{text}"')
    if as_matrix:
        return [*lines, "*Matrix", *_matrix_lines(network)]
    return [
        *lines,
        "*Arcs" if one_mode else "*Edges",
        *_tie_lines(network, 0 if one_mode else rows),
    ]


def _observed_ties(network: Network) -> Any:
    ties = sparse.coo_array(network.shaped(np.nan_to_num(network.stored)))
    ties.eliminate_zeros()
    return ties


def _tie_lines(network: Network, offset: int) -> list[str]:
    ties = _observed_ties(network)
    parts = ties.row + 1, ties.col + 1 + offset, number_texts(ties.data)
    return [f"{i} {j} {x}" for i, j, x in zip(*(part.tolist() for part in parts), strict=True)]


def _dl(network: Network) -> list[str]:
    def labels(index: pd.Index) -> list[str]:
        for label in index.astype(str):
            if re.search(r'["\r\n]', label):
                raise InputError(f"A DL file cannot hold the label {quoted(label)}.")
        return [f'"{label}"' for label in index]

    rows, columns = network.shape
    if network.same_units:
        size, names = f"n={rows}", ["labels:", *labels(network.row_labels)]
    else:
        size, names = f"nr={rows} nc={columns}", ["row labels:", *labels(network.row_labels)]
        names += ["column labels:", *labels(network.column_labels)]
    if network.is_sparse:
        kind, data = f"edgelist{1 if network.same_units else 2}", _tie_lines(network, 0)
    else:
        kind, data = "fullmatrix", _matrix_lines(network)
    return [f"dl {size} format={kind}", *names, "data:", *data]


def _graphml(network: Network, clusters: Any) -> bytes:
    import networkx as nx

    one_mode = network.same_units
    graph = nx.DiGraph() if one_mode else nx.Graph()
    modes = [(network.row_labels, network.row_attributes)]
    modes += [] if one_mode else [(network.column_labels, network.column_attributes)]
    for mode, (labels, table) in enumerate(modes):
        records = [{}] * len(labels) if table is None else table.reindex(labels).to_dict("records")
        for label, record in zip(labels, records, strict=True):
            texts = {
                str(key): str(value) for key, value in record.items() if pd.notna(value) is True
            }
            texts |= {"label": str(label)}
            if bad := next((text for text in texts.values() if _NOT_XML.search(text)), None):
                raise InputError(f"GraphML cannot hold the text {quoted(bad)}.")
            graph.add_nodes_from([(len(graph), texts | ({} if one_mode else {"bipartite": mode}))])
    if clusters is not None:
        nx.set_node_attributes(
            graph, dict(enumerate(vertex_clusters(clusters, one_mode))), "cluster"
        )
    ties = _observed_ties(network)
    ends = ties.row.tolist(), (ties.col + (0 if one_mode else network.shape[0])).tolist()
    graph.add_weighted_edges_from(zip(*ends, ties.data.tolist(), strict=True))
    nx.write_graphml_xml(graph, buffer := io.BytesIO(), named_key_ids=True)
    return buffer.getvalue()
