"""Fitting a range of k, and measuring the fits so that one can be chosen."""

from __future__ import annotations

import contextlib
import itertools
import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from blockfit import fitting
from blockfit.analysis.fits import LARGE_CELLS, Show, jobs_for, problem_of
from blockfit.analysis.inference.held_out import held_out
from blockfit.analysis.inference.resampling import (
    FEWEST_RESAMPLES,
    NO_GROUPS,
    group_numbers,
    resamples_for,
)
from blockfit.analysis.selection import choosing
from blockfit.analysis.selection.description_length import description_length
from blockfit.analysis.selection.grid_search import Counts, GridSearch
from blockfit.analysis.selection.sweep_result import Sweep
from blockfit.core.blockmodel import MAX_CLUSTERS, Blockmodel, k_text
from blockfit.core.checks import drawn, is_whole, whole
from blockfit.core.constraints import NONE
from blockfit.core.fit import Fit
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.data import as_network
from blockfit.errors import InputError

MAX_FITS = 2_500


def sweep(
    data: Any,
    k: Any,
    model: Blockmodel | None = None,
    method: str = "auto",
    *,
    square: bool = False,
    resamples: int | None = None,
    groups: Any = None,
    row_groups: Any = None,
    seed: int | None = None,
    show: Show = None,
    **options: Any,
) -> Sweep:
    """Fit every k in a range, and suggest one.

    Each fit starts from its neighbours' answers. A split cluster can keep its block types, so with
    a free image of cell-wise types and no constraints, the criterion never rises with k.

    Parameters
    ----------
    data : Network, path, DataFrame, array or graph
        The ties, as `blockfit.data.as_network` takes them.
    k : str, range or pair of ranges
        `"2:7,2:7"` or `(range(2, 8), range(2, 8))`; for one-mode data `"2:7"` or `range(2, 8)`.
    model : Blockmodel, optional
        Everything but k; by default `Blockmodel()`.
    method : str, default "auto"
        As in `blockfit.fit`.
    square : bool, default False
        Fit only as many row clusters as column clusters.
    resamples : int, optional
        The most for measuring a fit's stability; by default 320, and fewer for millions of cells.
        With 0, and for one-mode data, there is no stability or held-out error, and the fit with the
        shortest description is suggested.
    groups, row_groups : str, Series or dict, optional
        Columns, and rows, that are resampled together, as in `blockfit.analysis.confidence`.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    show : callable, optional
        Called with a line of text as the work goes on.
    **options
        Passed to each `blockfit.fit`.

    Returns
    -------
    Sweep
        The fits, with the `suggested` one and the `reason`.

    Raises
    ------
    InputError
        If the range does not suit the data, or the model's image or block penalties fix k.

    See Also
    --------
    blockfit.plots.plot_sweep : Draw the evidence.

    Examples
    --------
    >>> import blockfit
    >>> fits = blockfit.analysis.sweep("example:supreme-court", "2:3,2:3", resamples=20, seed=1)
    >>> [(fit.k, fit.criterion) for fit in fits]
    [((2, 2), 34.0), ((2, 3), 28.0), ((3, 2), 32.5), ((3, 3), 26.5)]
    """
    network, model = as_network(data), model or Blockmodel()
    if not isinstance(model.image, str) or model.block_penalties is not None:
        raise InputError(
            "An image or block penalties written in full fix k. Sweep a free, staircase or "
            "balance image."
        )
    if resamples is None:
        resamples = resamples_for(network, choosing.MOST_RESAMPLES)
    if resamples:
        resamples = whole(resamples, "resamples (0 for none)", FEWEST_RESAMPLES)
    grid, seed = _grid(k, square), drawn(seed)
    if len(grid[0]) == 1 and not network.same_units:
        span = f"{grid[0][0]}:{grid[-1][0]}"
        raise InputError(f"These data are two-mode: give a range for each, as -k {span},{span}.")
    if len(grid[0]) == 1 and not (groups is None and row_groups is None):
        raise InputError(NO_GROUPS)
    grouping = [group_numbers(network, *each) for each in enumerate((row_groups, groups))]
    # The finest is checked first, so that a mistake is named before any fit is made.
    problems = {counts: Problem(network, model.replace(k=counts)) for counts in reversed(grid)}
    read = problems[grid[-1]].relation
    for problem in problems.values():  # k changes no cell, so one copy of their costs serves all
        problem.relation.ties, problem.relation.layers = read.ties, read.layers
    search = GridSearch(problems, options | {"method": method, "seed": seed}, show)
    try:
        search.run()
        result = _measured(search, interrupted=False)
    except KeyboardInterrupt:
        if not search.fits:
            raise
        return _measured(search, interrupted=True)
    if not resamples or result.fits[0].one_mode or not (fits := choosing.candidates(result.fits)):
        return result
    jobs = jobs_for(network, options.get("jobs"))
    try:
        choice = choosing.choose(fits, resamples, grouping, seed, jobs, show)
        one_block = None if choice.k else _one_block(result.fits[0])
        result = replace(result, choice=choice, one_block=one_block)
        if network.stored_count > LARGE_CELLS:
            logging.getLogger("blockfit").info(
                f"Leaving out the held-out errors, which take long for over {LARGE_CELLS:,} cells. "
                "The suggestion does not rest on them."
            )
            return result
        return replace(result, held_out_errors=_held_out_errors(result.fits, seed, jobs, show))
    except KeyboardInterrupt:
        return replace(result, interrupted=True)


def _one_block(fit: Fit) -> Fit:
    """The same reading of the same cells, with nothing that needs several clusters."""
    assert fit.network is not None
    model = fit.model.replace(
        k=(1, 1), image="free", approach=fit.approach, row_constraints=NONE, column_constraints=NONE
    )
    return fitting.fit(fit.network, model, seed=fit.seed, jobs=1)


def _held_out_errors(fits: list[Fit], seed: int, jobs: int | None, show: Show) -> dict[Any, float]:
    """On the same folds for every k. Data that cannot be cross-validated have none."""
    errors = {}
    with contextlib.suppress(InputError):
        for fit in fits:
            if show:
                show(f"held-out error at k = {k_text(fit.k)}")
            errors[fit.k] = held_out(problem_of(fit), seed=seed, jobs=jobs).error
    return errors


def _measured(search: GridSearch, interrupted: bool) -> Sweep:
    lengths = [
        description_length(search.problems[counts], fit.partition, fit.types)
        for counts, fit in search.fits.items()
    ]
    coarsest = search.problems[search.grid[0]]
    one_block = Partition(*(np.zeros(units, np.intp) for units in coarsest.network.shape))
    baseline = description_length(coarsest, one_block)
    return Sweep(list(map(search.best, search.fits)), lengths, baseline, interrupted)


def _grid(k: Any, square: bool) -> list[Counts]:
    if isinstance(k, str):
        modes = [_span(part) for part in k.split(",")]
    elif isinstance(k, tuple) or (isinstance(k, list) and not all(map(is_whole, k))):
        modes = list(k)
    else:
        modes = [k]
    if len(modes) not in (1, 2):
        raise InputError(f"k takes one range or two, such as 2:7,2:7, not {k!r}.")
    ranges = []
    for mode in modes:
        counts = (
            list(itertools.islice(mode, MAX_CLUSTERS + 1)) if isinstance(mode, Iterable) else [mode]
        )
        if not counts or max(whole(count, "k", 1) for count in counts) > MAX_CLUSTERS:
            raise InputError(f"A range of k runs upwards, to {MAX_CLUSTERS} at most, such as 2:7.")
        ranges.append(sorted(set(map(int, counts))))
    grid = [each for each in itertools.product(*ranges) if not square or len(set(each)) == 1]
    if not 0 < len(grid) <= MAX_FITS:
        raise InputError(
            f"A sweep takes 1 to {MAX_FITS:,} fits, and this k asks for {len(grid):,}."
        )
    return grid


def _span(text: str) -> range:
    ends = text.split(":")
    if len(ends) > 2 or not all(end.strip().isdecimal() for end in ends):
        raise InputError(f"{text!r} is not a range of k. Write 2:7, or one number.")
    return range(int(ends[0]), int(ends[-1]) + 1)
