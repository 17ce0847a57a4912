"""Blocs through time as bands, with those who move named under each step."""

import textwrap
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from blockfit.analysis.results import counted, listed
from blockfit.analysis.tracking import summary
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.errors import InputError
from blockfit.plots import style
from blockfit.plots.flows import band_outline

MOST_PERIODS = 80
# In inches. The layout is by hand, since the figure's height depends on the names.
_STEP, _LEAST_WIDTH, _MARGIN, _HEAD, _FLOWS, _BAR = 1.45, 6.5, 0.5, 0.7, 3.2, 0.2
_KEY_LINE, _LINE, _LETTER = 0.19, 0.122, 0.056
_NAME_SIZE = 7
_NO_BREAK = "\N{NO-BREAK SPACE}"
_MOST_LINES = 36  # of names under one step
_NAMES_TRIED = (40, 20, 12, 8, 5, 3, 2, 1)  # for each flow, until the step's lines fit
Lines = list[tuple[str, int | None]]  # each with the bloc whose colour marks it as a heading


def plot_tracking(tracking: TrackingRecord, title: str | None = None) -> Figure:
    """A bar for each bloc in each period. Pale bands stay, and strong ones move."""
    periods, blocs = len(tracking.blocs), tracking.k[0]
    if periods > MOST_PERIODS:
        raise InputError(f"A flow diagram holds {MOST_PERIODS} periods.")
    step = max(_STEP, (_LEAST_WIDTH - 2 * _MARGIN) / (periods - 1))
    names = [_names(tracking, name, int(step / _LETTER)) for name in tracking.rows.columns[1:]]
    flows_end = _HEAD + max(_FLOWS, 0.25 * blocs)
    names_end = flows_end + 0.4 + _LINE * max(map(len, names))
    width = 2 * _MARGIN + step * (periods - 1)
    key = _key(tracking, int((width - 2 * _MARGIN) / 0.065))
    height = names_end + _KEY_LINE * len(key) + 0.3
    figure = style.new_figure(width, height, layout="none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    places = _MARGIN + step * np.arange(periods)
    _draw_flows(axes, tracking, places, flows_end)
    for place, lines in zip(places, names, strict=False):
        _draw_names(axes, lines, place + 0.04, flows_end + 0.25)
    if title is None:
        moves = counted(len(tracking.moves), "move")
        title = f"{counted(blocs, 'bloc')} through {periods} periods, with {moves}"
    axes.text(_MARGIN - _BAR / 2, 0.25, title, size=style.FONT_SIZE + 2, va="center")
    _draw_key(axes, tracking, key, names_end)
    return figure


def _draw_flows(axes: Axes, tracking: TrackingRecord, places: np.ndarray, bottom: float) -> None:
    sizes = tracking.sizes.to_numpy().T
    room, gaps = bottom - _HEAD, max(tracking.k[0] - 1, 1)
    scale = 0.72 * room / sizes.sum(1).max()
    heights = scale * sizes
    between = (room - heights.sum(1, keepdims=True)) / gaps
    tops = _HEAD + (heights + between).cumsum(1) - heights - between
    shapes: list[list[tuple[np.ndarray, Any]]] = [[], [], []]  # stays, under moves, under bars
    for at, place in enumerate(places):
        look: dict[str, Any] = {"ha": "center", "size": style.FONT_SIZE, "weight": "bold"}
        axes.text(place, _HEAD - 0.12, style.shortened(tracking.rows.columns[at], 14), **look)
        for bloc in np.flatnonzero(sizes[at]).tolist():
            top, height, colour = tops[at, bloc], heights[at, bloc], style.cluster_colour(bloc)
            bar = band_outline((place - _BAR / 2, top), (place + _BAR / 2, top), height)
            shapes[2].append((bar, colour))
            is_inside = height > _LINE and sizes[at, bloc] < 1000
            ink = style.ink_on(style.rgb(colour)) if is_inside else style.INK
            level = top + height / 2 if is_inside else top + height + _LINE / 2 + 0.01
            look = {"ha": "center", "va": "center_baseline", "size": _NAME_SIZE - 0.5}
            axes.text(place, level, f"{sizes[at, bloc]:,}", color=ink, **look)
    for at, (left, right) in enumerate(pairwise(places)):
        flows = scale * tracking.flows(at)
        starts = tops[at][:, None] + flows.cumsum(1) - flows
        ends = tops[at + 1] + flows.cumsum(0) - flows
        for old, new in zip(*flows.nonzero(), strict=True):
            edges = (left + _BAR / 2, starts[old, new]), (right - _BAR / 2, ends[old, new])
            shade = (*style.rgb(style.cluster_colour(old)), 0.17 if old == new else 0.85)
            shapes[int(old != new)].append((band_outline(*edges, flows[old, new]), shade))
    outlines, colours = zip(*(shape for layer in shapes for shape in layer), strict=True)
    axes.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0), autolim=False)


def _names(tracking: TrackingRecord, period: str, letters: int) -> Lines:
    """The flows into a period, each with as many of its surest movers as there is room for."""
    groups = [group[1:] for group in summary.move_groups(tracking) if group[0] == period]
    groups.sort(key=lambda group: -len(group[2]))
    for most in _NAMES_TRIED:
        lines: Lines = []
        for old, _, moves in groups:
            way = " \N{RIGHTWARDS ARROW} ".join(
                end.removeprefix("bloc ") for end in summary.way(tracking, moves)
            )
            heading = textwrap.wrap(way, letters - 5)
            lines += [(text, old - 1) for text in heading]
            movers = [style.shortened(name, letters - 1) for name in summary.marked_movers(moves)]
            whole = listed((name.replace(" ", _NO_BREAK) for name in movers), most)
            wrapped = textwrap.wrap(whole, letters, break_on_hyphens=False)
            lines += [(text.replace(_NO_BREAK, " "), None) for text in wrapped]
        if len(lines) <= _MOST_LINES:
            return lines
    return [*lines[: _MOST_LINES - 1], ("and more", None)]


def _draw_names(axes: Axes, lines: Lines, left: float, top: float) -> None:
    for number, (text, bloc) in enumerate(lines):
        level = top + _LINE * number
        look: dict[str, Any] = {"size": _NAME_SIZE, "va": "center_baseline"}
        if bloc is None:
            axes.text(left, level, text, **look)
        else:
            axes.plot(left + 0.035, level, "s", ms=4.5, color=style.cluster_colour(bloc))
            axes.text(left + 0.11, level, text, weight="bold", **look)


def _key(tracking: TrackingRecord, letters: int) -> Lines:
    lines: Lines = []
    for bloc, name in enumerate(tracking.bloc_names):
        text = f"{name}: {summary.steadiest(tracking, bloc + 1, 4)}"
        first, *rest = textwrap.wrap(text, letters, max_lines=3, placeholder=" …")
        lines += [(first, bloc), *((text, None) for text in rest)]
    return lines


def _draw_key(axes: Axes, tracking: TrackingRecord, lines: Lines, top: float) -> None:
    for number, (text, bloc) in enumerate(lines):
        level = top + _KEY_LINE * number
        if bloc is not None:
            axes.plot(_MARGIN - 0.04, level, "s", ms=8, color=style.cluster_colour(bloc))
        axes.text(_MARGIN + 0.1, level, text, size=style.FONT_SIZE - 1, va="center_baseline")
    note = "Blocs are listed with their steadiest members."
    if (tracking.moves["confidence"] < summary.SURE).any():
        note += f" {summary.UNSURE}."
    level = top + _KEY_LINE * len(lines) + 0.1
    axes.text(_MARGIN - _BAR / 2, level, note, size=_NAME_SIZE - 0.5, color=style.MUTED)
