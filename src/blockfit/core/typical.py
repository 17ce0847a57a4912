"""Each cluster's mean tie to every item, and its most typical members."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from blockfit.core.fit_record import FitRecord
from blockfit.core.network import Matrix
from blockfit.core.partition import line_sums
from blockfit.core.rescoring import problem_for

MOST_RANKED_CELLS = 20_000_000


class Means:
    """One mode's units as lines of ties to items, which are the units of the other mode.

    In directed one-mode data a unit's line holds the ties that it sends, and then those it gets.
    means, counts: (clusters, items), over the cells that are not missing.
    """

    def __init__(self, fit: FitRecord, mode: int, undirected: bool) -> None:
        network = fit.network
        assert network is not None
        network = network.aligned() if fit.one_mode else network
        unknown = (
            np.zeros(network.stored.shape, bool) if network.missing is None else network.missing
        )
        cells = network.stored if network.missing is None else np.nan_to_num(network.stored)
        cells = (cells != 0).astype(float) if fit.approach == "binary" else cells
        ties, missing = network.shaped(cells), network.shaped(unknown)
        if network.is_sparse or fit.one_mode:  # other data stay dense, which is far quicker
            ties, missing = (sparse.csr_array(each, dtype=float) for each in (ties, missing))
        self.items = fit.labels[1 - mode]
        if mode:
            ties, missing = ties.T, missing.T
        elif fit.one_mode:  # loops count as missing
            ties = ties - sparse.diags_array(ties.diagonal())
            missing = missing.maximum(sparse.eye_array(len(self.items)))
            if not undirected:
                ties, missing = (sparse.hstack([m, m.T], format="csr") for m in (ties, missing))
                ways = ("to", "from")
                self.items = pd.Index([f"{way} {item}" for way in ways for item in self.items])
        self.ties, self.missing, self.cluster = ties, missing, fit.partition[mode]
        self.sizes = np.bincount(self.cluster)
        self.counts = self.sizes[:, None] - self._sums(missing)
        sums, seen = self._sums(ties), np.maximum(self.counts.sum(0), 1)
        self.overall = sums.sum(0) / seen
        self.variance = np.maximum(self._squares(0) / seen - self.overall**2, 0)
        self.means = np.where(self.counts, sums / np.maximum(self.counts, 1), self.overall)

    def _sums(self, matrix: Matrix) -> np.ndarray:
        if sparse.issparse(matrix):
            return line_sums(sparse.csr_array(matrix), self.cluster, len(self.sizes))
        return np.array([matrix[self.cluster == at].sum(0) for at in range(len(self.sizes))])

    def _squares(self, axis: int) -> np.ndarray:
        if sparse.issparse(self.ties):
            return self.ties.power(2).sum(axis)
        return np.einsum(f"ij,ij->{'ji'[axis]}", self.ties, self.ties)

    def distances(self) -> np.ndarray:
        """Each unit's root mean square distance from its cluster's means.

        A missing cell is as far off as that of any unit on average, so absence is not typical.
        """
        if_missing = self.variance + (self.overall - self.means) ** 2 - self.means**2
        by_cluster = self.missing @ if_missing.T - 2 * (self.ties @ self.means.T)
        by_cluster += (self.means**2).sum(1)
        squares = self._squares(1) + by_cluster[range(len(self.cluster)), self.cluster]
        return np.sqrt(np.maximum(squares, 0) / len(self.items))


def can_rank(fit: FitRecord) -> bool:
    """Whether the data are at hand, and small enough that printing may copy them a few times."""
    return fit.network is not None and fit.network.stored_count <= MOST_RANKED_CELLS


def typical_order(fit: FitRecord, mode: int) -> np.ndarray:
    """The positions of a mode's units by cluster, the most typical first. The fit needs its data.

    Units that are equally typical keep the order of the data.
    """
    assert fit.network is not None
    relation = problem_for(fit, fit.network, answers=True).relation
    parts = [fit] if relation.answers is None else _by_answer(fit, relation.answers.values)
    mode = 0 if fit.one_mode else mode
    squares = sum(Means(part, mode, relation.undirected).distances() ** 2 for part in parts)
    return np.lexsort((np.sqrt(squares).round(12), fit.partition[mode]))


def _by_answer(fit: FitRecord, values: list[float]) -> Iterator[FitRecord]:
    """The fit on whether each cell holds an answer, since the answers' codes are no quantities."""
    network = fit.network
    assert network is not None
    for value in values:
        # For 0 the complement lies as far from its centres, and keeps sparse data sparse.
        holds = network.stored == value if value else network.stored != 0
        cells = network.shaped(np.where(np.isnan(network.stored), np.nan, holds))
        yield fit.replace(network=network.replace(values=cells))


def typical_first(fit: FitRecord, mode: int) -> list[np.ndarray]:
    """Each cluster's members, from 0. Unless `can_rank`, they stay in the order of the data."""
    cluster = fit.partition[mode]
    order = typical_order(fit, mode) if can_rank(fit) else np.argsort(cluster, kind="stable")
    return np.split(order, np.bincount(cluster).cumsum()[:-1])
