"""Titles, keys and notes, set so that they fit the width of their figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from blockfit.plots import style
from blockfit.plots.lettering import fitted, width_of, wrapped

_EM = style.KEY_SIZE / 72
_GAP, _PAD, _ROW = 1.4, 0.5, 1.4  # in ems: between columns, after a sample, and from row to row
NOTE_SIZE = 6.5


def swatch(colour: Any, meaning: str) -> Patch:
    return Patch(fc=colour, ec=style.MUTED, lw=0.4, label=meaning)


def sample(meaning: str, **look: Any) -> Line2D:
    """A line, or a marker if `look` has one and no line style."""
    if "marker" in look and not {"ls", "linestyle"} & look.keys():
        look["ls"] = "none"
    return Line2D([], [], label=meaning, **look)


class Key:
    """What each colour, line and marker means, in as few rows as `width` inches allow."""

    def __init__(self, entries: Sequence[Artist], width: float, notes: Sequence[str] = ()) -> None:
        self.entries = list(entries)
        has_lines = any(isinstance(e, Line2D) and e.get_linestyle() != "None" for e in entries)
        self._sample = 2.4 if has_lines else 1.1
        before = (self._sample + _PAD) * _EM
        self._texts = [fitted(e.get_label(), width - before, style.KEY_SIZE) for e in entries]
        widths = [width_of(text, style.KEY_SIZE) + before + _GAP * _EM for text in self._texts]
        fitting = [
            count
            for count in range(1, len(widths) + 1)
            if sum(map(max, np.array_split(widths, count))) <= width + _GAP * _EM
        ]
        rows = -(-len(widths) // max(fitting, default=1))
        self._columns = min((n for n in fitting if n * rows >= len(widths)), default=1)
        self.notes = wrapped(" ".join(notes), width, NOTE_SIZE)
        self.entries_height = rows * _ROW * _EM
        self.height = self.entries_height + len(self.notes) * 1.25 * NOTE_SIZE / 72

    def legend(self, figure: Figure | SubFigure, **place: Any) -> Legend:
        return figure.legend(
            self.entries,
            self._texts,
            ncols=self._columns,
            fontsize=style.KEY_SIZE,
            title_fontsize=NOTE_SIZE,
            alignment="left",
            frameon=False,
            borderpad=0,
            handlelength=self._sample,
            handleheight=0.9,
            handletextpad=_PAD,
            columnspacing=_GAP,
            labelspacing=0.35,
            **place,
        )


def key_below(
    figure: Figure | SubFigure, entries: Sequence[Artist], notes: Sequence[str] = ()
) -> None:
    """For a figure that matplotlib lays out."""
    key = Key(entries, figure.bbox.width / figure.dpi - 0.2, notes)
    if entries:
        key.legend(figure, loc="outside lower center", title="\n".join(key.notes) or None)
    elif key.notes:
        figure.supxlabel("\n".join(key.notes), size=NOTE_SIZE)


def labelled_note(labelled: int, count: int, things: str) -> list[str]:
    return [f"There is room to name {labelled:,} of the {count:,} {things}."] * (labelled < count)


def drawn_entries(figure: Figure) -> list[Artist]:
    """All that was drawn with a label."""
    return [entry for axes in figure.axes for entry in axes.get_legend_handles_labels()[0]]


def title_above(figure: Figure, title: str) -> None:
    """For a figure that matplotlib lays out."""
    if lines := wrapped(title, figure.get_figwidth() - 0.2, style.TITLE_SIZE):
        figure.suptitle("\n".join(lines), x=0.012, ha="left", size=style.TITLE_SIZE)
