"""One period's costs: exactly, for scoring and bounding, and as floats for the search."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blockfit.core.blockmodel import Blockmodel
from blockfit.core.constraints import NONE
from blockfit.core.criterion import BlockScores, score_blocks
from blockfit.core.network import Network
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.symmetry import interchangeable
from blockfit.errors import InputError

# Costs that differ by less than this share count as equal.
TOLERANCE = 1e-10
_MOST_CANDIDATES, _MOST_DRAWS = 32, 4_000_000
_ALL = slice(None)
Rows = int | slice | np.ndarray


class Voting(NamedTuple):
    """How the blocs vote in a period.

    columns: each column's cluster. weights: (blocs, layers, column clusters), the multipliers of
    each block's type. is_empty: for each bloc, whether it has no member, and so no votes.
    """

    columns: np.ndarray
    weights: np.ndarray
    is_empty: np.ndarray


class PeriodCosts:
    """problem: has a row and a column of missing cells for each cluster besides. They cost nothing
        and can fill any cluster, so its optimum is the period's with empty clusters allowed.
    layers: (layers, rows, columns). options: (blocs, column clusters, options, layers).
    groups: for each column, the number of the group that it is resampled with.
    """

    def __init__(
        self, cells: np.ndarray, model: Blockmodel, signed: bool, groups: np.ndarray | None = None
    ) -> None:
        self.k = cluster_counts(model)
        self.shape = rows, columns = cells.shape
        self.groups = np.arange(columns) if groups is None else groups
        cells = np.pad(cells, [(0, count) for count in self.k], constant_values=np.nan)
        self.problem = Problem(Network(cells, two_mode=True, signed=signed), model)
        if not self.problem.additive:
            raise InputError(
                "Tracking takes only block types that charge cell by cell, such as P, N, nul and "
                "com with a fixed value."
            )
        costs = self.problem.relation.unrounded
        layers = costs.ordinary()[:, :rows, :columns]
        is_small = layers.dtype.kind == "i" and costs.largest * max(self.shape) < 2**24
        self.layers = layers.astype(np.float32 if is_small else float)  # whose sums stay exact
        self.options = (costs.options[..., : len(layers)] * float(costs.unit)).astype(float)
        self.is_free = bool((costs.kinds == costs.kinds[0, 0]).all())
        # Only a column cluster that has a choice of types has patterns to replace.
        alike = map(np.array, interchangeable(self.problem, 1))
        self._alike = [each for each in alike if costs.option_counts[:, each].max() > 1]

    def padded(self, rows: np.ndarray, columns: np.ndarray) -> Partition:
        return Partition(np.r_[rows, : self.k[0]], np.r_[columns, : self.k[1]])

    def unpadded(self, partition: Partition) -> Partition:
        return Partition(partition.rows[: self.shape[0]], partition.columns[: self.shape[1]])

    def score(self, rows: np.ndarray, columns: np.ndarray, exact: bool = False) -> BlockScores:
        return score_blocks(self.problem.relation, self.padded(rows, columns), exact)

    def voting(self, rows: np.ndarray, columns: np.ndarray) -> Voting:
        """With the best type in each block."""
        return Voting(columns, self._weights(self._profile(rows), columns), self._empty(rows))

    def improved(self, rows: np.ndarray, columns: np.ndarray, thorough: bool) -> Voting:
        """Columns and types in turn, until neither helps. `thorough` also replaces patterns."""
        profile, least = self._profile(rows), np.inf
        candidates = list(self._candidates(profile)) if thorough else []
        while True:
            weights = self._weights(profile, columns)
            costs = weights.reshape(len(profile), -1).T @ profile
            nearest, own = costs.argmin(0), costs.min(0)
            if own.sum() >= least * (1 - TOLERANCE) or (nearest == columns).all():
                if not any(_replace_pattern(costs, nearest, *each) for each in candidates):
                    return Voting(columns, weights, self._empty(rows))
                nearest, own = costs.argmin(0), costs.min(0)
            columns, least = nearest, own.sum()

    def row_costs(self, voting: Voting) -> np.ndarray:
        """(rows, blocs): what each row would cost in each bloc."""
        sums = self.layers @ self._indicators(voting.columns, self.k[1])
        return (sums @ voting.weights.transpose(1, 2, 0)).sum(0)

    def resampled_costs(
        self, voting: Voting, samples: int, random: np.random.Generator, rows: Rows = _ALL
    ) -> np.ndarray:
        """(samples, rows, blocs): `row_costs` with the groups drawn again, with replacement."""
        count, batches = int(self.groups.max()) + 1, []
        batch = max(_MOST_DRAWS // self.shape[1], 1)
        for done in range(0, samples, batch):
            size = min(batch, samples - done)
            draws = random.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
            times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
            times = times[:, self.groups]
            costs = [times @ self.cell_costs(voting, bloc, rows).T for bloc in range(self.k[0])]
            batches.append(np.stack(costs, axis=2))
        return np.concatenate(batches) + np.where(voting.is_empty, np.inf, 0)

    def cell_costs(self, voting: Voting, bloc: int, rows: Rows = _ALL) -> np.ndarray:
        """What each cell of these rows would cost in the bloc."""
        weights = voting.weights[bloc][:, voting.columns]
        return np.einsum("x...j,xj->...j", self.layers[:, rows], weights)

    def _empty(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(rows, minlength=self.k[0]) == 0

    def _indicators(self, cluster: np.ndarray, count: int) -> np.ndarray:
        return np.eye(count, dtype=self.layers.dtype).take(cluster, axis=0)

    def _profile(self, rows: np.ndarray) -> np.ndarray:
        """(blocs x layers, columns): each column's sums over each bloc."""
        sums = self._indicators(rows, self.k[0]).T @ self.layers
        return sums.swapaxes(0, 1).astype(float, order="C").reshape(-1, self.shape[1])

    def _weights(self, profile: np.ndarray, columns: np.ndarray) -> np.ndarray:
        blocs, clusters = self.k
        sums = (profile @ self._indicators(columns, clusters)).reshape(blocs, -1, clusters)
        best = np.einsum("klox,kxl->klo", self.options, sums).argmin(2)
        return self.options[np.arange(blocs)[:, None], np.arange(clusters), best].swapaxes(1, 2)

    def _candidates(self, profile: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For column clusters that the model treats alike: (their numbers, some rows of costs).

        The costs are those under the patterns that most columns would choose there.
        """
        blocs = np.arange(self.k[0])
        for clusters in self._alike:
            options = self.options[:, clusters[0]]
            chosen = (options @ profile.reshape(len(blocs), -1, self.shape[1])).argmin(1)
            keys = np.sqrt(blocs + np.pi) @ chosen  # equal patterns have equal keys
            _, first, counts = np.unique(keys, return_index=True, return_counts=True)
            patterns = chosen[:, first[np.argsort(-counts, kind="stable")[:_MOST_CANDIDATES]]]
            yield clusters, options[blocs, patterns.T].reshape(-1, len(profile)) @ profile


def _replace_pattern(
    costs: np.ndarray, nearest: np.ndarray, clusters: np.ndarray, candidates: np.ndarray
) -> bool:
    """Put a candidate in the place of one of these clusters' rows of `costs`, if any such pays."""
    own = costs.min(0)
    members = np.arange(len(costs))[:, None] == nearest
    second = np.where(members, np.inf, costs).min(0)
    kept = np.minimum(candidates, own)
    totals = kept.sum(1) + members[clusters] @ (np.minimum(candidates, second) - kept).T
    at, candidate = np.unravel_index(totals.argmin(), totals.shape)
    if totals[at, candidate] >= own.sum() * (1 - 2 * TOLERANCE):
        return False
    costs[clusters[at]] = candidates[candidate]
    return True


def cluster_counts(model: Blockmodel) -> tuple[int, int]:
    """(blocs, column clusters) of a model that can be tracked."""
    if not isinstance(model, Blockmodel):
        raise InputError(
            f"The model must be a Blockmodel, such as Blockmodel(k=(5, 8)), not {model!r}."
        )
    if model.row_constraints != NONE or model.column_constraints != NONE:
        raise InputError("Tracking takes no constraints on the clusters.")
    if model.k is None and not isinstance(model.image, str):
        return len(model.image), len(model.image[0])
    if not isinstance(model.k, tuple):
        raise InputError(
            "Tracking needs two numbers of clusters, such as 5,8: one for the blocs, and one for "
            "each period's columns. One-mode data are tracked by the ties that each unit sends."
        )
    return model.k
