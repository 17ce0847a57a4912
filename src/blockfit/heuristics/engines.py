"""The two ways of holding a partition, as the runs see them, with their tuned settings.

partition: turns a run's answer into a Partition, without keeping the engine alive.
patience: iterations without a new record that end the shortest runs.
annealing: the noisy sweeps with which such a run may begin.
quick: whether a run is over in milliseconds.
size: the work of one pass over the data.
work, run_work: the most that a default search, and one of its shortest runs, may take.
fair_look: a poor optimum can be easy to hit, so hits count only after this much work beyond it.
"""

import math
from functools import cache, partial
from typing import Any

import numpy as np

from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.heuristics import driver, graphs
from blockfit.heuristics.allocate import Allocator
from blockfit.heuristics.encoding import is_sparse, sample_of
from blockfit.heuristics.perturb import (
    BLOCK,
    FLIP,
    HEAT,
    RESPLIT,
    SCATTER,
    SEED,
    SHAKE,
    STEP,
    SWAP,
    TRANSFER,
)

# Work is counted in the kernels, and a unit is about a nanosecond. The default grows as the root
# of an engine's `size`, which is UN_SIZE on an array of 141 x 276.
UN_SIZE, UN_WORK, MOST_WORK = 2_500, 3e8, 1.2e10
QUICK_WORK = 5e6
SMALL_CELLS = 2_000


class TableEngine:
    """Any model, with k given."""

    search_kernel = staticmethod(driver.search_tables)

    def __init__(self, problem: Problem, exchanges: bool = False) -> None:
        self.problem = problem
        self.allocator = Allocator(problem, exchanges)
        self.partition = partial(_split, problem.network.shape[0])
        encoding = self.allocator.encoding
        self.unit, self.tolerance, self.infeasible = (
            encoding.unit,
            encoding.tolerance,
            encoding.most,
        )
        blocks = problem.k[0] * problem.k[1]
        sample = sample_of(problem.network.stored)
        # Zeros leave many units tied, and make groups that only some of the other mode know.
        many_zeros = self.allocator.priced and (
            problem.network.is_sparse or np.count_nonzero(sample) < 0.7 * sample.size
        )
        self.patience = (40 + 2 * blocks) * (4 if many_zeros else 1)
        self.annealing = self.patience if many_zeros else 0
        staircase = (
            problem.model.image == "staircase"
            and problem.k[0] == problem.k[1] > 1
            and not problem.one_mode
        )
        small = math.prod(problem.network.shape) <= SMALL_CELLS
        slack = 0.04 if staircase else 0.24 if self.allocator.priced or small else 0.07
        self.slack = slack * math.sqrt(encoding.grain)
        choices = encoding.factors.shape[2] > 1
        self.mix = _mix(
            self.allocator.priced, self.allocator.free, choices, staircase, bool(many_zeros), small
        )
        first = self.allocator.matrices[0]
        self.size = first.cells.size * 2 if encoding.is_sparse else first.nbytes // 16
        if not self.allocator.priced:
            self.size *= 1 + max(problem.k) // 2
        scaled = UN_WORK * math.sqrt(self.size / UN_SIZE)
        self.work = min(max(scaled, UN_WORK), MOST_WORK)
        self.fair_look = min(scaled, self.work) * min(0.1 + blocks / 100, 1)
        self.run_work = self.work / 4
        self.quick = (
            self.allocator.priced and (self.size + 100 * blocks) * self.patience < QUICK_WORK
        )

    def new_state(self, halt: np.ndarray) -> Any:
        return self.allocator.tables(halt)


def _split(rows: int, clusters: np.ndarray) -> Partition:
    clusters = clusters.astype(np.intp)
    return Partition(clusters[:rows], clusters if len(clusters) == rows else clusters[rows:])


@cache
def _mix(
    priced: bool, free: bool, choices: bool, staircase: bool, many_zeros: bool, small: bool
) -> np.ndarray:
    """The cumulative chances of the perturbations."""
    chances = np.zeros(10)
    chances[[RESPLIT, SEED, BLOCK, SCATTER]] = 2, 3, 1 if staircase else 2, 1
    chances[TRANSFER] = 5 if many_zeros else 0.5
    chances[STEP] = 12 * staircase
    chances[SWAP] = 0 if free else 0.2 if staircase else 3
    if not priced and small:  # one unit can decide a block, so single units are worth moving
        chances[[TRANSFER, SCATTER, HEAT]] = 12, 6, 1
    elif not priced:  # flips and shakes need prices
        chances[[RESPLIT, BLOCK, TRANSFER, HEAT]] = 4, 4, 3, 2
    else:
        chances[FLIP] = (4 if many_zeros else 9) * choices
        chances[[SHAKE, HEAT]] = (4, 5) if many_zeros else (2, 1)
    cumulative = chances.cumsum()
    return cumulative / cumulative[-1]


class GraphEngine:
    """Balance on a sparse network, or with k free."""

    search_kernel = staticmethod(driver.search_graph)
    slack, tolerance, infeasible = 0.0, 0.0, math.inf
    mix, quick, annealing = np.ones(1), False, 0

    def __init__(self, problem: Problem) -> None:
        self.problem, self.unit = problem, problem.costs.unit
        self.savings, self.apart = graphs.savings_of(problem)
        self.partition = (
            partial(graphs.fewest_clusters, self.savings)
            if problem.free_k
            else partial(_split, problem.network.shape[0])
        )
        self.patience = 100 + 2 * problem.network.shape[0]
        self.size = 20 * (self.savings.nnz + problem.network.shape[0])
        self.work = min(5e7 + 50 * self.size, MOST_WORK)
        self.fair_look, self.run_work = self.work / 4, self.work / 2

    def new_state(self, halt: np.ndarray) -> Any:
        k = None if self.problem.free_k else self.problem.k[0]
        return graphs.new_graph(self.savings, self.apart, k, halt)


Engine = TableEngine | GraphEngine


def engine_for(problem: Problem) -> Engine:
    plain_balance = (
        problem.one_mode
        and problem.model.image == "balance"
        and problem.approach == "signed"
        and problem.diagonal != "separate"
        and problem.model.block_penalties is None
        and problem.k[0] > 1
        and not problem.constrained
    )
    if problem.free_k or (plain_balance and is_sparse(problem)):
        return GraphEngine(problem)
    return TableEngine(problem)
