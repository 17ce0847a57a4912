"""First the relaxation of all sizes together, and then, given the time, one for each range."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blockfit.core.partition import Partition
from blockfit.core.threads import WorkerPool, serial_algebra
from blockfit.models.incumbent import Incumbent
from blockfit.models.two_mode.model import Model
from blockfit.models.two_mode.p_median import all_sizes, all_sizes_witness, pricing
from blockfit.models.two_mode.p_median.all_sizes import AllSizes
from blockfit.models.two_mode.p_median.all_sizes_witness import AllSizesBound
from blockfit.models.two_mode.p_median.parameters import Parameters
from blockfit.models.two_mode.p_median.patterns import (
    PatternCosts,
    cost_of_clusters,
    relaxed_rates,
    savings_of,
)
from blockfit.models.two_mode.p_median.pricing import PricedBound, Pricing
from blockfit.models.two_mode.ties import Ties

DEFAULTS = Parameters()


class Evidence(NamedTuple):
    """parts: a bound for each group of columns. Of n groups, the first has columns 0, n, 2n...
    flipped: the columns are the problem's rows. rates: see `relaxed_rates`.
    """

    flipped: bool
    rates: tuple[int, int]
    parts: tuple[AllSizesBound | PricedBound, ...]

    def given(self, clusters: int) -> int:
        """A bound for this many column clusters, and any number of row clusters."""
        return sum(part.given(clusters) for part in self.parts)


class Side(NamedTuple):
    """What an engine would be built from, and its `ceiling`. It holds no copy of the cells."""

    ties: Ties
    rates: tuple[int, int]
    clusters: int
    groups: int
    ceiling: int

    def engine(self, incumbent: Incumbent) -> PMedianBound:
        return PMedianBound(self.ties, self.rates, self.clusters, incumbent, self.groups)


def best_side(
    sides: Sequence[tuple[Model, Ties]], best: Partition | None, work: float
) -> Side | None:
    """Whichever mode loses less by being left free, if `work` is enough for its engine."""
    rates = relaxed_rates(sides[0][0].rates)
    if rates is None or math.prod(sides[0][1].shape) > DEFAULTS.max_cells:
        return None
    affordable = [
        Side(ties, rates, model.k[1], groups, _ceiling(ties, rates, best))
        for model, ties in sides
        if model.k[1] > 1 and (groups := _groups(ties.shape, model.k[1], work))
    ]
    return max(affordable, key=lambda each: each.ceiling, default=None)


def _ceiling(ties: Ties, rates: tuple[int, int], best: Partition | None) -> int:
    """With no partition, the columns are one cluster."""
    cluster = np.zeros(ties.shape[1], np.intp) if best is None else best[not ties.flipped]
    return cost_of_clusters(ties, rates, cluster)


def _groups(shape: tuple[int, ...], clusters: int, work: float) -> int:
    """Into how many groups to cut the columns; 0 if no number is worth the work."""
    rows, columns = shape

    def needed(groups: int, updates: int) -> int:
        width = -(-columns // groups)
        update = all_sizes.update_work(rows, width, clusters, DEFAULTS)
        return groups * (updates * update + all_sizes_witness.work(rows, width))

    fewest = -(-columns // DEFAULTS.max_columns)
    most = max(columns // (DEFAULTS.least_group_size * clusters), fewest)
    choices = [
        each
        for each in range(fewest, most + 1)
        if all_sizes.memory(rows, -(-columns // each), each, clusters, DEFAULTS)
        <= DEFAULTS.max_bytes
    ]
    if not choices:
        return 0
    enough = (each for each in choices if needed(each, DEFAULTS.enough_updates) <= work)
    groups = next(enough, None) or min(choices, key=lambda each: needed(each, 1))
    worthwhile = columns // groups > clusters and needed(groups, DEFAULTS.fewest_updates) <= work
    return groups if worthwhile else 0


class PMedianBound:
    """ceiling: what the best known columns' clusters cost with the rows free. No bound is higher.
    evidence: for `bound`, once there is one.
    """

    name = "p_median"

    def __init__(
        self,
        ties: Ties,
        rates: tuple[int, int],
        clusters: int,
        incumbent: Incumbent,
        groups: int = 1,
        parameters: Parameters = DEFAULTS,
    ) -> None:
        self.incumbent, self.clusters, self.parameters = incumbent, clusters, parameters
        savings, unavoidable = savings_of(ties, rates)
        self.parts = [
            PatternCosts(savings[:, at::groups], int(unavoidable[at::groups].sum()), clusters)
            for at in range(groups)
        ]
        self.ceiling = _ceiling(ties, rates, incumbent.partition)
        self.evidence = Evidence(ties.flipped, rates, ())
        self.bound = self.root_bound = self.nodes = 0
        self.work, self.spent = 30 * savings.size, False
        self._relaxations: list[AllSizes] = []
        self._pricing: Pricing | None = None
        self._next_witness, self._last_estimate = parameters.enough_updates, 0.0
        rows, width = self.parts[0].savings.shape
        self._update_work = groups * all_sizes.update_work(rows, width, clusters, parameters)
        self._witness_work = groups * all_sizes_witness.work(rows, width)

    @property
    def branched(self) -> bool:
        """Whether it has gone on to ranges of sizes."""
        return self._pricing is not None

    def advance(self, work: float, pool: WorkerPool, work_left: float = math.inf) -> None:
        began = self.work
        with serial_algebra():
            while not (self.spent or self.work - began >= work or self.incumbent.must_stop()):
                left = work_left * pool.jobs - (self.work - began)
                if self._pricing is None:
                    self._solve_all_sizes(pool, left)
                else:
                    self._solve_ranges(self._pricing, pool, left)

    def _solve_all_sizes(self, pool: WorkerPool, work_left: float) -> None:
        tuning, must_stop = self.parameters, self.incumbent.must_stop
        self._relaxations = self._relaxations or [AllSizes(each, tuning) for each in self.parts]
        pool.map(lambda each: None if must_stop() else each.update(must_stop), self._relaxations)
        self.work += self._update_work
        updates = self._relaxations[0].updates
        threads = min(pool.jobs, len(self.parts)) / pool.jobs
        last = work_left * threads < self._margin() * (2 * self._update_work + self._witness_work)
        if (updates < self._next_witness and not last) or must_stop():
            return
        self._next_witness = updates + max(updates // 2, 1)
        found = list(filter(None, pool.map(self._certify, self._relaxations)))
        self.work += self._witness_work
        if len(found) == len(self.parts):
            self._keep(found)
            self.root_bound = self.bound
        estimate = sum(each.estimate for each in self._relaxations)
        steady = max(estimate - self.bound, estimate - self._last_estimate) <= (
            tuning.tolerance * estimate / 3
        )
        self._last_estimate = estimate
        if last or steady or updates >= tuning.most_updates:
            if len(self.parts) == len(found) == 1 and self._affords_ranges(work_left):
                self._pricing = Pricing(self.parts[0], found[0].prices, tuning)
                self._next_witness = tuning.rounds_per_witness
            self._relaxations, self.spent = [], self._pricing is None

    def _certify(self, relaxation: AllSizes) -> AllSizesBound | None:
        """The time for this was set aside, so only Ctrl-C gives up the groups' bounds."""
        if self.incumbent.budget.monitor.interrupted:
            return None
        return all_sizes_witness.certify(relaxation)

    def _affords_ranges(self, work_left: float) -> bool:
        costs, tuning = self.parts[0], self.parameters
        ranges = len(pricing.first_ranges(costs, tuning))
        needed = tuning.rounds_per_witness * pricing.round_work(costs, ranges, tuning)
        needed += 2 * ranges * pricing.settling_work(costs, tuning)
        variables = costs.rows + costs.columns
        fits = variables <= tuning.max_variables and ranges * variables**2 <= tuning.max_pairs
        return fits and needed <= work_left and self.bound < self.ceiling

    def _solve_ranges(self, ranges: Pricing, pool: WorkerPool, work_left: float) -> None:
        tuning, before, count = self.parameters, ranges.work, len(ranges.ranges)
        ranges.advance(pool, self.incumbent.must_stop)
        witnesses = count * tuning.most_settlings * pricing.settling_work(ranges.costs, tuning)
        last = work_left < self._margin() * witnesses + 2 * (ranges.work - before)
        # A witness shortly before the last would only take its time.
        if last or (ranges.rounds >= self._next_witness and work_left > 3 * witnesses):
            if found := ranges.certify(pool, self.incumbent.must_stop):
                self._keep([found])
            self.nodes += count
            self._next_witness = ranges.rounds + max(tuning.rounds_per_witness, ranges.rounds // 4)
            steady = abs(ranges.estimate - self._last_estimate) <= tuning.tolerance * self.bound
            self._last_estimate = ranges.estimate
            self.spent = last or self.bound >= self.ceiling
            if steady and not last and work_left > 6 * witnesses and not ranges.split():
                self.spent |= ranges.estimate - self.bound < tuning.tolerance * self.bound / 3
                self.spent |= ranges.rounds > 3 * tuning.most_updates
        self.work += ranges.work - before
        if self.spent:
            self._pricing = None

    def _margin(self) -> float:
        """Under a deadline the work that is left is only a guess."""
        return 1.0 if self.incumbent.budget.deadline is None else 1.4

    def _keep(self, parts: Sequence[AllSizesBound | PricedBound]) -> None:
        evidence = self.evidence._replace(parts=tuple(parts))
        if (bound := evidence.given(self.clusters)) > self.bound:
            self.bound, self.evidence = bound, evidence
