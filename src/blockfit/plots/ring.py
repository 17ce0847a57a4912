"""Points on a ring, with their labels along the radii, within the width of a page."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from blockfit.plots import style
from blockfit.plots.keys import labelled_note
from blockfit.plots.lettering import fitted, widest
from blockfit.plots.sheet import MARGIN, Sheet

_LEAST_RADIUS, _MOST_RADIUS = 1.4, 2.3  # in inches


class Ring:
    """Sizes are in inches. Where labels would touch, some are left out.

    angles: of the points, clockwise from the top. clearance: from a point to its label.
    """

    def __init__(self, angles: np.ndarray, labels: Sequence[str], clearance: float = 0.07) -> None:
        self.angles, self._clearance = angles, clearance
        self.points = np.column_stack([np.cos(angles), np.sin(angles)])
        order = np.argsort(-angles)
        closest = np.abs(np.diff(angles[order])).min(initial=1)
        self._size = style.KEY_SIZE if closest > 0.07 else style.LEAST_SIZE
        pitch = style.LEAST_PITCH * self._size / style.LEAST_SIZE
        self.radius = float(
            np.clip(1.001 * pitch / closest - clearance, _LEAST_RADIUS, _MOST_RADIUS)
        )
        room, least = style.WIDTH / 2 - MARGIN - self.radius - clearance, pitch / self._reach
        self.labels: dict[int, str] = {}
        last, end = np.inf, angles[order[0]] - 2 * np.pi
        for unit in order.tolist():
            if last - angles[unit] >= least and angles[unit] - end >= least:
                self.labels[unit], last = fitted(labels[unit], room, self._size), angles[unit]
        self.side = 2 * (self._reach + widest(self.labels.values(), self._size))

    @property
    def _reach(self) -> float:
        return self.radius + self._clearance

    def draw(self, sheet: Sheet, top: float) -> Axes:
        """The labels, on axes in which the ring has a radius of 1."""
        axes = sheet.axes((sheet.figure.get_figwidth() - self.side) / 2, top, self.side, self.side)
        edge = self.side / 2 / self.radius
        axes.set(xlim=(-edge, edge), ylim=(-edge, edge))
        axes.set_axis_off()
        for unit, label in self.labels.items():
            x, y = self.points[unit] * self._reach / self.radius
            axes.text(
                x,
                y,
                label,
                rotation=np.degrees(self.angles[unit]) + 180 * (x < 0),
                rotation_mode="anchor",
                ha="right" if x < 0 else "left",
                va="center_baseline",
                size=self._size,
            )
        return axes

    @property
    def notes(self) -> list[str]:
        return labelled_note(len(self.labels), len(self.angles), "points")
