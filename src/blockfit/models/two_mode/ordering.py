"""The order in which rows are taken."""

import numpy as np

from blockfit.core.partition import Partition
from blockfit.models.two_mode.ties import Ties

_GOLDEN = 0.6180339887498949


def evenly_mixed(ties: Ties, best: Partition | None) -> np.ndarray:
    """An order in which every run of rows is a miniature of the whole.

    Such a run needs all of its clusters for real differences and has none left to fit noise. The
    rows are sorted by their cluster in a good partition and by their sum, and then sampled in
    steps of the golden ratio.
    """
    leaning = ties.leaning()
    alike = np.lexsort([leaning] if best is None else [leaning, best[ties.flipped]])
    return alike[np.argsort(np.argsort(np.arange(len(alike)) * _GOLDEN % 1))]


def row_distances(cells: np.ndarray) -> np.ndarray:
    """Euclidean, between the rows of (layers, rows, columns)."""
    lines = np.hstack(list(cells), dtype=float)
    products = lines @ lines.T
    return np.sqrt(np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0))


def herded(distances: np.ndarray, memory: float) -> np.ndarray:
    """Another such order, which needs no partition (kernel herding).

    The next row is the one that is far from the latest rows and close to those that are left.
    memory: by what a row's weight among the latest is multiplied at each step.
    """
    count = len(distances)
    order, is_left = np.empty(count, np.intp), np.ones(count, bool)
    from_latest, from_left, weight = np.zeros(count), distances.sum(1), 0.0
    for at in range(count):
        merit = from_latest - (weight + 0.5) * from_left / (count - at)
        row = order[at] = np.where(is_left, merit, -np.inf).argmax()
        is_left[row] = False
        from_left -= distances[row]
        from_latest, weight = memory * (from_latest + distances[row]), memory * (weight + 1)
    return order
