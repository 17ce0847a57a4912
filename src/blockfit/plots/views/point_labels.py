"""Names beside the points of a map, clear of each other, of the points and of the frame."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from blockfit.plots import style
from blockfit.plots.keys import drawn_entries, key_below, labelled_note
from blockfit.plots.lettering import fitted, width_of

MOST_TRIED = 300
# In points, as are all lengths below.
MARKER_RADIUS, _HALF_HEIGHT, _LEADS = 2.8, 3.7, (10, 17, 25, 34)
_TURNS = np.pi / 8 * np.array([0, 8, 4, 12, 2, 6, 10, 14, 1, 7, 9, 15, 3, 5, 11, 13])
_WAYS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_ALONG = np.linspace(0.1, 0.95, 10)[:, None]


def label_points(
    figure: Figure, axes: Axes, points: np.ndarray, labels: pd.Index, cluster: np.ndarray
) -> None:
    """Add the key and the labels, and fix the layout, on which the labels depend.

    The clusters take turns, and each starts with the members that lie farthest out. A label that
    could be taken for another point's stands farther off, with a line to its own.
    """
    key_below(figure, drawn_entries(figure), ["Names"])  # the note needs its room before its count
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    scale = 72 / figure.dpi
    at = axes.transData.transform(points) * scale
    room = _Room(at, np.array(axes.bbox.padded(-2 / scale).extents) * scale)
    outward = np.argsort(-np.hypot(*(at - np.median(at, axis=0)).T), kind="stable")
    turn = pd.Series(outward).groupby(cluster[outward]).cumcount().to_numpy()
    waiting = outward[np.argsort(turn, kind="stable")][:MOST_TRIED].tolist()
    names = {unit: fitted(labels[unit], 1.4) for unit in waiting}
    for leads in ((0,), _LEADS):
        for unit in list(waiting):
            shift = room.claim(unit, 72 * width_of(names[unit]), leads)
            if shift is not None:
                waiting.remove(unit)
                x, y = axes.transData.inverted().transform((at[unit] + shift) / scale)
                axes.text(x, y, names[unit], ha="center", va="center", size=style.LEAST_SIZE)
    if room.leads:
        lines = [axes.transData.inverted().transform(line / scale) for line in room.leads]
        axes.add_collection(LineCollection(lines, colors=style.MUTED, lw=0.35), autolim=False)
    note = figure.legends[0].get_title() if figure.legends else figure.texts[-1]
    note.set_text("".join(labelled_note(len(axes.texts), len(points), "points")))


class _Room:
    """The boxes that labels and their lines have taken, as rows of (left, bottom, right, top)."""

    def __init__(self, points: np.ndarray, frame: np.ndarray) -> None:
        self._points, self._frame = points, frame
        self._labels, self._lines = np.zeros((2, 0, 4))
        self.leads: list[np.ndarray] = []

    def claim(self, unit: int, width: float, leads: tuple[int, ...]) -> np.ndarray | None:
        """The shift from a point to the middle of the first free place for its label."""
        own, half = self._points[unit], np.array([width / 2 + 1, _HALF_HEIGHT])
        apart = abs(self._points - own)
        near = (apart < 2 * half + max(leads) + 4 * MARKER_RADIUS).all(1)
        near[unit] = False
        others = np.unique(self._points[near].round(), axis=0)
        ends = own + np.concatenate([_WAYS * (MARKER_RADIUS + 0.6 + lead) for lead in leads])
        middles = ends + np.tile(np.clip(_WAYS * 1.5, -1, 1), (len(leads), 1)) * half
        boxes = np.hstack([middles - half, middles + half])
        free: Any = (boxes[:, :2] > self._frame[:2]).all(1) & (boxes[:, 2:] < self._frame[2:]).all(
            1
        )
        # Without a line, a label must be clearly nearer to its own point than to any other.
        berth = MARKER_RADIUS + (0.3 if any(leads) else 1.5)
        for taken in (self._labels, self._lines, np.hstack([others - berth, others + berth])):
            free[free] = ~_touching(boxes[free], taken)
        passed = others[np.hypot(*(others - own).T) > 2 * MARKER_RADIUS]
        for place in np.flatnonzero(free):
            if any(leads):
                line = own + _ALONG * (ends[place] - own)
                steps = np.hstack([line - 1, line + 1])
                in_way = np.vstack([self._labels, np.hstack([passed - 1.2, passed + 1.2])])
                if _touching(steps, in_way).any() or self._crosses(own, ends[place]):
                    continue
                self._lines = np.vstack([self._lines, steps])
                self.leads.append(np.array([own, ends[place]]))
            self._labels = np.vstack([self._labels, boxes[place]])
            return middles[place] - own
        return None

    def _crosses(self, start: np.ndarray, end: np.ndarray) -> bool:
        if not self.leads:
            return False
        first, last = np.array(self.leads).swapaxes(0, 1)
        parted = _side(start, end, first) * _side(start, end, last) < 0
        return bool((parted & (_side(first, last, start) * _side(first, last, end) < 0)).any())


def _side(start: np.ndarray, end: np.ndarray, point: np.ndarray) -> np.ndarray:
    along, off = end - start, point - start
    return along[..., 0] * off[..., 1] - along[..., 1] * off[..., 0]


def _touching(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each box, whether it overlaps any of the others."""
    left, bottom, right, top = boxes.T[..., None]
    across = (left < others[:, 2]) & (right > others[:, 0])
    return (across & (bottom < others[:, 3]) & (top > others[:, 1])).any(1)
