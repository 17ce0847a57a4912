"""The search of a sweep: a fit for each k, which starts from and then helps its neighbours."""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from blockfit import fitting
from blockfit.analysis.fits import BOUND_EFFORT, LARGE_CELLS, Show, is_plain, refit, searched
from blockfit.clock import clock
from blockfit.core.blockmodel import k_text
from blockfit.core.criterion import evaluate
from blockfit.core.fit import Fit
from blockfit.core.partition import Partition, block_sums
from blockfit.core.problem import Problem
from blockfit.core.solver import Outcome
from blockfit.fitting.result import distinct_optima, verdict_on
from blockfit.models.two_mode.p_median import sharing

# Where whole modes are reassigned at once, neighbours' answers make up for a shorter search.
# On a full array they do so best: its effort is for up to so many cells, and grows as their root.
FULL_SHARE, FULL_LOOKS, FULL_EFFORT, FULL_CELLS = 0.7, 5, 0.02, 40_000
# Many zeros need long runs, so only a small array gets a shorter search.
THIN_EFFORT, THIN_CELLS = 0.06, 100_000
# A fit gives this much of its effort to the bound of its row, and keeps the rest to try a proof.
SHARED_EFFORT = 0.75 * BOUND_EFFORT
_OF_THE_PARTITION = ("partition", "types", "list_ties", "describe")

Counts = tuple[int, ...]  # the clusters of each mode


class GridSearch:
    """`fits` always holds the best that is known, so the search can be cut short at any moment."""

    def __init__(
        self, problems: dict[Counts, Problem], options: dict[str, Any], show: Show
    ) -> None:
        self.problems, self.grid, self.show = problems, sorted(problems), show
        self.fits: dict[Counts, Fit] = {}
        self.met: dict[Counts, list[Partition]] = {counts: [] for counts in problems}
        self.sharing: list[Counts] = []  # fits whose bounds are shared along rows of the grid
        self.random = np.random.default_rng(options["seed"])
        # Bounds wait until the values have settled, unless the caller gave each fit a budget.
        self.bounds_last = options["method"] == "auto" and is_plain(options)
        options = (options | {"method": "search"}) if self.bounds_last else options
        self.looks, self.options = _plan(problems[self.grid[-1]], options)

    def run(self) -> None:
        for counts in self.announced(self.grid, "fit {number} of {total}, k = {k}"):
            value = partial(_value, self.problems[counts])
            self.improve(counts, min(self.starts(counts, finer=False), key=value, default=None))
        for finer in itertools.islice(itertools.cycle([True, False]), self.looks):
            order = reversed(self.grid) if finer else self.grid
            for counts in self.announced(order, "another look at k = {k}"):
                self.look(counts, finer)
        for counts in self.grid:
            for start in self.starts(counts, finer=False):
                self.offer(counts, start)
        if self.bounds_last:
            for counts in self.announced(self.grid, "a bound for k = {k}"):
                self.bound(counts)
            self.share_bounds()

    def best(self, counts: Counts) -> Fit:
        """The fit, with the equally good partitions that any of the searches met."""
        fit, problem = self.fits[counts], self.problems[counts]
        if fit.optima_complete or not self.met[counts]:
            return fit
        criterion = evaluate(problem, fit.partition).criterion
        met = [*fit.tied_partitions, *self.met[counts]]
        return fit.replace(
            list_ties=partial(distinct_optima, problem, fit.partition, criterion, met)
        )

    def announced(self, order: Iterable[Counts], text: str) -> Iterator[Counts]:
        for number, counts in enumerate(order, 1):
            if self.show:
                k = k_text(self.problems[counts].model.k)
                self.show(text.format(number=number, total=len(self.grid), k=k))
            yield counts

    def improve(self, counts: Counts, start: Partition | None) -> None:
        problem, known = self.problems[counts], self.fits.get(counts)
        fit = fitting.fit(problem, problem.model, start=start, **self.options)
        interrupted = fit.stopped == "interrupted"
        # Half a search would mislead beside whole ones, but it is better than nothing at all.
        wanted = fit.criterion < known.criterion if known else not (interrupted and self.fits)
        if wanted:
            self.fits[counts] = fit
        if interrupted:
            raise KeyboardInterrupt

    def starts(self, counts: Counts, finer: bool) -> list[Partition]:
        problem, near = self.problems[counts], sorted(_neighbours(counts, self.grid, finer))
        resized = [_resized(self.fits[other].partition, problem) for other in near]
        return [each for each in resized if problem.broken_by(each) is None]

    def offer(self, counts: Counts, partition: Partition | None) -> None:
        if partition is None:
            return
        value = _value(self.problems[counts], partition)
        if value < self.fits[counts].criterion:
            self.improve(counts, partition)
        elif value == self.fits[counts].criterion:
            self.met[counts].append(partition)

    def look(self, counts: Counts, finer: bool) -> None:
        """One run from each neighbour on that side."""
        if self.fits[counts].status == "optimal":
            return
        for start in self.starts(counts, finer):
            limit, seed = self.options.get("time_limit"), int(self.random.integers(2**31))
            deadline = None if limit is None else clock() + limit
            found = searched(self.problems[counts], start, restarts=1, seed=seed, deadline=deadline)
            self.offer(counts, found.partition)

    def bound(self, counts: Counts) -> None:
        """A proof can improve a fit, so the coarser neighbours are looked at once more."""
        problem, found = self.problems[counts], self.fits[counts]
        starts = [found.partition, *self.starts(counts, finer=False)]
        coarser = [self.fits[other] for other in _neighbours(counts, self.grid, finer=False)]
        effort = None if all(fit.status == "optimal" for fit in coarser) else BOUND_EFFORT
        if effort is not None and sharing.serves_a_row(
            problem, found.partition, self.problems.values(), SHARED_EFFORT
        ):
            self.sharing.append(counts)
            effort -= SHARED_EFFORT
        proof = self.options | {"method": "auto", "restarts": 1, "effort": effort}
        start = min(starts, key=partial(_value, problem))
        fit = refit(problem, problem.model, start, **proof)
        if fit.criterion == found.criterion:  # the search's partition and counts stand
            self.met[counts] += fit.tied_partitions
            kept = {name: getattr(found, name) for name in _OF_THE_PARTITION}
            fit = fit.replace(**kept, statistics={**fit.statistics, **found.statistics})
        self.fits[counts] = fit.replace(seconds=found.seconds + fit.seconds)

    def share_bounds(self) -> None:
        """A bound that leaves one mode free holds for every k of that mode, so it is found once."""
        known = [(self.problems[counts], self.fits[counts].partition) for counts in self.sharing]
        if self.show and known:
            self.show("bounds for the larger k")
        for at, bound in sharing.bounds_by_row(known, SHARED_EFFORT):
            fit = self.fits[self.sharing[at]]
            if bound <= fit.lower_bound:
                continue
            outcome = Outcome(fit.partition, bound, "work limit")
            *_, verdict = verdict_on(known[at][0], outcome, "auto", fit.seed, 0.0, {})
            self.fits[self.sharing[at]] = fit.replace(
                lower_bound=verdict["lower_bound"], status=verdict["status"]
            )


def _plan(finest: Problem, options: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    """How many more looks each fit gets, and the options of its search."""
    method, network = options["method"], finest.network
    if method == "search" and finest.additive and len(finest.modes) == 2 and is_plain(options):
        if network.filled >= FULL_SHARE * (cells := math.prod(network.shape)):
            growth = math.sqrt(max(cells / FULL_CELLS, 1))
            return FULL_LOOKS if cells <= LARGE_CELLS else 1, options | {
                "effort": FULL_EFFORT * growth
            }
        if network.stored_count <= THIN_CELLS:
            return 1, options | {"effort": THIN_EFFORT}
    is_fixed = any(options.get(name) is not None for name in ("fix_rows", "fix_columns"))
    return int(method != "relocation" and not is_fixed), options


def _neighbours(counts: Counts, grid: list[Counts], finer: bool) -> set[Counts]:
    """The nearest fit on that side in each mode, or in both at once for a square sweep."""
    side = [other for other in grid if (other > counts if finer else other < counts)]
    side = side if finer else side[::-1]
    in_line = [
        next((other for other in side if other[mode] == counts[mode]), None)
        for mode in range(len(counts))
    ]
    return {other for other in in_line if other} or set(side[:1])


def _value(problem: Problem, partition: Partition) -> float:
    return float(evaluate(problem, partition).criterion)


def _resized(partition: Partition, problem: Problem) -> Partition:
    """Merge the most alike clusters, or split the largest, until k is the problem's."""
    ties = problem.network.shaped(problem.relation.ties.cells)
    clusters = Partition(*(partition[mode.number].copy() for mode in problem.modes))
    for mode, cluster in enumerate(clusters[: len(problem.modes)]):
        while (have := cluster.max() + 1) != problem.k[mode]:
            sizes = [np.bincount(each) for each in clusters]
            if have < problem.k[mode]:
                largest = sizes[mode].argmax()
                cluster += cluster > largest
                cluster[np.flatnonzero(cluster == largest)[-1]] += 1
                continue
            k = (len(sizes[0]), len(sizes[1]))
            means = block_sums(ties, clusters, k) / np.outer(*sizes)
            kept, lost = _closest(means.T if mode else means, sizes[mode], sizes[1 - mode])
            cluster[cluster == lost] = kept
            cluster -= cluster > lost
    return clusters


def _closest(means: np.ndarray, sizes: np.ndarray, widths: np.ndarray) -> tuple[int, int]:
    """The two rows of `means` that Ward's method would join."""

    def loss(pair: tuple[int, int]) -> float:
        a, b = pair
        return (means[a] - means[b]) ** 2 @ widths * sizes[a] * sizes[b] / (sizes[a] + sizes[b])

    return min(itertools.combinations(range(len(sizes)), 2), key=loss)
