"""A balance problem as the graph that `balance` searches, and its answer as a partition."""

import numpy as np
from scipy import sparse

from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.heuristics.balance import Graph


def savings_of(problem: Problem) -> tuple[sparse.csr_array, float]:
    """(Graph.savings as a symmetric matrix, Graph.apart), in the unit of the problem's costs."""
    costs = problem.costs
    within, between = costs.options[0, 0, 0], costs.options[0, 1, 0]
    # An unsigned block pays for absent ties too, which makes every pair neighbours.
    high = sparse.csr_array(
        costs.high.dense() if costs.high.zero else costs.high.deviations, dtype=float
    )
    low, loops = sparse.csr_array(costs.low.deviations, dtype=float), costs.loops().sum(1)
    apart = between[1] * (low.sum() - loops[1]) + (costs.options[0, 0, :, 2:] @ loops).min()
    savings = low * between[1] - high * within[0]
    savings = sparse.csr_array(savings + savings.T - 2 * sparse.diags_array(savings.diagonal()))
    savings.eliminate_zeros()
    return savings, float(apart)


def new_graph(savings: sparse.csr_array, apart: float, k: int | None, halt: np.ndarray) -> Graph:
    units = savings.shape[0]

    def numbers() -> np.ndarray:
        return np.zeros(units + 1, np.int32)

    def flags() -> np.ndarray:
        return np.zeros(units, bool)

    return Graph(
        starts=savings.indptr.astype(np.uint64),
        neighbours=savings.indices.astype(np.uint32),
        savings=savings.data,
        apart=apart,
        k=k or units,
        free_k=k is None,
        cluster=np.zeros(units, np.uint32),
        size=numbers(),
        kept=np.zeros(units, np.uint32),
        changed=numbers(),
        is_changed=flags(),
        queue=numbers(),
        is_queued=flags(),
        pull=np.zeros(units),
        pulling=np.zeros(units + 1, np.uint32),
        group=numbers(),
        held=flags(),
        margin=np.zeros(units),
        kept_margin=np.zeros(units),
        halt=halt,
    )


def fewest_clusters(savings: sparse.csr_array, cluster: np.ndarray) -> Partition:
    """Number the clusters from 0, merging those that lose nothing by it."""
    _, cluster = np.unique(cluster, return_inverse=True)
    member = sparse.csr_array((np.ones(len(cluster)), (cluster, np.arange(len(cluster)))))
    between = sparse.csr_array(member @ savings @ member.T)
    merged, count = np.full(between.shape[0], -1), 0
    for old in np.argsort(-np.bincount(cluster), kind="stable"):
        ties = slice(between.indptr[old], between.indptr[old + 1])
        pull = np.bincount(merged[between.indices[ties]] + 1, between.data[ties], count + 2)[1:]
        merged[old] = pull.argmax()
        count = max(count, merged[old] + 1)
    return Partition(merged[cluster], merged[cluster])
