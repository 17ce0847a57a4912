"""The partition of one mode that a method gives, and its way into a blockmodel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.views.projections import MODES
from blockfit.analysis.views.ties import Ties
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import choice
from blockfit.core.fit import Fit
from blockfit.core.network import Network
from blockfit.core.partition import cluster_numbers
from blockfit.data import as_network
from blockfit.fitting import fit, score

UNCLASSIFIED = -1


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """The partition of one mode that a method gives.

    Attributes
    ----------
    method : str
        The method's name.
    clusters : Series
        By label, from 1, largest first.
    residual : int or None
        The number of the last cluster if it holds the units that the method left out.
    details : dict
        The settings used, and what the method measured.
    ties : Ties
        The network that was clustered.
    """

    method: str
    clusters: pd.Series
    residual: int | None
    details: Mapping[str, Any]
    ties: Ties

    @classmethod
    def of(cls, method: str, ties: Ties, group: np.ndarray, **details: Any) -> Clustering:
        """Number a method's groups by falling size, for the library's own use.

        Parameters
        ----------
        method : str
            The method's name.
        ties : Ties
            The network that was clustered.
        group : array of int
            Each unit's group, or -1 if it was left out.
        **details
            Kept as `details`.

        Returns
        -------
        Clustering
            The numbered clusters.
        """
        clusters = numbered(group, ties.labels)
        residual = int(clusters.max()) if (group == UNCLASSIFIED).any() else None
        return cls(method, clusters, residual, details, ties)

    @property
    def k(self) -> int:
        """The number of clusters, with the residual one if there is one."""
        return int(self.clusters.max())

    @property
    def sizes(self) -> pd.Series:
        """Each cluster's number of members."""
        return self.clusters.value_counts().sort_index().rename("size")

    def __repr__(self) -> str:
        return f"<{self.method}: clusters of {', '.join(map(str, self.sizes))}>"


def numbered(group: np.ndarray, labels: pd.Index) -> pd.Series:
    """Clusters from 1 by falling size, then by first member, with the unclassified last."""
    names, first, cluster, sizes = np.unique(
        group, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((first, -sizes, names == UNCLASSIFIED))
    return pd.Series(order.argsort()[cluster] + 1, labels.copy(), name="cluster")


def complete_partition(
    data: Any,
    clusters: Any,
    mode: str = "rows",
    model: Blockmodel | None = None,
    *,
    k: int | None = None,
    seed: int = 1,
    jobs: int | None = None,
) -> Fit:
    """Score one mode's clusters; in two-mode data, beside the best found for the other mode.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    clusters : Clustering, Series, dict or sequence
        Each unit's cluster.
    mode : {"rows", "columns"}, default "rows"
        The mode that `clusters` divides.
    model : Blockmodel, optional
        It says how blocks are charged. Its k, image and constraints are not used.
    k : int, optional
        The other mode's number of clusters; by default the same.
    seed : int, default 1
        Seeds the random draws.
    jobs : int, optional
        The number of threads; all cores by default.

    Returns
    -------
    Fit
        The scored partition, with a free image.
    """
    choice(mode, "mode", MODES)
    network = as_network(data)
    model = free_model(model or _plain_model(network))
    clusters = getattr(clusters, "clusters", clusters)
    if network.same_units:
        return score(network, model, clusters)
    side = MODES.index(mode)
    labels = (network.row_labels, network.column_labels)[side]
    own = int(cluster_numbers(clusters, labels, mode[:-1]).max()) + 1
    other = min(own, network.shape[1 - side]) if k is None else k
    model = model.replace(k=(other, own) if side else (own, other))
    held: dict[str, Any] = {f"fix_{mode}": clusters}
    found = fit(network, model, "search", seed=seed, jobs=jobs, restarts=2, effort=0.1, **held)
    return score(network, model, found)


def free_model(model: Blockmodel) -> Blockmodel:
    """The same charges for any partition: a free image over the model's block types."""
    blocks = model.blocks
    if blocks is None and not isinstance(model.image, str):
        named = [name for row in model.image for block in row for name in block or ()]
        blocks = [name for name in dict.fromkeys(named) if name != "dnc"]
        # Fewer than two types would leave a free image nothing to choose.
        blocks = blocks if len(blocks) > 1 else None
    elif blocks is None and model.image != "free":
        blocks = ["P", "N"]
    return model.replace(
        k=None,
        image="free",
        blocks=blocks,
        block_penalties=None,
        row_constraints=None,
        column_constraints=None,
    )


def _plain_model(network: Network) -> Blockmodel:
    binary = np.isin(np.nan_to_num(network.stored), (0, 1)).all()
    return Blockmodel(approach=None if network.signed or binary else "squares")
