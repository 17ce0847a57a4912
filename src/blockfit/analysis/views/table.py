"""Every method beside the direct fit, judged by the same criterion."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.comparison.agreement import adjusted_rand
from blockfit.analysis.indirect import indirect
from blockfit.analysis.views.actor_allegiance import allegiance_curve
from blockfit.analysis.views.centrality import eigenvector_centrality
from blockfit.analysis.views.clustering import complete_partition, free_model
from blockfit.analysis.views.communities import girvan_newman, louvain, signed_communities
from blockfit.analysis.views.correspondence import multiple_correspondence
from blockfit.analysis.views.ideal_points.scaling import nominate
from blockfit.analysis.views.islands import line_islands
from blockfit.analysis.views.similarity import vote_communities
from blockfit.clock import clock
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.fit import Fit
from blockfit.core.network import Network
from blockfit.data import as_network
from blockfit.errors import InputError
from blockfit.fitting import fit, score

DIRECT = "direct fit"


def method_table(
    data: Any,
    direct: Fit | Blockmodel,
    *,
    others: Mapping[str, Any] | None = None,
    seed: int = 1,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Set every method, at its default settings, beside the direct fit.

    A method clusters each mode by itself. The result is charged as the model charges, under the
    image that suits it best; beside a pre-specified direct fit stands one with a free image.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    direct : Fit or Blockmodel
        A fit, or a model to search for one.
    others : dict, optional
        More partitions to list by name, each a Fit, (rows, columns) or the rows alone.
    seed : int, default 1
        Seeds the random draws.
    jobs : int, optional
        The number of threads; all cores by default.

    Returns
    -------
    DataFrame
        For each method: k, criterion, adjusted Rand index (ARI) with the direct fit, and seconds. A
        method that cannot run on the data has the reason as its `note`.
    """
    network = as_network(data)
    if not isinstance(direct, Fit):
        direct = fit(network, direct, "search", seed=seed, jobs=jobs)
    if direct.one_mode != network.same_units:
        network = network.replace(two_mode=not direct.one_mode)
    # Scoring again proves that a saved fit is a partition of these data.
    checked = score(network, direct.model, direct)
    if not np.isclose(checked.criterion, direct.criterion):
        raise InputError(
            f"The fit states a criterion of {direct.criterion:g}, but has {checked.criterion:g} on "
            "these data. Give the data that were fitted, or a model in place of the fit."
        )
    model = free_model(direct.model).replace(approach=direct.approach)
    methods = _methods(network, direct, model, seed, jobs)
    for name, partition in (others or {}).items():
        if name in methods or name.startswith(DIRECT):
            raise InputError(f"The table has a method called {name!r} already.")
        methods[name] = lambda partition=partition: partition  # type: ignore[misc]
    _load_libraries()
    lines = {DIRECT: _line(checked, direct, direct.seconds)}
    if direct.model.image != "free":
        # The others choose their image, so they must meet a direct fit that does too.
        free = fit(network, model.replace(k=direct.k), "search", seed=seed, jobs=jobs, start=direct)
        lines[f"{DIRECT}, free image"] = _line(free, direct, free.seconds)
    for name, method in methods.items():
        given = name in (others or {})
        try:
            started = clock()
            found = method()
            seconds = np.nan if given else clock() - started
            lines[name] = _line(_scored(network, model, found, direct, seed, jobs), direct, seconds)
        except InputError as error:
            if given:
                raise
            logging.getLogger("blockfit").info("Left out %s. %s", name, error)
            lines[name] = {"note": str(error)}
    table = pd.DataFrame(list(lines.values()), pd.Index(list(lines), name="method"))
    table = table.astype({"row clusters": "Int64", "column clusters": "Int64"})
    if direct.one_mode:
        table = table.drop(columns=["column clusters", "column ARI"])
        table = table.rename(columns={"row clusters": "clusters", "row ARI": "ARI"})
    return table


def _methods(
    network: Network, direct: Fit, model: Blockmodel, seed: int, jobs: int | None
) -> dict[str, Callable[[], Any]]:
    modes = ("rows",) if direct.one_mode else ("rows", "columns")

    def each_mode(method: Callable[..., Any], **options: Any) -> Callable[[], Any]:
        return lambda: tuple(method(network, mode=mode, **options).clusters for mode in modes)

    def correspondence() -> Any:
        found = multiple_correspondence(network)
        return tuple(found.clusters(int(getattr(direct, mode).max()), mode) for mode in modes)

    def similarity() -> Any:
        if direct.one_mode:
            return louvain(network, seed=seed).clusters
        return vote_communities(network, seed=seed).clusters

    return {
        "indirect (Ward)": lambda: indirect(network, model.replace(k=direct.k)),
        "correspondence analysis": correspondence,
        "W-NOMINATE": lambda: nominate(network).clusters(int(direct.rows.max())),
        "eigenvector camps": each_mode(eigenvector_centrality),
        "line islands": each_mode(line_islands),
        "Girvan-Newman": each_mode(girvan_newman),
        "signed communities": each_mode(signed_communities, seed=seed, jobs=jobs),
        "Louvain" if direct.one_mode else "Louvain on vote similarity": similarity,
        "allegiance": each_mode(allegiance_curve),
    }


def _scored(
    network: Network, model: Blockmodel, found: Any, direct: Fit, seed: int, jobs: int | None
) -> Fit:
    if isinstance(found, Fit):
        return score(network, model, found)
    if isinstance(found, tuple):
        return score(network, model, *found)
    columns = int(direct.columns.max())
    return complete_partition(network, found, "rows", model, k=columns, seed=seed, jobs=jobs)


def _line(scored: Fit, direct: Fit, seconds: float) -> dict[str, Any]:
    return {
        "row clusters": scored.rows.max(),
        "column clusters": scored.columns.max(),
        "criterion": scored.criterion,
        "row ARI": adjusted_rand(scored.rows, direct.rows),
        "column ARI": adjusted_rand(scored.columns, direct.columns),
        "seconds": seconds,
        "note": "",
    }


def _load_libraries() -> None:
    """Or the first method to need one would be charged for importing it."""
    import networkx  # noqa: F401
    import rustworkx  # noqa: F401
    import scipy.cluster.hierarchy
    import scipy.sparse.csgraph  # noqa: F401
