"""R's values, as r/R/values.R sends them, in the forms that the library takes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.core.checks import with_integers
from blockfit.core.network import Network
from blockfit.data import as_network
from blockfit.data.formats.graphs import Graph, graph_network
from blockfit.data.formats.r_data import matrix_frame
from blockfit.data.options import FILE_ONLY, TABLE_ONLY, ReadOptions, checked
from blockfit.errors import InputError


@dataclass(frozen=True)
class RollCall:
    """pscl's object as the bytes of an .rds file, so that it is read exactly as one is."""

    content: bytes
    description: str


def received(sent: Any) -> Any:
    """A dict is one of the forms in `_FORMS`. Anything else is a single value or a result."""
    if not isinstance(sent, dict):
        return with_integers(sent)
    return _FORMS[sent["form"]](**{name: part for name, part in sent.items() if name != "form"})


def network_of(data: Any, reader: Callable[..., Network] = as_network, **options: Any) -> Network:
    if isinstance(data, RollCall):
        return _roll_call_network(data, reader, options)
    if isinstance(data, Graph):
        if reader is not as_network:
            raise InputError("A graph is a network, not a record of votes. Give it to bf_read.")
        return _graph_network(data, options)
    return reader(data, **options)


def _roll_call_network(data: RollCall, reader: Callable[..., Network], options: dict) -> Network:
    with TemporaryDirectory() as folder:
        (file := Path(folder, "rollcall")).write_bytes(data.content)
        try:
            network = reader(file, **options)
        except ValueError as error:
            error.args = (str(error).replace(str(file), "the rollcall object"),)
            raise
    for name in ("path", "options", "reading_rules", "files"):  # the file is gone
        network.provenance.pop(name, None)
    network.provenance["source"] = data.description or "Vote records in an R rollcall object"
    return network


def _graph_network(graph: Graph, options: dict[str, Any]) -> Network:
    settings, notes = checked(ReadOptions, options), list[str]()
    settings.refuse([*FILE_ONLY, *TABLE_ONLY, "coding"], "the data", "a graph")
    network = graph_network(graph, settings, notes)
    if notes:
        network.provenance["notes"] = notes
    last = {name: options[name] for name in ("two_mode", "transpose", "nouns") if name in options}
    return as_network(network, **last)


def _items(items: list, names: list[str] | None) -> Any:
    values = list(map(received, items))
    return values if names is None else dict(zip(names, values, strict=True))


def _column(values: np.ndarray, levels: list[str] | None = None) -> Any:
    """Numbers with NaN for NA; or text as places in `levels`, from 1, with 0 for NA."""
    if levels is not None:
        texts = [None, *levels]
        return (pd.array(texts, "str") if values.ndim == 1 else np.array(texts, object))[values]
    return np.where(np.isnan(values), np.nan, values)  # R's NA is a NaN that makes numpy warn


def _matrix(cells: dict, rows: list[str] | None, columns: list[str] | None) -> pd.DataFrame:
    return matrix_frame(received(cells), rows, columns)


def _sparse(shape: np.ndarray, parts: list[np.ndarray], rows: Any, columns: Any) -> Network:
    labels = (x or range(1, count + 1) for x, count in zip((rows, columns), shape, strict=True))
    return Network(sparse.csc_array((_column(parts[0]), *parts[1:]), tuple(shape)), *labels)


def _frame(columns: list[dict], names: list[str], rows: Any) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(received, columns)))).set_axis(names, axis=1)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1) if rows is None else pd.Index(rows))


def _graph(size: int, ends: np.ndarray, directed: bool, vertices: dict, edges: dict) -> Graph:
    def attributes(columns: dict) -> dict[str, list]:
        lists = {name: column.tolist() for name, column in (received(columns) or {}).items()}
        return {name: [x if x == x else None for x in cells] for name, cells in lists.items()}

    about = attributes(vertices)
    labels = with_integers(about.pop("name", None)) or list(range(1, size + 1))
    return Graph("The graph", labels, ends.astype(np.int64) - 1, directed, about, attributes(edges))


_FORMS: dict[str, Callable[..., Any]] = {
    "vector": _items,
    # A tuple, since the library reads list(2, 3) and c(2, 3) as different ranges of k.
    "list": lambda items, names: _items(items, names) if names else tuple(_items(items, None)),
    "column": _column,
    "matrix": _matrix,
    "sparse": _sparse,
    "frame": _frame,
    "graph": _graph,
    "rollcall": lambda content, description: RollCall(bytes(content), description),
}
