"""Fits over a range of k, and which k to choose."""

from __future__ import annotations

import contextlib
import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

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
from blockfit.analysis.selection.choosing import Choice, Stability
from blockfit.analysis.selection.description_length import description_length
from blockfit.analysis.selection.grid_search import Counts, GridSearch
from blockfit.core import finding
from blockfit.core.blockmodel import MAX_CLUSTERS, Blockmodel, k_text
from blockfit.core.checks import drawn, is_whole, whole
from blockfit.core.constraints import NONE
from blockfit.core.fit import Fit
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.result import Part, Result, grid
from blockfit.core.summary import optima_count
from blockfit.core.table import Column, Table, table_of
from blockfit.core.wording import rounded_down
from blockfit.data import as_network
from blockfit.errors import InputError

MAX_FITS = 2_500
_MODES = ("row", "column")


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    """Fits over a range of k and the k to choose, as `sweep` gives them.

    Attributes
    ----------
    fits : list of Fit
        In order of k; `sweep[4, 5]` picks one.
    lengths : list of float
        Each fit's description length in bits.
    one_block_length : float
        That of no partition at all.
    interrupted : bool
        Ctrl-C cut the sweep short, and `fits` holds those that were finished.
    choice : Choice or None
        The stability that was measured, and the k that it points to. None for one-mode data, and
        wherever else the suggestion rests on the description length.
    one_block : Fit or None
        The fit of a single block, if that is the suggestion.
    held_out_errors : dict
        By k, for the fits that have one.
    """

    fits: list[Fit]
    lengths: list[float]
    one_block_length: float
    interrupted: bool = False
    choice: Choice | None = None
    one_block: Fit | None = None
    held_out_errors: dict[Any, float] = field(default_factory=dict)

    def __getitem__(self, k: Any) -> Fit:
        return {fit.k: fit for fit in self.fits}[k]

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    @property
    def suggested(self) -> Fit:
        """The finest fit whose clusters are stable, or else the single block.

        Without a `choice` it is the fit with the shortest description.
        """
        if self.choice is not None:
            return self.one_block or self[self.choice.k]
        return self.fits[int(np.argmin(self.lengths))]

    @property
    def elbow(self) -> Fit | None:
        """The fit farthest below the straight line from the coarsest fit to the finest."""
        clusters = np.array([sum(_counts(fit.k)) for fit in self.fits])
        values = np.array([fit.criterion for fit in self.fits])
        line = np.interp(clusters, clusters[[0, -1]], values[[0, -1]])
        depth = line - values
        return self.fits[depth.argmax()] if depth.max() > 1e-9 * values.max() else None

    @property
    def reason(self) -> str:
        """Why `suggested` was chosen, in words."""
        if self.choice is None:
            return self._shortest()
        grid = [fit.k for fit in choosing.candidates(self.fits)]
        text = choosing.reason_for(self.choice, grid)
        if len(grid) < len(self.fits):
            text += (
                " The range stops short of a cluster for each row or column, which would be stable "
                "whatever the data."
            )
        return text

    def _shortest(self) -> str:
        best, elbow, shortest = self.suggested, self.elbow, min(self.lengths)
        saved = self.one_block_length - shortest
        text = f"k = {k_text(best.k)} has the shortest description"
        if len(self.fits) > 1:
            second = int(np.argsort(self.lengths, kind="stable")[1])
            lead = self.lengths[second] - shortest
            text += f", {lead:,.1f} bits shorter than k = {k_text(self.fits[second].k)}"
        if saved <= 0:
            return (
                text + ". But no fit is shorter than a single block: the model finds no structure."
            )
        text += f" and {saved:,.0f} bits shorter than a single block."
        ends = zip(*map(_counts, (self.fits[0].k, best.k, self.fits[-1].k)), strict=True)
        if any(least < count == most for least, count, most in ends):
            text += " It lies on the edge of the range, so a larger k may be shorter still."
        if elbow is None:
            return text + " The criterion has no elbow in this range."
        if elbow is best:
            return text + " The elbow of the criterion agrees."
        return text + (
            f" The elbow, after which another cluster gains less than the average, is at "
            f"k = {k_text(elbow.k)}."
        )

    def table(self) -> pd.DataFrame:
        """Give a DataFrame with a row for each fit: its k, criterion, bound and the evidence."""
        names = ["k"] if self.fits[0].one_mode else ["row_clusters", "column_clusters"]
        table = pd.DataFrame([_counts(fit.k) for fit in self.fits], columns=names)
        for name in ("criterion", "lower_bound", "status", "n_optima", "optima_complete"):
            table[name] = [getattr(fit, name) for fit in self.fits]
        table["description_length"] = self.lengths
        if self.held_out_errors:
            table["held_out_error"] = [self.held_out_errors.get(fit.k, np.nan) for fit in self.fits]
        for mode, noun in enumerate(_MODES if self.choice else ()):
            found = [self._stability(fit, mode) for fit in self.fits]
            table[f"{noun}_stability"] = [each.jaccard if each else np.nan for each in found]
        return table

    def _stability(self, fit: Fit, mode: int) -> Stability | None:
        return self.choice.measured.get((fit.k, mode)) if self.choice else None

    def tables(self) -> dict[str, Table]:
        first, data = self.fits[0], self.table()
        kinds = [finding.cluster_noun(first, mode) for mode in (0, 1)]
        marks = {"suggested": self.suggested, "elbow": None if self.choice else self.elbow}
        shown = data.assign(
            status=data["status"] == "optimal",
            partitions=list(map(optima_count, self.fits)),
            mark=[", ".join(name for name in marks if marks[name] is fit) for fit in self.fits],
        )
        columns: dict[str, Column] = dict.fromkeys(
            ("k", "row_clusters"), kinds[0].many.capitalize()
        )
        columns |= {"column_clusters": kinds[1].many.capitalize(), "criterion": "Criterion"}
        if self._has_bounds:
            columns |= {"lower_bound": "Lower bound", "status": "Proved best"}
        columns |= {"partitions": "Equally good partitions", "description_length": ("Bits", ",.1f")}
        columns["held_out_error"] = "Held-out error", ".1%"
        for noun, kind in zip(_MODES, kinds, strict=True):
            stability = f"{kind.one.capitalize()} stability"
            columns[f"{noun}_stability"] = stability, lambda x: f"{rounded_down(x):.2f}"
        title = f"Fits with different numbers of {kinds[0].many}"
        table = table_of(title, " ".join(self._notes()), shown, columns | {"mark": ""})
        return {"fits": table._replace(data=data, keys=len(first.mode_nouns))}

    @property
    def _has_bounds(self) -> bool:
        return any(fit.lower_bound > 0 or fit.status == "optimal" for fit in self.fits)

    def _notes(self) -> tuple[str, str]:
        """On the figures of the fits, and on the evidence for each."""
        nouns = self.fits[0].nouns
        evidence = "Bits are the length of the data's description by the fit; shorter is better."
        if self.held_out_errors:
            evidence += (
                f" The held-out error is the share of hidden {nouns.cell.many} it gets wrong."
            )
        if self.choice:
            evidence += (
                f" Stability is the Jaccard index of the {nouns.cluster(0).one} that resamples "
                "find again least well, from 0 to 1; it is measured only where the choice needs it."
            )
        cost = "The criterion is the cost of what breaks the pattern."
        if self._has_bounds:
            return f"{cost} No partition is below the lower bound.", evidence
        return f"{cost} Each is the least that was found, and none is proved best.", evidence

    def parts(self) -> Iterable[Part]:
        table = self.tables()["fits"]  # in two halves, since it is too wide for a terminal
        k, cut = table.keys, list(table.cells).index("Bits")
        halves = range(cut), [*range(k), *range(cut, table.cells.shape[1])]
        criteria, evidence = (
            grid(table._replace(cells=table.cells.iloc[:, list(columns)]), note)
            for columns, note in zip(halves, self._notes(), strict=True)
        )
        yield evidence
        if self.interrupted:
            yield "Interrupted: these are the fits so far."
        reason = self.reason
        for mode, noun in enumerate(_MODES):
            reason = reason.replace(
                f"{noun} clusters", finding.cluster_noun(self.fits[0], mode).many
            )
        yield f"Suggested: {reason}"
        if self.choice is None and not self.fits[0].one_mode:
            yield (
                "This sweep did not measure stability. On real votes the description goes on "
                "shortening long after the clusters have ceased to be stable."
            )
        yield criteria
        yield f"The method was {self.fits[0].method}, and the random seed {self.fits[0].seed}."

    def fields(self) -> dict[str, Any]:
        fits = []
        for fit, bits in zip(self.fits, self.lengths, strict=True):
            figures: dict[str, Any] = {"description_length": bits}
            figures["held_out_error"] = self.held_out_errors.get(fit.k)
            for mode, noun in enumerate(_MODES):
                stability = self._stability(fit, mode)
                figures[f"{noun}_stability"] = stability and stability._asdict()
            fits.append(fit.fields() | figures)
        return {
            "rule": "stability" if self.choice else "description length",
            "suggested": _plain(self.suggested.k),
            "elbow": self.elbow and _plain(self.elbow.k),
            "reason": self.reason,
            "one_block_length": self.one_block_length,
            "interrupted": self.interrupted,
            "fits": fits,
            "one_block": self.one_block and self.one_block.fields(),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Sweep:
        """Rebuild a sweep from plain values.

        Parameters
        ----------
        saved : dict
            What `to_dict` gave.

        Returns
        -------
        Sweep
            The sweep, whose fits are without their data.
        """
        fits = [Fit.from_dict(fit) for fit in saved["fits"]]
        lengths = [fit["description_length"] for fit in saved["fits"]]
        errors, measured = {}, {}
        for fit, figures in zip(fits, saved["fits"], strict=True):
            if (error := figures.get("held_out_error")) is not None:
                errors[fit.k] = error
            for mode, noun in enumerate(_MODES):
                if stability := figures.get(f"{noun}_stability"):
                    measured[fit.k, mode] = Stability(**stability)
        one_block = Fit.from_dict(saved["one_block"]) if saved.get("one_block") else None
        choice = Choice(None if one_block else tuple(saved["suggested"]), measured)
        return cls(
            *(fits, lengths, saved["one_block_length"], saved["interrupted"]),
            choice=choice if measured else None,
            one_block=one_block,
            held_out_errors=errors,
        )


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


def _counts(k: Any) -> Counts:
    return k if isinstance(k, tuple) else (k,)


def _plain(k: Any) -> Any:
    return list(k) if isinstance(k, tuple) else k
