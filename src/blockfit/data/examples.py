"""Real data that ship with the package; bundled/README.md credits them."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from blockfit.core.network import Network
from blockfit.core.nouns import vote_nouns
from blockfit.errors import InputError

PREFIX = "example:"
FOLDER = Path(__file__).with_name("bundled")


class Example(NamedTuple):
    file: str | None
    source: str
    coding: str
    nouns: dict[str, Any]
    items: str | None = None


EXAMPLES = {
    "senate": Example(
        "senate.csv",
        "Roll calls of the 109th US Senate, 2005-06 (Jeff Lewis and Keith Poole, via R's pscl)",
        "yea 1, nay -1, no vote missing",
        vote_nouns("senator"),
        "senate-roll-calls.csv",
    ),
    "supreme-court": Example(
        "supreme-court.csv",
        "Split decisions of the US Supreme Court, 2000 term (Harold Spaeth, via R's MCMCpack)",
        "liberal 1, conservative -1, no vote missing",
        vote_nouns("justice", "case", yes="liberal", no="conservative"),
    ),
    "southern-women": Example(
        None,
        "Southern Women (Davis, Gardner and Gardner 1941, via networkx)",
        "attended 1, did not attend 0",
        {"units": ["woman/women", "event"]},
    ),
}


def find_example(source: str) -> Example:
    example = EXAMPLES.get(source.removeprefix(PREFIX).lower())
    if example is None:
        choices = ", ".join(PREFIX + name for name in EXAMPLES)
        raise InputError(f"There is no {source}. The examples are {choices}.")
    return example


def southern_women() -> pd.DataFrame:
    import networkx as nx

    graph = nx.davis_southern_women_graph()
    women, events = graph.graph["top"], graph.graph["bottom"]
    ties = nx.bipartite.biadjacency_matrix(graph, women, events).toarray()
    return pd.DataFrame(ties, women, events)


def described(network: Network, example: Example, recoded: bool) -> Network:
    """recoded: whether the user's codes replaced the example's, so that its answers do not hold."""
    about, nouns = {"coding": example.coding}, example.nouns
    if recoded:
        about, nouns = {}, network.provenance.get("nouns", {}) | {"units": nouns["units"]}
    network.provenance = about | network.provenance | {"source": example.source, "nouns": nouns}
    if example.items:
        items = pd.read_csv(FOLDER / example.items, index_col=0, dtype=str)
        network.column_attributes = items.reindex(network.column_labels)
        members = network.row_labels.str.extract(r"\((?P<party>\w+) (?P<state>\w+)\)")
        network.row_attributes = members.set_axis(network.row_labels)
    return network
