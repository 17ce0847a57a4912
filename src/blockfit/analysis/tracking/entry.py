"""`track`: the periods alone, the switch cost, the periods together, and then the bounds."""

import logging
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.comparison.renames import UN_STATES, name_groups
from blockfit.analysis.fits import Show, searched, side_by_side
from blockfit.analysis.tracking.moves import Evidence
from blockfit.analysis.tracking.periods import cut, dated_votes, named_arrays
from blockfit.analysis.tracking.result import Tracking
from blockfit.analysis.tracking.scoring import scores_of
from blockfit.analysis.tracking.search import JointSearch, Solution
from blockfit.analysis.tracking.switch_cost import Noise
from blockfit.analysis.tracking.timeline import Timeline
from blockfit.analysis.tracking.typical import distances_of
from blockfit.clock import clock
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import drawn, number, threads
from blockfit.core.description import versions
from blockfit.core.partition import Partition
from blockfit.core.solver import Budget, Monitor
from blockfit.core.threads import serial_algebra
from blockfit.errors import InputError
from blockfit.fitting.methods import solve

DEFAULT_EFFORT = 0.1
_OWN_RESTARTS = 8  # for each period alone


def track(
    arrays: Any,
    model: Blockmodel,
    switch_cost: float | str = "auto",
    *,
    every: str | None = None,
    groups: Any = None,
    renamed: Any = None,
    un_states: bool = True,
    seed: int | None = None,
    jobs: int | None = None,
    effort: float | None = None,
    show: Show = None,
) -> Tracking:
    """Fit one model to many periods, so that blocs keep their identity and moves stand out.

    Ctrl-C returns the best answer so far, once each period has been fitted alone.

    Parameters
    ----------
    arrays : list, dict or vote records
        The periods' data in order of time, as a list or by name; with `every`, vote records. Rows
        are the units, matched by label. Each period has its own columns and its own image.
    model : Blockmodel
        The model of every period.
    switch_cost : float or "auto", default "auto"
        What a unit adds to the criterion by changing bloc. With "auto" it is the least at which
        noise alone moves 1 unit in 400 in a step, or fewer if few units move at all.
    every : str, optional
        Cut the records into periods of so many years ("5y") or sessions ("2s").
    groups : str, Series or dict, optional
        Columns of a period to draw together, in the resamples behind confidence and the switch
        cost: an attribute such as "title", or each column's group by label, as in `confidence`.
    renamed : dict, DataFrame or path, optional
        Old labels and their new ones: a mapping, or a table with both on each row.
    un_states : bool, default True
        Whether to match the former and present names of UN members too.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    jobs : int, optional
        The number of threads; all cores by default.
    effort : float, optional
        Counted work for each period, in about seconds, for the search; its bound gets half. The
        default is 0.1.
    show : callable, optional
        Called with a line of text as the work goes on.

    Returns
    -------
    Tracking
        Each unit's bloc in each period, and the moves.

    Raises
    ------
    InputError
        If the periods cannot be read, or the model does not suit them.

    See Also
    --------
    compare : Compare two separate fits.
    blockfit.plots.plot_tracking : Draw the blocs through time.

    Examples
    --------
    >>> import blockfit
    >>> cases = blockfit.read("example:supreme-court").to_frame()
    >>> halves = {"odd": cases.iloc[:, ::2], "even": cases.iloc[:, 1::2]}
    >>> tracking = blockfit.analysis.track(halves, blockfit.Blockmodel(k=(2, 2)), seed=1)
    >>> tracking.rows.shape, len(tracking.moves)
    ((9, 2), 0)
    """
    seed, jobs = drawn(seed), threads(jobs)
    effort = DEFAULT_EFFORT if effort is None else number(effort, "effort", 0)
    given_cost = _given_cost(switch_cost)
    same_unit = name_groups(renamed) + list(UN_STATES if un_states else ())
    if every is None:
        networks = named_arrays(arrays)
        sources = list(networks.values())
    else:
        sources = [dated_votes(arrays)]
        networks = cut(sources[0], every)
    started, timeline = clock(), Timeline(networks, model, same_unit, groups)
    for reason in timeline.periods[0].problem.idle_options():
        logging.getLogger("blockfit").warning(reason)
    show = show or (lambda _: None)
    for_cost, for_search, for_moves = np.random.SeedSequence(seed).spawn(3)
    bounds = [Fraction(0)] * len(networks)

    def report(criterion: float) -> None:
        show(f"all periods: criterion {criterion:.10g}")

    def result(interrupted: bool) -> Tracking:
        evidence, cost = _evidence(timeline, search.best), search.switch_cost
        confidence = evidence.confidence(cost, np.random.default_rng(for_moves))
        return Tracking(
            **_clusters(evidence),
            **_figures(evidence, cost, bounds),
            moves=evidence.table().assign(confidence=confidence),
            distances=distances_of(evidence),
            grouped_by=groups if groups is None or isinstance(groups, str) else "group",
            switch_cost=cost,
            cost_from_data=given_cost is None,
            model=model,
            seed=seed,
            effort=effort,
            seconds=clock() - started,
            interrupted=interrupted,
            renamed=timeline.renamed,
            label_groups=timeline.groups,
            every=every,
            sources=[each.provenance | {"checksum": each.checksum} for each in sources],
            versions=versions(),
            evidence=evidence,
        )

    with serial_algebra():
        own = []
        for name, period in zip(timeline.names, timeline.periods, strict=True):
            show(f"fitting period {name} alone")
            found = searched(period.problem, None, seed=seed, jobs=jobs, restarts=_OWN_RESTARTS)
            assert found.partition is not None
            own.append(period.unpadded(found.partition))
        noise, cost = None, given_cost
        if cost is None:
            noise = Noise(timeline.periods, own, np.random.default_rng(for_cost))
            cost = noise.switch_cost()
        search = JointSearch(timeline, own, cost, np.random.default_rng(for_search))
        try:
            search.run(effort / 2, report)
            if noise is not None:
                search.charge(noise.switch_cost(search.moving))
            search.run(effort / 2, report)
            _raise_bounds(bounds, timeline, own, Budget(seed, jobs, effort=effort / 2), show)
            return result(interrupted=False)
        except KeyboardInterrupt:
            return result(interrupted=True)


def _given_cost(switch_cost: Any) -> float | None:
    if not isinstance(switch_cost, str):
        return number(switch_cost, "The switch cost", 0, 1e100)
    if switch_cost != "auto":
        raise InputError(f'The switch cost is a number or "auto", not {switch_cost!r}.')
    return None


def _raise_bounds(
    bounds: list[Fraction], timeline: Timeline, own: Sequence[Partition], budget: Budget, show: Show
) -> None:
    """No tracking costs less than its periods do alone, each with empty clusters allowed."""

    def bound(at: int, jobs: int, progress: Any = None) -> None:
        period, monitor = timeline.periods[at], Monitor(progress)
        share = budget.replace(jobs=jobs, restarts=1, monitor=monitor)
        bounds[at] = solve(period.problem, "auto", share, period.padded(*own[at]), False).bound
        if monitor.interrupted:
            raise KeyboardInterrupt

    for done, _ in enumerate(side_by_side(bound, len(bounds), budget.jobs), 1):
        if show:
            show(f"bounded {done} of {len(bounds)} periods")


def _evidence(timeline: Timeline, solution: Solution) -> Evidence:
    """Clusters that the model does not tell apart go in order of mean tie, most positive first."""
    paths, columns = solution.paths, solution.columns
    if timeline.periods[0].is_free:
        blocs, clusters = timeline.periods[0].k
        rows = np.concatenate([paths[at, units] for at, units in enumerate(timeline.units)])
        means = np.concatenate([np.nanmean(cells, axis=1) for cells in timeline.cells])
        paths = _ranks(rows, means, blocs)[paths]
        columns = [
            _ranks(cluster, np.nansum(cells, axis=0), clusters)[cluster]
            for cluster, cells in zip(columns, timeline.cells, strict=True)
        ]
    return Evidence(timeline, np.where(timeline.present, paths, -1), columns)


def _ranks(cluster: np.ndarray, ties: np.ndarray, count: int) -> np.ndarray:
    sizes = np.bincount(cluster, minlength=count)
    means = np.bincount(cluster, ties, count) / np.maximum(sizes, 1)
    return np.lexsort((-means, sizes == 0)).argsort()


def _clusters(evidence: Evidence) -> dict[str, Any]:
    timeline = evidence.timeline
    names = pd.Index(timeline.names, name="period")
    rows = pd.DataFrame(evidence.rows.T + 1, timeline.labels, names, "Int64")
    columns = {
        name: pd.Series(cluster + 1, network.column_labels, name="cluster")
        for name, cluster, network in zip(names, evidence.columns, timeline.networks, strict=True)
    }
    return {"rows": rows.mask(~timeline.present.T), "columns": columns}


def _figures(evidence: Evidence, switch_cost: float, bounds: list[Fraction]) -> dict[str, Any]:
    """Nothing that the search says of its answer is trusted."""
    bound, scores = sum(bounds), scores_of(evidence, switch_cost)
    in_floats = any(each.problem.network.decimals is None for each in evidence.timeline.periods)
    if in_floats and bound and math.isclose(scores.criterion, bound, rel_tol=1e-11):
        # The images stay those that a later check, which adds floats, will find.
        scores = scores_of(evidence, switch_cost, exact=True)._replace(images=scores.images)
    if bound > scores.criterion:
        raise RuntimeError(f"blockfit has a bug: track bounded {scores.criterion} by {bound}.")
    criterion, optimal = float(scores.criterion), bound == scores.criterion
    return {
        "criterion": criterion,
        "lower_bound": criterion if optimal else min(float(bound), math.nextafter(criterion, 0)),
        "status": "optimal" if optimal else "feasible",
        "period_criteria": list(map(float, scores.period_criteria)),
        "period_bounds": list(map(float, bounds)),
        "images": scores.images,
    }
