"""A figure that is laid out by hand, in inches from its top left corner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from blockfit.plots import style
from blockfit.plots.keys import NOTE_SIZE, Key
from blockfit.plots.lettering import LINE, Line, width_of, wrapped

MARGIN, GAP, SWATCH = 0.06, 0.05, 0.1


def title_height(title: str, width: float) -> float:
    lines = len(wrapped(title, width - 2 * MARGIN, style.TITLE_SIZE))
    return MARGIN + 0.16 * lines + GAP * bool(lines)


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.figure = style.new_figure(width, height, layout="none")
        self._shares = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self.inches = self._shares + self.figure.transFigure

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        (x, y), (right, up) = self._shares.transform([(left, top + height), (left + width, top)])
        return self.figure.add_axes((x, y, right - x, up - y))

    def canvas(self) -> Axes:
        """Unseen axes over the whole sheet, whose data are its inches."""
        width, height = self.figure.get_size_inches()
        axes = self.axes(0, 0, width, height)
        axes.set(xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        return axes

    def text(
        self, x: float, y: float, text: str, size: float = style.LEAST_SIZE, **look: Any
    ) -> None:
        if text:
            look = {"va": "center_baseline", "color": style.INK} | look
            self.figure.text(x, y, text, size=size, transform=self.inches, **look)

    def title(self, title: str, width: float, left: float = 0, top: float = 0) -> None:
        for at, line in enumerate(wrapped(title, width - 2 * MARGIN, style.TITLE_SIZE)):
            self.text(left + MARGIN, top + MARGIN + 0.16 * (at + 0.5), line, style.TITLE_SIZE)

    def rules(self, paths: Sequence[Any]) -> None:
        """Thin lines that tie a label to what it names."""
        look: dict[str, Any] = {"colors": style.MUTED, "linewidths": 0.5}
        self.figure.add_artist(LineCollection(paths, transform=self.inches, **look))

    def lines(self, left: float, top: float, lines: Sequence[Line]) -> None:
        for at, (head, text, colour) in enumerate(lines):
            x, y = left + SWATCH * bool(colour), top + LINE * (at + 0.5)
            if colour:
                square = Rectangle((left, y - 0.035), 0.07, 0.07, fc=colour, transform=self.inches)
                self.figure.add_artist(square)
            self.text(x, y, head, weight="bold")
            self.text(x + width_of(f"{head} ", bold=True) * bool(head), y, text)

    def columns(self, top: float, columns: Sequence[Sequence[Line]]) -> None:
        step = (self.figure.get_figwidth() - MARGIN) / len(columns)
        for at, lines in enumerate(columns):
            self.lines(MARGIN + at * step, top, lines)

    def key(self, key: Key, top: float, left: float = MARGIN) -> None:
        if key.entries:
            corner = tuple(self._shares.transform((left, top)))
            key.legend(self.figure, loc="upper left", bbox_to_anchor=corner, borderaxespad=0)
        for at, note in enumerate(key.notes):
            y = top + key.entries_height + (at + 0.6) * 1.25 * NOTE_SIZE / 72
            self.text(left, y, note, NOTE_SIZE)

    def colour_bar(self, picture: Any, top: float, left: float, meaning: str) -> Axes:
        """It takes 0.45 inches of height."""
        bar = self.figure.colorbar(picture, self.axes(left, top, 2, 0.09), orientation="horizontal")
        bar.ax.tick_params(labelsize=style.KEY_SIZE, length=2, pad=1.5)
        bar.set_label(meaning, size=style.KEY_SIZE, labelpad=2)
        return bar.ax


def column_width(count: int) -> float:
    """Of the text in `Sheet.columns`."""
    return (style.WIDTH - MARGIN) / count - 2 * MARGIN


def in_columns(paragraphs: Sequence[Sequence[Line]], count: int) -> list[list[Line]]:
    """In order and unbroken, with the longest column as short as it can be."""
    total = sum(map(len, paragraphs))
    for most in range(-(-total // count), total + 1):
        columns: list[list[Line]] = [[]]
        for lines in paragraphs:
            if columns[-1] and len(columns[-1]) + len(lines) > most:
                columns.append([])
            columns[-1] += lines
        if len(columns) <= count:
            break
    return columns + [[]] * (count - len(columns))


def every(count: int, inches: float, pitch: float = style.LEAST_PITCH) -> int:
    """Of so many evenly spaced labels, one in how many can be read."""
    return max(int(np.ceil(count * pitch / inches - 1e-6)), 1)
