"""Small things that every analysis of a fit needs."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from blockfit import fitting
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import threads
from blockfit.core.fit import Fit
from blockfit.core.network import Network
from blockfit.core.partition import Partition, cluster_numbers
from blockfit.core.problem import Problem
from blockfit.core.rescoring import problem_for
from blockfit.core.solver import Budget, Monitor, Outcome, Progress
from blockfit.core.threads import WorkerPool
from blockfit.data import data_of
from blockfit.errors import InputError
from blockfit.fitting.methods import solve

LIMITS = ("restarts", "effort", "time_limit")  # the options of `fit` that set its budget
# The effort for a bound, in a series in which an easier fit has already gone unproved.
BOUND_EFFORT = 0.1
LARGE_CELLS = 2_000_000  # beyond this, a default series of fits does less, or it would take hours
MOST_CELLS_HELD = 100_000_000  # by all threads together, at about 20 bytes each

# Called with a few words on how far a series of fits has come.
Show = Callable[[str], None] | None
Answer = TypeVar("Answer")


def with_data(fit: Fit, data: Any = None) -> Fit:
    """The fit with its network: `data` if given, and for a loaded fit the file that it names."""
    if not isinstance(fit, Fit):
        raise InputError(f"This needs a Fit, not {type(fit).__name__}; see Fit.load.")
    if data is None and fit.network is not None:
        return fit
    return fit.replace(network=data_of(fit, data))


def problem_of(fit: Fit) -> Problem:
    network = with_data(fit).network
    assert network is not None
    return problem_for(fit, network)


def refit(
    network: Network | Problem, model: Blockmodel, start: Partition | None = None, **options: Any
) -> Fit:
    """One of a series of fits. Ctrl-C ends the series, not just this fit."""
    result = fitting.fit(network, model, start=None if start is None else tuple(start), **options)
    if result.stopped == "interrupted":
        raise KeyboardInterrupt
    return result


def searched(
    problem: Problem,
    start: Partition | None,
    progress: Callable[[Progress], None] | None = None,
    **budget: Any,
) -> Outcome:
    """A search that is not made into a Fit, which would take as long as a short one does."""
    spent = Budget(monitor=Monitor(progress), **budget)
    outcome = solve(problem, "search", spent, start, False)
    if spent.monitor.interrupted:
        raise KeyboardInterrupt
    return outcome


def side_by_side(task: Callable[..., Answer], count: int, jobs: int | None) -> Iterator[Answer]:
    """task(0, **options), task(1, **options), ..., in order. It passes the options to its fits."""
    most = min(threads(jobs), count)
    ended = threading.Event()

    def watch(_: Any) -> None:
        if ended.is_set():  # only the caller's thread sees Ctrl-C
            raise KeyboardInterrupt

    # The first may have to compile, and only here can that be interrupted.
    alone = 1 if most > 1 else count
    yield from (task(number, jobs=1) for number in range(alone))
    with WorkerPool(most) as pool:
        try:
            yield from pool.imap(lambda at: task(at, jobs=1, progress=watch), range(alone, count))
        finally:
            ended.set()


def jobs_for(network: Network, jobs: int | None) -> int:
    """For tasks that each hold a copy of the data: all cores, unless memory would run short."""
    if jobs is not None:
        return threads(jobs)
    return min(threads(None), max(MOST_CELLS_HELD // max(network.stored_count, 1), 1))


def is_plain(options: Mapping[str, Any]) -> bool:
    """Whether these options of `fit` leave the budget and the problem as they are."""
    return all(
        value is None or name in ("method", "seed", "jobs") for name, value in options.items()
    )


def shown_clusters(fit: Fit, mode: int) -> np.ndarray:
    """What to call each cluster in a table: its name if the user gave names, else its number."""
    names = fit.cluster_names(mode)
    return np.array(names, object) if fit.names[mode] else np.arange(1, len(names) + 1)


def clusters_meant(partition: Any, mode: int, wanted: Any) -> list[int]:
    """Clusters from 0, each given by its name, its number, or the label of one of its members.

    partition: a Fit, or a pair of Series by label, whose clusters go by the values that they hold.
    """
    labels, cluster, names = clusters_of(partition, mode)
    if wanted is None:
        return list(range(len(names)))
    known = dict(zip(map(str, labels), cluster.tolist(), strict=True))
    noun = ("row", "column")[mode]
    if isinstance(partition, Fit):
        known |= {str(at + 1): at for at in range(len(names))}
        noun = partition.mode_nouns[-1 if mode else 0]
    known |= {name: at for at, name in enumerate(names)}
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    chosen = set()
    for key in map(str, wanted if several else [wanted]):
        matches = {c for name, c in known.items() if name.casefold() == key.strip().casefold()}
        if key not in known and len(matches) != 1:
            raise InputError(
                f"{key!r} is neither a {noun} cluster ({', '.join(names)}) nor a {noun}'s label."
            )
        chosen.add(known[key] if key in known else matches.pop())
    if not chosen:
        raise InputError("Choose at least one cluster.")
    return sorted(chosen)


def members_meant(partition: Any, mode: int, wanted: Any) -> pd.Index:
    """The labels of the units in `clusters_meant`."""
    labels, cluster, _ = clusters_of(partition, mode)
    return labels[np.isin(cluster, clusters_meant(partition, mode, wanted))]


def clusters_of(partition: Any, mode: int) -> tuple[pd.Index, np.ndarray, list[str]]:
    """One mode's labels, their clusters from 0, and the clusters' names."""
    if isinstance(partition, Fit):
        return partition.labels[mode], partition.partition[mode], partition.cluster_names(mode)
    given = pd.Series(partition[mode])
    cluster = cluster_numbers(given, given.index, ("row", "column")[mode])
    firsts = np.unique(cluster, return_index=True)[1]
    return given.index, cluster, list(map(str, given.iloc[firsts]))
