"""The whole array laid out for A4, on as many sheets as its names need. Lengths are millimetres."""

import base64
import io
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image

from blockfit.plots import style
from blockfit.plots.report.subject import Subject

WIDTH, HEIGHT, TOP = 180, 250, 5
LEAST_LINE, LARGEST_CELL, TYPE_SIZE = 2.2, 7.0, 2.6  # the least line takes type of 6 points
ROOMY_LINE = 2.7
LETTER, CAPITAL = 0.6, 0.8  # generous mean widths, as shares of the type size
LABEL_LENGTH, NAME_LENGTH = 30, 16
MOST_SHEETS = 7
UNLABELLED_HEIGHT = 150


class Text(NamedTuple):
    text: str
    x: float
    y: float
    size: float
    anchor: str = "end"
    upright: bool = False
    bold: bool = False


class Sheet(NamedTuple):
    width: float
    height: float
    box: tuple[float, float, float, float]  # of the picture: x, y, width and height
    png: str
    borders: str  # an SVG path
    texts: list[Text]


def sheets(subject: Subject) -> tuple[list[Sheet], list[int]]:
    """(the sheets from top to bottom, the modes whose units are too many for all to be named)"""
    axes = subject.picture.axes
    labels = [_labels(subject, mode) for mode in (0, 1)]
    rows, columns = (axis.bins for axis in axes)
    if rows > MOST_SHEETS * (HEIGHT - TOP) / LEAST_LINE:
        labels[0] = []
    left = _room(labels[0], TYPE_SIZE)
    right = _room([name[:NAME_LENGTH] for name in subject.headings[0]], TYPE_SIZE) + 1
    across = min((WIDTH - left - right) / columns, LARGEST_CELL)
    step = 1 if across >= LEAST_LINE else math.ceil(ROOMY_LINE / across)
    labels[1] = [label * (at % step == 0) for at, label in enumerate(labels[1])]
    column_type_size = min(across * step, TYPE_SIZE)
    bottom = _room(labels[1], column_type_size)
    room = HEIGHT - TOP - bottom if labels[0] else UNLABELLED_HEIGHT
    count = math.ceil(rows / int(room / LEAST_LINE)) if labels[0] else 1
    down = min(
        room / math.ceil(rows / count), max(across, ROOMY_LINE) if labels[0] else LARGEST_CELL
    )
    if subject.fit.one_mode and across >= LEAST_LINE:
        down = min(down, across)
    layout = _Layout(subject, labels, left, bottom, (down, across), column_type_size)
    cuts = np.linspace(0, rows, count + 1).round().astype(int).tolist()
    crowded = [mode for mode in (0, 1) if not labels[mode] or not all(labels[mode])]
    return [layout.sheet(*part) for part in pairwise(cuts)], crowded


def _labels(subject: Subject, mode: int) -> list[str]:
    fit, axis = subject.fit, subject.picture.axes[mode]
    if axis.binned:
        return []
    units = zip(fit.labels[mode][axis.order], fit.unsettled[mode][axis.order].tolist(), strict=True)
    return [style.shortened(label, LABEL_LENGTH) + "*" * star for label, star in units]


def _room(texts: list[str], size: float) -> float:
    widths = (
        sum(LETTER if x.isascii() and not x.isupper() else CAPITAL for x in text) for text in texts
    )
    return max(widths, default=0) * size + 2


class _Layout(NamedTuple):
    subject: Subject
    labels: list[list[str]]
    left: float
    bottom: float
    cell: tuple[float, float]
    column_type_size: float

    def sheet(self, start: int, end: int) -> Sheet:
        """With the rows from `start` up to `end`."""
        picture, (down, across) = self.subject.picture, self.cell
        ys = TOP + (np.clip(picture.axes[0].edges, start, end) - start) * down
        xs = self.left + picture.axes[1].edges * across
        borders = [f"M{xs[0]:.2f} {y:.2f}H{xs[-1]:.2f}" for y in np.unique(ys)]
        borders += [f"M{x:.2f} {ys[0]:.2f}V{ys[-1]:.2f}" for x in xs]
        texts = [*self._names(0, ys, xs[-1] + 1), *self._names(1, xs, TOP / 2)]
        for at, label in enumerate(self.labels[0][start:end]):
            texts.append(Text(label, self.left - 1, TOP + (at + 0.5) * down, min(down, TYPE_SIZE)))
        for at, label in enumerate(self.labels[1]):
            if label:
                x = self.left + (at + 0.5) * across
                texts.append(Text(label, x, ys[-1] + 1, self.column_type_size, upright=True))
        return Sheet(
            WIDTH,
            round(ys[-1] + self.bottom, 2),
            (self.left, TOP, xs[-1] - xs[0], ys[-1] - ys[0]),
            _png(picture.colours[start:end]),
            "".join(borders),
            [x._replace(x=round(x.x, 2), y=round(x.y, 2), size=round(x.size, 2)) for x in texts],
        )

    def _names(self, mode: int, edges: np.ndarray, beside: float) -> Iterator[Text]:
        """The clusters' headings, or their numbers where there is no room for more."""
        free, names = -np.inf, self.subject.fit.cluster_names(mode)
        parts = zip(self.subject.headings[mode], names, pairwise(edges.tolist()), strict=True)
        for heading, name, (first, last) in parts:
            middle = (first + last) / 2
            if first == last or middle < free:
                continue
            letters = max(int((last - first) / LETTER / TYPE_SIZE), 3) if mode else NAME_LENGTH
            text = heading if len(heading) <= letters else name
            text = text if len(text) <= letters else text[: letters - 1] + "…"
            free = middle + TYPE_SIZE * (1.3 if mode else 0.85)
            x, y = (middle, beside) if mode else (beside, middle)
            yield Text(text, x, y, TYPE_SIZE, "middle" if mode else "start", bold=True)


def _png(colours: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(np.rint(colours * 255).astype(np.uint8)).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()
