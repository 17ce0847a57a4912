"""A fit's permuted array as a picture, binned where it has more units than pixels."""

from typing import NamedTuple

import numpy as np

from blockfit.analysis.diagnostics.cell_costs import CellCosts
from blockfit.core.answer_names import type_names
from blockfit.core.fit import Fit
from blockfit.core.relation import Relation
from blockfit.core.rescoring import problem_for
from blockfit.core.typical import typical_order
from blockfit.plots import style

# In a binned picture, this share of the inked bins is paler than its ties.
_UNSATURATED = 0.95
AGAINST = "against its block"
UNSETTLED = "A star marks one that fits another {} just as well."


class Axis(NamedTuple):
    """One mode. `order` lists its units by cluster; bin b holds order[starts[b] : starts[b + 1]].

    Cluster c takes up the bins from edges[c] to edges[c + 1].
    """

    order: np.ndarray
    starts: np.ndarray
    edges: np.ndarray

    @property
    def bins(self) -> int:
        return len(self.starts) - 1

    @property
    def binned(self) -> bool:
        return self.bins < len(self.order)

    def bin_of_each_unit(self) -> np.ndarray:
        bins = np.empty(len(self.order), np.intp)
        bins[self.order] = np.repeat(np.arange(self.bins), np.diff(self.starts))
        return bins


class Raster(NamedTuple):
    """For each bin: its RGB colour, its mean tie and its share of inconsistent cells.

    The last two are NaN where no cell is observed. `key` lists (colour, meaning).
    """

    axes: tuple[Axis, Axis]
    colours: np.ndarray
    means: np.ndarray
    broken: np.ndarray
    key: list[tuple[str, str]]
    marked: bool


def raster(charges: CellCosts, most: tuple[int, int]) -> Raster:
    """`most` bins a mode, or about that many, since no bin spans two clusters."""
    fit = charges.fit
    rows, columns = axes_of(fit, most)
    scheme = _Scheme(charges)

    def measure(values: np.ndarray, costs: np.ndarray) -> list[np.ndarray]:
        seen = ~np.isnan(values)
        ink = np.moveaxis(1 - scheme.colours(values, costs), -1, 0) * seen
        return [*ink, ink.any(0), seen, np.nan_to_num(values), costs > 0]

    *ink, inked, seen, total, broken = charges.sums(
        rows.bin_of_each_unit(), columns.bin_of_each_unit(), measure
    )
    observed = np.where(seen > 0, seen, np.nan)
    # A bin has the mean colour of its ties, paler where they are few. The scale follows the data,
    # or sparse arrays would be all but white.
    density = inked / np.maximum(seen, 1)
    full = np.quantile(density[inked > 0], _UNSATURATED) if inked.any() else 1
    depth = np.sqrt(np.minimum(density / full, 1)) / np.maximum(inked, 1)
    colours = np.clip(1 - np.stack(ink, -1) * depth[..., None], 0, 1)
    colours[seen == 0] = style.rgb(style.MISSING)
    key = scheme.key(bool((seen == 0).any()))
    return Raster((rows, columns), colours, total / observed, broken / observed, key, scheme.marked)


def answers_of(fit: Fit) -> Relation:
    """The relation of a categorical fit that has its data."""
    assert fit.network is not None
    return problem_for(fit, fit.network, answers=True).relation


def axes_of(fit: Fit, most: tuple[int, int]) -> tuple[Axis, Axis]:
    rows = _axis(fit, 0, most[0])
    return rows, rows if fit.one_mode and most[0] == most[1] else _axis(fit, 1, most[1])


def _axis(fit: Fit, mode: int, most: int) -> Axis:
    cluster = fit.partition[mode]
    sizes = np.bincount(cluster)
    counts = np.clip(sizes * most // len(cluster), 1, sizes)
    firsts = np.r_[0, sizes.cumsum()]
    starts = [
        first + np.arange(count) * size // count
        for first, size, count in zip(firsts, sizes, counts, strict=False)
    ]
    return Axis(
        typical_order(fit, mode),
        np.concatenate([*starts, firsts[-1:]]),
        np.r_[0, counts.cumsum()],
    )


def unit_labels(fit: Fit, mode: int, order: np.ndarray) -> list[str]:
    """Shortened, with a star on an unsettled unit."""
    labels = zip(fit.labels[mode][order], fit.unsettled[mode][order].tolist(), strict=True)
    return [style.shortened(label) + "*" * star for label, star in labels]


class _Scheme:
    """Signed and binary cells show their sign and whether they fit; other cells show their size."""

    def __init__(self, charges: CellCosts) -> None:
        self.charges, network = charges, charges.network
        self.approach = charges.relation.approach
        self.marked = self.approach in ("signed", "binary")
        size = np.abs(network.stored)
        size = size[size > 0]
        # A few outliers must not turn the rest white.
        self.full = float(np.quantile(size, 0.99, method="higher")) if size.size else 1.0
        self.weighted = bool(size.size and size.min() < size.max())

    def colours(self, values: np.ndarray, costs: np.ndarray) -> np.ndarray:
        ties = np.nan_to_num(values)
        strength = np.minimum(abs(ties) / self.full, 1)
        if self.approach == "binary":
            ties, strength = np.where(ties != 0, 1, -np.sign(costs)), np.ones(ties.shape)
        if self.marked:
            table = [style.POSITIVE_FILL, style.NEGATIVE_FILL]
            table += [style.POSITIVE_BREAK, style.NEGATIVE_BREAK]
            kind, strength = (ties < 0) + 2 * (costs > 0), (0.45 + 0.55 * strength) * (ties != 0)
        else:
            table, kind = [style.POSITIVE, style.NEGATIVE], (ties < 0).astype(int)
        return 1 - (1 - np.array(list(map(style.rgb, table))))[kind] * strength[..., None]

    def key(self, any_missing: bool) -> list[tuple[str, str]]:
        network = self.charges.network
        has_zeros = np.count_nonzero(network.stored) < np.prod(network.shape, dtype=float)
        key = [(style.EMPTY, "no tie" if self.marked else "0")] * bool(has_zeros)
        if self.approach == "signed":
            names = type_names(network.provenance)
            key[:0] = [
                (style.POSITIVE_FILL, names["P"] + " (paler if weak)" * self.weighted),
                (style.NEGATIVE_FILL, names["N"]),
                (style.POSITIVE_BREAK, f"{names['P']}, {AGAINST}"),
                (style.NEGATIVE_BREAK, f"{names['N']}, {AGAINST}"),
            ]
        elif self.approach == "binary":
            key[:0] = [(style.POSITIVE_FILL, "tie")]
            key += [
                (style.POSITIVE_BREAK, "tie in a null block"),
                (style.NEGATIVE_BREAK, "gap in a complete block"),
            ]
        else:
            if network.lowest < 0:
                key.insert(0, (style.NEGATIVE, f"{-self.full:.3g} or less"))
            if network.highest > 0:
                key.append(
                    (style.hex_code(style.tint(style.POSITIVE, 0.5)), f"{self.full / 2:.3g}")
                )
                key.append((style.POSITIVE, f"{self.full:.3g} or more"))
        ignored = self.charges.relation.diagonal == "ignore"
        meaning = "loop" if network.missing is None else "missing" + " or loop" * ignored
        return key + [(style.MISSING, meaning)] * any_missing
