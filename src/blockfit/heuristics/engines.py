"""The two ways of holding a partition of one relation. See `runs.Engine`."""

import math
from functools import lru_cache, partial

import numpy as np

from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.heuristics import driver
from blockfit.heuristics.balance.graph import Graph, fewest_clusters, new_graph, savings_of
from blockfit.heuristics.packing.structure import is_plain_balance, is_sparse
from blockfit.heuristics.packing.tables import Allocator
from blockfit.heuristics.parameters import Mix, Parameters
from blockfit.heuristics.state.tables import Tables


class TableEngine:
    """Any model, with k given."""

    search_kernel = staticmethod(driver.search_tables)

    def __init__(self, problem: Problem, parameters: Parameters, exchanges: bool = False) -> None:
        self.problem, self.parameters = problem, parameters
        self.allocator = allocator = Allocator(problem, parameters, exchanges)
        self.partition = partial(_split, problem.modes[0].size)
        network, costs, traits = problem.network, allocator.packing.costs, allocator.traits
        self.unit = allocator.packing.unit
        self.tolerance, self.infeasible = costs.tolerance, costs.violation
        blocks = math.prod(problem.k)
        many_zeros = traits.priced and (
            network.is_sparse or network.filled < parameters.many_zeros * network.stored_count
        )
        per_block = parameters.patience_per_block * blocks
        plateaus = parameters.zeros_patience if many_zeros else 1
        self.patience = int((parameters.patience + per_block) * plateaus)
        self.bred_patience = int((parameters.bred_patience + per_block) * plateaus)
        if traits.steps.size:
            self.bred_patience = int(self.patience * parameters.staircase_patience)
        self.annealing = self.patience if many_zeros else 0
        slack, mix = self._slack_and_mix(bool(many_zeros))
        self.slack, self.mix = slack * math.sqrt(costs.cost_scale), _cumulative(mix)
        size = allocator.size * (1 if traits.priced else 1 + max(problem.k) // 2)
        scaled = parameters.work * math.sqrt(size / parameters.reference_size)
        self.work = min(max(scaled, parameters.work), parameters.most_work)
        share = parameters.fair_look + blocks / parameters.blocks_for_full_look
        self.fair_look = min(scaled, self.work) * min(share, 1)
        self.run_work = self.work * parameters.run_share
        self.quick = traits.priced and (size + 100 * blocks) * self.patience < parameters.quick_work

    def _slack_and_mix(self, many_zeros: bool) -> tuple[float, Mix]:
        parameters, traits = self.parameters, self.allocator.traits
        slack, mix = parameters.slack, parameters.zeros_mix if many_zeros else parameters.priced_mix
        if not traits.priced and math.prod(self.problem.network.shape) <= parameters.small_cells:
            mix = parameters.small_unpriced_mix
        elif not traits.priced:
            slack, mix = parameters.unpriced_slack, parameters.unpriced_mix
        elif len(self.problem.modes) == 2:
            wide_plateaus = many_zeros and not self.allocator.thin
            slack = parameters.zeros_slack if wide_plateaus else parameters.bred_slack
        if traits.steps.size:
            slack, mix = parameters.staircase_slack, parameters.staircase_mix
        has_choices = self.allocator.packing.costs.factors.shape[2] > 1
        return slack, mix._replace(
            step=mix.step * bool(traits.steps.size),
            swap=mix.swap * (not traits.symmetric),
            flip=mix.flip * (traits.priced and has_choices),
            border=mix.border * traits.priced,
        )

    def new_state(self, halt: np.ndarray) -> Tables:
        return self.allocator.tables(halt)


def _split(rows: int, clusters: np.ndarray) -> Partition:
    clusters = clusters.astype(np.intp)
    return Partition(clusters[:rows], clusters if len(clusters) == rows else clusters[rows:])


@lru_cache(maxsize=64)
def _cumulative(mix: Mix) -> np.ndarray:
    if not any(mix):
        raise ValueError("The mix has no perturbation that applies to this model.")
    cumulative = np.cumsum(mix, dtype=float)
    return cumulative / cumulative[-1]


class GraphEngine:
    """Balance on a sparse network, or with k free."""

    search_kernel = staticmethod(driver.search_graph)
    slack, tolerance, infeasible = 0.0, 0.0, math.inf
    mix, quick, annealing = np.ones(1), False, 0

    def __init__(self, problem: Problem, parameters: Parameters) -> None:
        self.problem, self.parameters = problem, parameters
        costs, units = problem.relation.costs, problem.modes[0].size
        self.unit, (self.savings, self.apart) = costs.unit, savings_of(costs)
        self.partition = (
            partial(fewest_clusters, self.savings) if problem.free_k else partial(_split, units)
        )
        self.patience = parameters.graph_patience + int(parameters.graph_patience_per_unit * units)
        work = parameters.graph_work + parameters.graph_work_per_tie * (self.savings.nnz + units)
        self.work = min(work, parameters.most_work)
        self.fair_look = self.work * parameters.graph_fair_look
        self.run_work = self.work * parameters.graph_run_share

    def new_state(self, halt: np.ndarray) -> Graph:
        k = None if self.problem.free_k else self.problem.k[0]
        return new_graph(self.savings, self.apart, k, self.parameters, halt)


def engine_for(problem: Problem, parameters: Parameters) -> TableEngine | GraphEngine:
    if problem.free_k or (is_plain_balance(problem) and is_sparse(problem.relation, parameters)):
        return GraphEngine(problem, parameters)
    return TableEngine(problem, parameters)
