"""Choosing k and l for two-mode data: the finest model whose clusters are stable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from blockfit.analysis.fits import Show, problem_of, side_by_side
from blockfit.analysis.inference.resampling import (
    FEWEST_RESAMPLES,
    STABLE_JACCARD,
    Resampler,
    best_jaccard,
)
from blockfit.core.blockmodel import k_text
from blockfit.core.fit import Fit
from blockfit.core.wording import rounded_down

MOST_RESAMPLES = 320
# Resamples are doubled until the threshold is this many standard errors away.
STANDARD_ERRORS = 3


class Stability(NamedTuple):
    """jaccard: the least mean Jaccard index of one mode's clusters.
    close: the resamples ran out before it was clear on which side of the threshold that lies.
    groups: how many groups the other mode was drawn in, if any were given.
    """

    jaccard: float
    resamples: int
    close: bool
    groups: int | None

    @property
    def stable(self) -> bool:
        return self.jaccard >= STABLE_JACCARD


Stabilities = dict[tuple[Any, int], Stability]  # by k and mode


class Choice(NamedTuple):
    """k: None if no model is stable."""

    k: tuple[int, int] | None
    measured: Stabilities


def candidates(fits: Sequence[Fit]) -> list[Fit]:
    """Clusters of one unit each come back in every resample, whatever the data."""
    return [fit for fit in fits if all(fit.k[mode] < len(fit.labels[mode]) for mode in (0, 1))]


def choose(
    fits: Sequence[Fit],
    most: int,
    groups: Sequence[np.ndarray | None],
    seed: int,
    jobs: int | None,
    show: Show,
) -> Choice:
    """Each k is judged once, at its largest l, where the columns hold the rows back least.

    Trying every l would give a doubtful k many chances to pass.
    groups: the `group_numbers` of the rows and of the columns.
    """
    measured: Stabilities = {}

    def stability(fit: Fit, mode: int) -> Stability:
        if (fit.k, mode) not in measured:
            if show:
                show(f"stability of the {fit.mode_nouns[mode]}s at k = {k_text(fit.k)}")
            measured[fit.k, mode] = _measure(fit, mode, most, groups[1 - mode], seed, jobs)
        return measured[fit.k, mode]

    widest = {fit.k[0]: fit for fit in fits}
    stable = [count for count, fit in widest.items() if stability(fit, 0).stable]
    if not stable or max(stable) == 1 < len(widest):  # one cluster is stable whatever the data
        return Choice(None, measured)
    rivals = [fit for fit in reversed(fits) if fit.k[0] == max(stable)]
    for fit in rivals:
        if stability(fit, 1).stable and stability(fit, 0).stable:
            return Choice(fit.k, measured)
    rivals.sort(key=lambda fit: -stability(fit, 1).jaccard)
    return Choice(next(fit.k for fit in rivals if stability(fit, 0).stable), measured)


def _measure(
    fit: Fit, mode: int, most: int, groups: np.ndarray | None, seed: int, jobs: int | None
) -> Stability:
    """The resamples are those of `confidence` with this seed, and the same for every k."""
    resampler, cluster = Resampler(problem_of(fit), mode, seed, groups), fit.partition[mode]
    indices: list[np.ndarray] = []

    def refitted(number: int, **options: Any) -> np.ndarray:
        return best_jaccard(cluster, resampler(len(indices) + number, **options))

    while True:
        more = min(max(len(indices), FEWEST_RESAMPLES), most - len(indices))
        indices += list(side_by_side(refitted, more, jobs))
        means = np.mean(indices, 0)
        doubt = STANDARD_ERRORS * np.std(indices, 0, ddof=1) / np.sqrt(len(indices))
        close = bool((means - doubt).min() < STABLE_JACCARD <= (means + doubt).min())
        if not close or len(indices) == most:
            count = None if groups is None else int(groups.max()) + 1
            return Stability(float(means.min()), len(indices), close, count)


def reason_for(choice: Choice, grid: Sequence[tuple[int, int]]) -> str:
    k, measured = choice
    widest = {each[0]: each for each in grid}
    finer = [each for count, each in widest.items() if count > (k[0] if k else 1)]
    rule = f"a mean Jaccard index of {STABLE_JACCARD} or more"
    if k is None:
        best = max(finer, key=lambda each: measured[each, 0].jaccard)
        text = (
            f"the single block, k = 1,1. No model in this range divides the rows into clusters "
            f"that are all stable, with {rule}. The nearest is k = {k_text(best)}, whose "
            f"weakest has {_figure(measured[best, 0])}."
        )
    else:
        text = (
            f"k = {k_text(k)}. It has the most row clusters that are all stable, with {rule}; "
            f"the weakest has {_figure(measured[k, 0])}. {_columns(k, measured[k, 1], grid)}"
        )
        if not finer and len(widest) > 1:
            text += " This k is the top of the range, so a larger one may be stable too."
    deciding = [(each, 0) for each in finer] + ([(k, 0), (widest[k[0]], 0), (k, 1)] if k else [])
    if close := sorted({each for each, mode in deciding if measured[each, mode].close}):
        text += (
            f" It is a close call at k = {' and '.join(map(k_text, close))}, so another seed may "
            "decide otherwise."
        )
    for mode, noun in enumerate(("columns", "rows")):
        if count := next((each.groups for (_, at), each in measured.items() if at == mode), None):
            text += f" The {noun} were resampled in {count:,} groups."
    if k is not None:
        text += " Stable clusters need not be separate blocs; `validate` tests that."
    return text


def _columns(k: tuple[int, int], columns: Stability, grid: Sequence[tuple[int, int]]) -> str:
    """How l was chosen."""
    tried = [each[1] for each in grid if each[0] == k[0]]
    weakest = f"the weakest has {_figure(columns)}"
    if len(tried) == 1:
        return (
            f"No other number of column clusters was tried with it; these are "
            f"{'' if columns.stable else 'not all '}stable, and {weakest}."
        )
    if not columns.stable:
        return (
            "No number of column clusters is stable with it, so it has the number that comes "
            f"nearest; {weakest}."
        )
    edge = ", which is the top of their range" * (k[1] == tried[-1])
    return f"With these it has the most column clusters that are stable too{edge}; {weakest}."


def _figure(stability: Stability) -> str:
    return f"{rounded_down(stability.jaccard):.2f}"
