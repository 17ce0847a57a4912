"""How the figures of this package mark clusters, labels and signed values."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from blockfit.analysis import Clustering
from blockfit.analysis.comparison.agreement import by_label
from blockfit.analysis.results import counted
from blockfit.core.fit import Fit
from blockfit.core.partition import cluster_numbers
from blockfit.core.wording import capital
from blockfit.errors import InputError
from blockfit.plots import style
from blockfit.plots.keys import sample
from blockfit.plots.lettering import fitted
from blockfit.plots.margins import cluster_titles
from blockfit.plots.sheet import every

# The negative end stays pale, so that the two ends differ in grey print.
SIGNED = LinearSegmentedColormap.from_list(
    "signed",
    [style.NEGATIVE, style.NEGATIVE_FILL, style.EMPTY, style.POSITIVE_FILL, style.POSITIVE],
).with_extremes(bad=style.MISSING)
MOST_IN_KEY = 18  # clusters with a mark of their own; the smallest of any more share one


class Groups(NamedTuple):
    """Each unit's cluster from 0, the clusters' names, and the one of unplaced units, if any."""

    cluster: np.ndarray
    names: list[str]
    residual: int | None = None

    @classmethod
    def of(cls, clusters: Any, labels: pd.Index) -> "Groups":
        """From None, a Clustering, a Fit, a Series or mapping by label, or a list."""
        if clusters is None:
            return cls(np.zeros(len(labels), np.intp), [""])
        left_out = None
        if isinstance(clusters, Clustering):
            left_out, clusters = clusters.residual, clusters.clusters
        elif isinstance(clusters, Fit):
            side = int(not set(map(str, labels)) <= set(map(str, clusters.labels[0])))
            names = cluster_titles(clusters, side)
            numbers = by_label(clusters.columns if side else clusters.rows)
            found = cls.of(numbers, labels)
            named = [name if name == "none" else names[int(name) - 1] for name in found.names]
            return found._replace(names=named)
        elif not hasattr(clusters, "items"):
            clusters = pd.Series(cluster_numbers(clusters, labels, "unit") + 1, labels)
        known = by_label(clusters)
        known = known[known.index.isin(labels.astype(str)) & (known != left_out)]
        if known.empty and left_out is None:
            raise InputError(f"The partition has none of the labels, such as {str(labels[0])!r}.")
        numbers = pd.Series(cluster_numbers(known, known.index, "unit"), known.index)
        names = [str(name) for name in known.groupby(numbers).first()]
        cluster = numbers.reindex(labels.astype(str), fill_value=len(names)).to_numpy()
        if len(known) == len(labels):
            return cls(cluster, names)
        return cls(cluster, [*names, "residual" if left_out else "none"], len(names))

    def title(self, at: int) -> str:
        name = style.shortened(self.names[at])
        return f"Cluster {name}" if name.isdecimal() else name

    def _marks(self) -> Iterator[tuple[np.ndarray, str, str, str, str]]:
        """(whose, meaning, marker, fill, edge)."""
        sizes = np.bincount(self.cluster, minlength=len(self.names))
        placed = [at for at in np.argsort(-sizes, kind="stable") if at != self.residual]
        for number, at in enumerate(sorted(placed[:MOST_IN_KEY])):
            meaning = f"{self.title(at)} ({sizes[at]:,})" if self.names[at] else ""
            marker, colour = style.cluster_marker(number), style.cluster_colour(number)
            yield self.cluster == at, meaning, marker, colour, style.EMPTY
        if rest := placed[MOST_IN_KEY:]:
            meaning = f"{counted(len(rest), 'smaller cluster')} ({sizes[rest].sum():,})"
            yield np.isin(self.cluster, rest), meaning, "s", style.EMPTY, style.MUTED
        if self.residual is not None:
            meaning = f"{capital(self.names[self.residual])} ({sizes[self.residual]:,})"
            yield self.cluster == self.residual, meaning, "o", style.EMPTY, style.MUTED

    def entries(self) -> list[Line2D]:
        return [
            sample(meaning, marker=marker, mfc=fill, mec=edge, mew=0.5, ms=5)
            for _, meaning, marker, fill, edge in self._marks()
            if meaning
        ]

    def scatter(self, axes: Axes, points: np.ndarray, size: float) -> None:
        for inside, meaning, marker, fill, edge in self._marks():
            line = 0.7 if fill == style.EMPTY else 0.3 * (size > 10)
            x, y = points[inside].T
            look: dict[str, Any] = {"marker": marker, "edgecolors": edge, "linewidths": line}
            axes.scatter(x, y, size, fill, label=meaning or None, zorder=3, **look)


def label_ticks(axis: Any, labels: Any, inches: float, turned: bool = False) -> int:
    """A tick for each unit, or for every so many if this length is too short. Returns how many."""
    step = every(len(labels), inches)
    size = style.KEY_SIZE if inches / len(labels) > 0.12 else style.LEAST_SIZE
    names = [fitted(label, 1.25, size) for label in labels[::step]]
    axis.set_ticks(range(0, len(labels), step), names, rotation=90 * turned)
    axis.set_tick_params(length=2 * (step > 1), labelsize=size)
    return len(names)


def colour_bar(axes: Axes, picture: Any, meaning: str, **look: Any) -> Any:
    bar = axes.figure.colorbar(picture, ax=axes, fraction=0.04, pad=0.02, aspect=25, **look)
    bar.ax.tick_params(labelsize=style.KEY_SIZE)
    bar.set_label(meaning, size=style.KEY_SIZE)
    return bar
