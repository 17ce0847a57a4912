"""Signed networks with a planted partition.

Every draw is made from uniform numbers alone, because numpy may change its other distributions
between releases and the benchmark set is stored as seeds.
"""

from __future__ import annotations

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse as scipy_sparse

from blockfit.core.blockmodel import Blockmodel, k_text
from blockfit.core.image import image_text, named_image
from blockfit.core.network import Network, dense
from blockfit.errors import InputError

MAX_TIES = 200_000_000
LARGEST_DENSE = 4_000_000
SIGNS = {"P": 1, "N": -1, "nul": 0}


class Planted(NamedTuple):
    """A drawn network, with the partition that was planted in it.

    Attributes
    ----------
    network : Network
        The ties.
    rows, columns : array
        Each unit's planted cluster, from 1.
    image : str
        The planted image as text.
    """

    network: Network
    rows: np.ndarray
    columns: np.ndarray
    image: str


def planted(
    shape: int | tuple[int, int],
    k: int | tuple[int, int],
    image: Any = "staircase",
    *,
    noise: float = 0.1,
    density: float = 1.0,
    sign_balance: float = 0.5,
    skew: float = 1.0,
    missing: float = 0.0,
    symmetric: bool = False,
    sparse: bool | None = None,
    seed: int = 0,
) -> Planted:
    """Draw ties of +1 and -1 around a random partition.

    Parameters
    ----------
    shape, k : (int, int) or int
        The numbers of units and of clusters: pairs for two-mode data, and one number each for
        one-mode data, which have no loops.
    image : str, default "staircase"
        "staircase", "balance", "free" (drawn at random), or P, N and nul blocks as text.
    noise : float, default 0.1
        The share of ties expected to have the wrong sign; 0.5 leaves no structure.
    density : float, default 1.0
        The share of cells that are drawn; those in a nul block stay 0 unless noise hits.
    sign_balance : float, default 0.5
        The chance that noise, or a block of a free image, is positive.
    skew : float, default 1.0
        The largest cluster's size over the smallest's.
    missing : float, default 0.0
        The share of the drawn cells that are then made missing.
    symmetric : bool, default False
        Whether one-mode ties are undirected.
    sparse : bool, optional
        How to store the ties; by default sparsely if they are few and the matrix is large.
    seed : int, default 0
        Seeds the random draws.

    Returns
    -------
    Planted
        The network, and the clusters and image behind it.
    """
    for name, value, lowest, highest in [
        ("noise", noise, 0, 0.5),
        ("density", density, 0, 1),
        ("sign_balance", sign_balance, 0, 1),
        ("skew", skew, 1, 1e6),
        ("missing", missing, 0, 1),
        ("seed", seed, 0, 2**64),
    ]:
        if not isinstance(value, Real) or not lowest <= float(value) <= highest:
            raise InputError(f"{name} must lie between {lowest:g} and {highest:g}, not {value!r}.")
    model = Blockmodel(k, image)
    one_mode = isinstance(model.k, int)
    size, counts = _sizes(shape, model.k, symmetric)
    rng = np.random.default_rng(int(seed))
    signs = _block_signs(rng, model.image, counts, sign_balance, symmetric)
    rows = _clusters(rng, size[0], counts[0], skew)
    columns = rows if one_mode else _clusters(rng, size[1], counts[1], skew)

    row, column = _cells(rng, size, density, one_mode, symmetric)
    ties = signs[rows[row], columns[column]].astype(np.float64)
    # A redrawn sign is wrong half of the time.
    redrawn = np.flatnonzero(rng.random(len(ties)) < 2 * noise)
    ties[redrawn] = np.where(rng.random(len(redrawn)) < sign_balance, 1, -1)
    ties[sample(rng, len(ties), round(missing * len(ties)))] = np.nan
    matrix = scipy_sparse.csr_array((ties, (row, column)), size)
    if symmetric:
        matrix = matrix + matrix.T
    if sparse is None:
        sparse = size[0] * size[1] > LARGEST_DENSE and density < 0.25
    network = Network(matrix if sparse else dense(matrix), two_mode=not one_mode, signed=True)
    names = {sign: (name,) for name, sign in SIGNS.items()}
    text = image_text(tuple(tuple(names[sign] for sign in line) for line in signs.tolist()))
    return Planted(network, rows + 1, columns + 1, text)


def sample(rng: np.random.Generator, population: int, count: int) -> np.ndarray:
    """`count` different numbers below `population`, in order, in memory that follows `count`."""
    if count == population:
        return np.arange(population)
    if 8 * count > population:
        return np.sort(np.argpartition(rng.random(population), count)[:count])
    chosen = np.empty(0, np.int64)
    while len(chosen) < count:
        more = (rng.random(count - len(chosen)) * population).astype(np.int64)
        chosen = np.sort(np.concatenate([chosen, more]))
        chosen = chosen[np.diff(chosen, prepend=-1) > 0]
    return chosen


def _sizes(shape: Any, k: Any, symmetric: bool) -> tuple[tuple[int, int], tuple[int, int]]:
    size = np.atleast_1d(shape)
    if size.shape not in [(1,), (2,)] or size.dtype.kind not in "iu" or size.min() < 1:
        raise InputError(f"shape must be one or two whole numbers from 1 up, not {shape!r}.")
    rows, columns = int(size[0]), int(size[-1])
    if k is None or (isinstance(k, int) and rows != columns):
        raise InputError(f"A {rows} x {columns} array needs two numbers for k, such as (3, 3).")
    if symmetric and not isinstance(k, int):
        raise InputError("Only one-mode data, with one number for k, can be symmetric.")
    counts = (k, k) if isinstance(k, int) else k
    if counts[0] > rows or counts[1] > columns:
        raise InputError(f"k = {k_text(k)} is too large for a {rows} x {columns} array.")
    return (rows, columns), counts


def _block_signs(
    rng: np.random.Generator, image: Any, k: tuple[int, int], positive: float, symmetric: bool
) -> np.ndarray:
    if image == "free":
        # Clusters with the same signs would be one cluster, so prefer an image without any.
        draws = np.where(rng.random((200, *k)) < positive, 1, -1)
        if symmetric:
            draws = np.triu(draws) + np.triu(draws, 1).transpose(0, 2, 1)
        return max(draws, key=lambda signs: _distinct(signs) + _distinct(signs.T))
    blocks = named_image(image, k, "P", "N") if isinstance(image, str) else image
    if any(len(block) != 1 or block[0] not in SIGNS for line in blocks for block in line):
        raise InputError("Each block of a planted image must be one of P, N and nul.")
    signs = np.array([[SIGNS[block[0]] for block in line] for line in blocks])
    if symmetric and (signs != signs.T).any():
        raise InputError("Symmetric data need a symmetric image.")
    return signs


def _distinct(signs: np.ndarray) -> int:
    return len({line.tobytes() for line in signs})


def _clusters(rng: np.random.Generator, units: int, k: int, skew: float) -> np.ndarray:
    """Sizes in geometric progression, none empty, dealt to the clusters in random order."""
    weights = np.geomspace(1, skew, k)
    ends = np.floor(np.cumsum(weights) / weights.sum() * units + 0.5 + 1e-9).astype(np.intp)
    ends = np.maximum.accumulate(np.maximum(ends - np.arange(k), 1)) + np.arange(k)
    cluster = np.repeat(np.argsort(rng.random(k)), np.diff(ends, prepend=0))
    return cluster[np.argsort(rng.random(units))]


def _cells(
    rng: np.random.Generator, size: tuple[int, int], density: float, one_mode: bool, symmetric: bool
) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = size
    population = rows * (columns - one_mode) // (2 if symmetric else 1)
    count = round(density * population)
    if count > MAX_TIES:
        raise InputError(f"That would be {count:,} ties; the limit is {MAX_TIES:,}.")
    cells = sample(rng, population, count)
    if symmetric:
        starts = np.arange(rows) * (np.arange(rows) - 1) // 2
        row = np.searchsorted(starts, cells, side="right") - 1
        return row, cells - starts[row]
    row, column = np.divmod(cells, max(columns - one_mode, 1))
    return row, column + (column >= row) if one_mode else column
