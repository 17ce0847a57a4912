"""networkx and igraph graphs, and GraphML files."""

from __future__ import annotations

import io
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blockfit.core.network import Network
from blockfit.data.coding import AS_NUMBERS, parse_codes
from blockfit.data.contents import parsing
from blockfit.data.options import ReadOptions, listing, means_none, quoted
from blockfit.data.tables.cells import weights_in
from blockfit.data.tables.table import choose, from_frame
from blockfit.data.ties import Listing, Ties, as_matrix, distinct_labels
from blockfit.errors import InputError

_MODE_ATTRIBUTES = ("bipartite", "type", "mode")


class Graph(NamedTuple):
    """What both libraries hold. An attribute is None where a vertex or an edge lacks it."""

    name: str
    labels: list
    ends: np.ndarray  # edges x 2
    directed: bool
    vertex_attributes: dict[str, list]
    edge_attributes: dict[str, list]


def from_networkx(graph: Any, name: str = "The graph") -> Graph:
    def columns(records: list[dict], defaults: dict) -> dict[str, list]:
        keys = dict.fromkeys(key for record in [*records, defaults] for key in record)
        return {str(key): [row.get(key, defaults.get(key)) for row in records] for key in keys}

    position = {node: at for at, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    return Graph(
        name,
        list(graph),
        np.array([(position[u], position[v]) for u, v, _ in edges], np.int64).reshape(-1, 2),
        graph.is_directed(),
        columns([data for _, data in graph.nodes(data=True)], graph.graph.get("node_default", {})),
        columns([data for *_, data in edges], graph.graph.get("edge_default", {})),
    )


def from_igraph(graph: Any) -> Graph:
    vertices = {key: graph.vs[key] for key in graph.vs.attributes()}
    return Graph(
        "The graph",
        vertices.pop("name", None) or list(range(graph.vcount())),
        np.array(graph.get_edgelist(), np.int64).reshape(-1, 2),
        graph.is_directed(),
        vertices,
        {key: graph.es[key] for key in graph.es.attributes()},
    )


def from_graphml(content: bytes, name: str) -> Graph:
    import networkx as nx

    with parsing(name, "GraphML"), warnings.catch_warnings(action="ignore"):
        graph = from_networkx(nx.read_graphml(io.BytesIO(content)), name)
    for key in ("label", "Label", "name"):
        if None not in graph.vertex_attributes.get(key, [None]):
            return graph._replace(labels=list(map(str, graph.vertex_attributes.pop(key))))
    return graph


def graph_network(graph: Graph, options: ReadOptions, notes: list[str]) -> Network:
    options.refuse(["relation"], graph.name, "a graph; --value-column picks an edge attribute")
    if not graph.labels:
        raise InputError(f"{graph.name} has no vertices.")
    weights, signed = _weights(graph, options)
    ties = Ties(graph.ends[:, 0], graph.ends[:, 1], weights, np.arange(len(weights)) + 1)
    is_column = None if options.two_mode is False else _second_mode(graph, ties)
    vertices = np.arange(len(graph.labels))
    if is_column is None:
        modes = [vertices, vertices]
        parallel = not (graph.directed and options.undirected)
        ties = ties.mirrored(options.undirected or not graph.directed)
    else:
        modes = [vertices[~is_column], vertices[is_column]]
        parallel = not (graph.directed and is_column[ties.rows].any())
        ties = ties.across(is_column, lambda edge: f"{graph.name}, edge {edge}")
    rows, columns = (distinct_labels([graph.labels[at] for at in mode], notes) for mode in modes)
    matrix = as_matrix(
        ties,
        Listing(graph.name, rows, columns, "edge"),
        notes,
        repeats=options.repeats,
        parallel=parallel,
        unlisted=options.unlisted,
    )
    network = Network(matrix, rows, columns, two_mode=is_column is not None, signed=signed)
    if graph.vertex_attributes:
        table = pd.DataFrame(graph.vertex_attributes)
        network.row_attributes = _part(table, modes[0], network.row_labels)
        network.column_attributes = _part(table, modes[1], network.column_labels)
    return network


def _part(table: pd.DataFrame, vertices: np.ndarray, labels: pd.Index) -> pd.DataFrame | None:
    part = table.iloc[vertices].set_axis(labels).dropna(axis=1, how="all")
    part = part.drop(columns="bipartite", errors="ignore")
    return None if part.empty else part


def _second_mode(graph: Graph, ties: Ties) -> np.ndarray | None:
    """networkx marks modes with `bipartite`; igraph with `type`, which has other uses too."""
    for key in _MODE_ATTRIBUTES:
        marks = graph.vertex_attributes.get(key, [None])
        kinds = sorted({str(mark) for mark in marks})
        if None in marks or len(kinds) != 2:
            continue
        is_column = np.array([str(mark) == kinds[1] for mark in marks])
        if key == "bipartite" or (is_column[ties.rows] != is_column[ties.columns]).all():
            return is_column
    return None


def _weights(graph: Graph, options: ReadOptions) -> tuple[np.ndarray, bool]:
    """The chosen attribute, or else weight and sign together."""
    keys = list(graph.edge_attributes)

    def values(key: str, default: float | None) -> tuple[np.ndarray, bool]:
        cells = graph.edge_attributes[key]
        if default is None and None in cells:
            raise InputError(f"{graph.name}: edge {cells.index(None) + 1} has no {quoted(key)}.")
        column = pd.Series([default if cell is None else cell for cell in cells])
        if column.dtype.kind in "iuf" and options.codes is None:
            return column.to_numpy(float), False
        table = from_frame(graph.name, column.to_frame(key))
        weights = weights_in(table, [0], options, [])
        return weights.values[:, 0], weights.signed

    ones = np.ones(len(graph.ends))
    if not len(ones):
        return ones, False
    if options.value_column is not None:
        if means_none(options.value_column):
            return ones, False
        at = choose(keys, options.value_column)
        if at is None:
            raise InputError(
                f"--value-column: no edge has {quoted(options.value_column)}. "
                f"The edges have {listing(keys) or 'no attributes'}."
            )
        return values(keys[at], None)
    found = {key.lower(): key for key in keys}
    key = next((found[name] for name in ("weight", "value", "vote") if name in found), None)
    if key is None and "sign" not in found and options.codes != AS_NUMBERS:
        options.refuse(["codes"], graph.name, "a graph without weights; see --value-column")
    weights, signed = (ones, False) if key is None else values(key, 1.0)
    if "sign" in found:
        signs = values(found["sign"], None)[0]
        return (signs if key is None else np.abs(weights) * np.sign(signs)), True
    return weights, signed


def recoded(network: Network, options: ReadOptions, name: str) -> Network:
    """Apply --codes to a format that holds only numbers."""
    if options.codes in (None, AS_NUMBERS):
        return network
    values, at = np.unique(network.stored, return_inverse=True)
    table = from_frame(f"{name} (its distinct values)", pd.DataFrame({"value": values}))
    weights = weights_in(table, [0], options, list(map(str, network.row_labels)))
    if network.is_sparse and "0" in parse_codes(options.codes).stated:
        raise InputError(f"--codes cannot give 0 a meaning in {name}, which lists only its ties.")
    cells = network.shaped(weights.values[at.reshape(network.stored.shape), 0])
    return network.replace(values=cells, signed=weights.signed, provenance=weights.provenance)
