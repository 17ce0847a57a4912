"""Finding the lines of the alpha path.

A partition with an image costs alpha * N + (1 - alpha) * P: a line. The optimum is the least of
these lines, so it is concave and piecewise linear. Solving where two known lines cross either
finds a lower line or confirms a breakpoint (Eisner and Severance's method).
"""

from __future__ import annotations

import itertools
import logging
import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from blockfit import fitting
from blockfit.analysis.fits import BOUND_EFFORT, LARGE_CELLS, LIMITS, Show, is_plain, searched
from blockfit.analysis.selection.envelope import Envelope, Line
from blockfit.core.checks import threads
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem

ANCHORS = 5  # evenly spaced values of alpha that get a whole fit before any crossing does
RESTARTS_AT_A_CROSSING = 3
# No whole proof follows a short one that reaches less than this share of the criterion, if both
# modes have more units than the second.
HOPELESS_SHARE, MOST_ENUMERATED = 0.8, 24
FLOOR_EFFORT = 0.03  # for the bounds that then only give each stretch a floor
LARGEST_DENOMINATOR = 10**7
ANCHOR_EFFORT = 0.08  # the least with which a search recombines its runs
# The default search: the points of each pass over the range, and the runs at each point.
PASSES, RUNS_AT_A_POINT, RUNS_AT_AN_END = range(11, 19), 2, 12
POLISH_EFFORT, POLISH_CELLS = 0.001, 40_000  # of a crossing's one run; it grows as the root
MOST_POLISHED_CELLS = 2_000_000_000  # over all the crossings of large data
OPTIMA_TAKEN = 4
# The search holds weights up to the first in 8 bits, and up to the second in 16.
NARROW_WEIGHT, WIDE_WEIGHT = 48, 8_000


class Priced(NamedTuple):
    """totals: (blocks, options, 2) the negative and positive part of each block's every cost."""

    partition: Partition
    totals: np.ndarray


class Tracer:
    def __init__(
        self, problem: Problem, low: Fraction, high: Fraction, options: dict[str, Any], show: Show
    ) -> None:
        self.problem, self.low, self.high = problem, low, high
        self.options, self.show = options, show
        self.envelope = Envelope(low, high)
        self.bounds: dict[Fraction, Fraction] = {}  # at each alpha that was solved
        self.cells, self.jobs = problem.network.stored_count, threads(options.get("jobs"))
        # Lines and bounds are counted in this. The problem's own alpha is 1/2.
        self.unit = 2 * problem.relation.unrounded.unit
        self.exact = problem.relation.ties.cells.dtype.kind == "i"
        self.random, self.fits = np.random.default_rng(options["seed"]), 0

    def trace(self, reference: Fraction) -> None:
        options, method = self.options, self.options["method"]
        anchors = list(dict.fromkeys([reference, *self.spaced(ANCHORS)]))
        if method == "search" and is_plain(options):
            self.solve(reference, options)
            return self.explore()
        if method == "auto" and is_plain(options):
            if not self.proves(anchors):
                self.search_anchors(anchors)
                return self.explore()
        else:
            shares = [self.solve(alpha, options) for alpha in anchors]
            if method == "search" or (method == "auto" and min(shares) < 1):
                options = options | {"method": "search"}
                if all(options.get(name) is None for name in LIMITS):
                    options["restarts"] = RESTARTS_AT_A_CROSSING
        while knots := [knot for knot in self.envelope.knots if knot not in self.bounds]:
            self.solve(knots[len(knots) // 2], options)

    def proves(self, anchors: list[Fraction]) -> bool:
        """Whether `auto` proves them all. A failure is dear, so the likeliest ones come first."""
        problem, shares = self.problem, dict[Fraction, Fraction]()
        # Enumerating a small mode can close any gap, so there a short proof foretells nothing.
        foretells = len(problem.modes) == 2 and min(problem.network.shape) > MOST_ENUMERATED
        hopeless = not self.exact
        if foretells or hopeless:
            for alpha in anchors:
                shares[alpha] = self.bound(alpha, FLOOR_EFFORT if hopeless else BOUND_EFFORT)
                hopeless |= shares[alpha] < HOPELESS_SHARE
            order = sorted(
                (alpha for alpha in anchors if shares[alpha] < 1), key=shares.__getitem__
            )
        else:
            order = [anchors[0], *sorted(anchors[1:], key=lambda alpha: alpha * (1 - alpha))]
        if not hopeless and all(self.solve(alpha, self.options) == 1 for alpha in order):
            return True
        for alpha in anchors:
            if alpha not in self.bounds:
                self.bound(alpha, FLOOR_EFFORT)
        return False

    def bound(self, alpha: Fraction, effort: float) -> Fraction:
        return self.solve(alpha, self.options | {"effort": effort, "restarts": RUNS_AT_A_POINT})

    def search_anchors(self, anchors: list[Fraction]) -> None:
        """A whole search at the first, and a shorter one at the others, unless they are proved."""
        for alpha in anchors:
            start = self.envelope.around(alpha)[0]
            if start.at(alpha) > self.bounds[alpha]:
                effort = None if alpha == anchors[0] else ANCHOR_EFFORT
                self.search(alpha, start, {"effort": effort, "jobs": self.jobs})

    def explore(self) -> None:
        if self.cells > LARGE_CELLS:
            logging.getLogger("blockfit").info(
                "These data are large, so the path gets a shorter search, which may miss small "
                "stretches. A narrower range of alpha shows more of them."
            )
        self.survey()
        self.polish()

    def survey(self) -> None:
        """To and fro over the range, with a fresh run and one from the best of the point before."""
        budget, is_large = (
            {"restarts": RUNS_AT_A_POINT, "jobs": self.jobs},
            self.cells > LARGE_CELLS,
        )
        ends = [self.low, self.high]
        for end in () if is_large else ends:  # no neighbour leads to what is best only here
            start = self.envelope.around(end)[0]
            self.search(_simple(end, NARROW_WEIGHT), start, budget | {"restarts": RUNS_AT_AN_END})
        for points in PASSES[:1] if is_large else PASSES:
            # Evenly spaced in the ratio of the two weights, with which the partition changes.
            first, last = (float(end / (1 - end)) for end in ends)
            odds = np.geomspace(first, last, points)
            alphas = [Fraction(each) / (1 + Fraction(each)) for each in odds.tolist()]
            for before, alpha in itertools.pairwise([alphas[0], *alphas]):
                self.search(_simple(alpha, NARROW_WEIGHT), self.envelope.around(before)[0], budget)
            ends.reverse()

    def polish(self) -> None:
        """One short run at each crossing, from one of the two partitions that meet there."""
        growth = math.sqrt(max(self.cells / POLISH_CELLS, 1))
        budget = {"restarts": 1, "effort": POLISH_EFFORT * growth}
        most = MOST_POLISHED_CELLS // self.cells if self.cells > LARGE_CELLS else math.inf
        seen: set[tuple[int, int]] = set()
        while len(seen) < most and (
            knots := [knot for knot in self.envelope.knots if _key(knot) not in seen]
        ):
            seen.add(_key(knot := knots[self.random.integers(len(knots))]))
            near = self.envelope.around(knot)
            self.search(_simple(knot, WIDE_WEIGHT), near[self.random.integers(len(near))], budget)

    def spaced(self, count: int) -> list[Fraction]:
        return [self.low + (self.high - self.low) * at / (count - 1) for at in range(count)]

    def search(self, alpha: Fraction, start: Line, budget: dict[str, Any]) -> None:
        self.announce(alpha)
        problem, seed = self.problem.with_alpha(alpha), int(self.random.integers(2**31))
        outcome = searched(problem, start.source.partition, seed=seed, **budget)
        # Partitions that cost the same here part on either side.
        for partition in [outcome.partition, *itertools.islice(outcome.optima, 1, OPTIMA_TAKEN)]:
            assert partition is not None
            is_start = all(map(np.array_equal, partition, start.source.partition))
            self.add(start.source if is_start else self.priced(partition), alpha)

    def solve(self, alpha: Fraction, options: dict[str, Any]) -> Fraction:
        """Add the best line at this alpha; the share of its value that is proved."""
        self.announce(alpha)
        start = next((line.source.partition for line in self.envelope.around(alpha)), None)
        problem = self.problem.with_alpha(alpha)
        fit = fitting.fit(problem, problem.model, start=start, **options)
        value = self.add(self.priced(fit.partition), alpha).at(alpha)
        bound = Fraction(0)
        if self.exact and fit.status == "optimal":
            bound = value
        elif self.exact:
            share = Fraction(fit.lower_bound) / Fraction(fit.criterion)
            bound = value * share * (1 - Fraction(1, 10**12))
        self.bounds[alpha] = max(bound, self.bounds.get(alpha, bound))
        if fit.stopped == "interrupted":  # its partition and bound hold all the same
            raise KeyboardInterrupt
        return self.bounds[alpha] / value if value else Fraction(1)

    def announce(self, alpha: Fraction) -> None:
        self.fits += 1
        if self.show:
            self.show(f"fit {self.fits}, alpha = {float(alpha):.4f}")

    def priced(self, partition: Partition) -> Priced:
        costs = self.problem.sized_for(partition).relation.unrounded
        parts = costs.options.astype(object) * costs.sums(partition)[:, :, None].astype(object)
        totals = (parts[..., :2] + parts[..., 2:]).reshape(-1, parts.shape[2], 2)
        if (scale := 2 * costs.unit / self.unit) != 1:  # with a free k
            totals = totals * scale
        return Priced(partition, totals)

    def line(self, priced: Priced, alpha: Fraction) -> Line:
        """With the image that is best at this alpha."""
        totals, weights = priced.totals, [alpha.numerator, alpha.denominator - alpha.numerator]
        chosen = (totals @ np.array(weights, object)).argmin(1)
        parts = list(totals[range(len(totals)), chosen].sum(0))
        if not self.exact:  # or rounding would make one line many
            parts = [Fraction(f"{float(part):.11g}") for part in parts]
        return Line(parts[0], parts[1], priced)

    def add(self, priced: Priced, alpha: Fraction) -> Line:
        """Add the partition's line at alpha. At a new knot either side may have a better image."""
        knots = self.envelope.add(found := self.line(priced, alpha))
        while knots:
            for line in self.envelope.around(knot := knots.pop()):
                knots += self.envelope.add(self.line(line.source, knot))
        return found


def _simple(alpha: Fraction, most: int) -> Fraction:
    """The nearest alpha that weighs the signs by whole numbers up to `most`, if that can be."""
    odds = min(alpha, 1 - alpha) / max(alpha, 1 - alpha)
    odds = odds.limit_denominator(min(max(most, math.ceil(1 / odds)), LARGEST_DENOMINATOR))
    return (odds if alpha < 0.5 else 1) / (1 + odds)


def _key(knot: Fraction) -> tuple[int, int]:
    return knot.as_integer_ratio()  # a Fraction is slow to hash
