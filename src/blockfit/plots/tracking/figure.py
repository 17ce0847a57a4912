"""Blocs through time as bands, with those who move named below."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from blockfit.analysis.results import counted
from blockfit.analysis.tracking import summary
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.errors import InputError
from blockfit.plots import style
from blockfit.plots.arrays import page_inches
from blockfit.plots.flows import band_outline, stacked
from blockfit.plots.keys import Key, swatch
from blockfit.plots.lettering import LINE, fitted, widest, width_of
from blockfit.plots.sheet import GAP, MARGIN, Sheet, every, title_height
from blockfit.plots.tracking.mover_list import mover_columns

MOST_PERIODS = 80
_BAR, _PALE = 0.2, 0.2  # a bar's inches, and the strength of the colour of those who stay
_LEAST_ROOM = 1.2  # inches for the bands and the list together
_BACKING = {"fc": "white", "ec": "none", "pad": 0.4, "alpha": 0.85}
_MOST_DESCRIBED = 12  # blocs whose key lists their members


def plot_tracking(
    tracking: TrackingRecord, title: str | None = None, size: tuple[float, float] | None = None
) -> Figure:
    """Draw a bar for each bloc in each period. Pale bands stay, and strong ones move.

    Parameters
    ----------
    tracking : Tracking
        From `blockfit.analysis.track`, with at most 80 periods.
    title : str, optional
        In place of the usual title; "" for none.
    size : (float, float), optional
        The width and the height in centimetres. By default it fits a journal's page.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    periods, blocs = len(tracking.blocs), tracking.k[0]
    if periods > MOST_PERIODS:
        raise InputError(f"A flow diagram holds {MOST_PERIODS} periods.")
    if title is None:
        moves = counted(len(tracking.moves), "move")
        title = f"{counted(blocs, 'bloc')} through {periods} periods, with {moves}"
    width, height = (style.WIDTH, style.HEIGHT) if size is None else page_inches(size)
    names = [fitted(_titles(tracking, bloc)[0], 0.9, bold=True) for bloc in range(blocs)]
    dates = [fitted(name, 0.8, bold=True) for name in tracking.rows.columns]
    half = max(widest(dates, bold=True), _BAR) / 2
    first = MARGIN + max(widest(names, bold=True) + GAP + _BAR / 2, half)
    places = np.linspace(first, width - MARGIN - half, periods)
    step = places[1] - places[0]
    upright = 2 * half + GAP > step
    top = title_height(title, width) + (2 * half if upright else LINE) + GAP
    key = _key(tracking, width - 2 * MARGIN)
    between = LINE + 4 * GAP + key.height
    room = height - top - between - MARGIN
    if room < _LEAST_ROOM:
        raise InputError(
            "This size leaves no room beside the title and the key. Give a larger one."
        )
    bands = np.clip(0.4 * blocs, 2.7, 4.2) if size is None else room / 2
    movers = mover_columns(tracking, width, room - bands)
    list_height = LINE * max(map(len, movers))
    bottom = top + (bands if size is None else room - list_height)
    key_top, list_top = bottom + LINE + 2 * GAP, bottom + between
    sheet = Sheet(width, list_top + list_height + MARGIN)
    sheet.title(title, width)
    look: dict[str, Any] = {"ha": "center", "va": "baseline"}
    look = {"rotation": 90, "rotation_mode": "anchor"} if upright else look
    for at in range(0, periods, every(1, step, LINE)):
        sheet.text(places[at], top - GAP, dates[at], weight="bold", **look)
    bar = min(_BAR, 0.35 * step)
    middles = _draw_flows(sheet, tracking, places, bar, (top, bottom))
    shown = slice(None, None, every(blocs, bottom - top, LINE))
    for name, y in zip(names[shown], style.spread(middles[shown], LINE, (top, bottom + GAP)),
                       strict=True):  # fmt: skip
        sheet.text(first - bar / 2 - GAP, y, name, ha="right", weight="bold")
    sheet.key(key, key_top)
    sheet.columns(list_top, movers)
    return sheet.figure


def _titles(tracking: TrackingRecord, bloc: int) -> list[str]:
    """In each period, of a bloc counted from 0. A bloc that is renewed takes a new name."""
    titles = (summary.bloc_title(tracking, bloc + 1, period) for period in tracking.rows.columns)
    return [re.sub("^bloc ", "Bloc ", title) for title in titles]


def _draw_flows(
    sheet: Sheet, tracking: TrackingRecord, places: np.ndarray, bar: float, span: tuple[Any, Any]
) -> np.ndarray:
    """Returns the middles of the first period's bars."""
    sizes, room = tracking.sizes.to_numpy().T, span[1] - span[0]
    right_edge = sheet.figure.get_figwidth() - MARGIN
    scale = 0.72 * room / sizes.sum(1).max()
    heights = scale * sizes
    tops = span[0] + np.array([stacked(each, room) for each in heights])
    has_gaps = 0.28 * room >= LINE * (tracking.k[0] - 1)
    shapes: list[list[tuple[np.ndarray, Any]]] = [[], [], []]  # stays, under moves, under bars
    for at, place in enumerate(places):
        for bloc in np.flatnonzero(sizes[at]).tolist():
            top, height, colour = tops[at, bloc], heights[at, bloc], style.cluster_colour(bloc)
            outline = band_outline((place - bar / 2, top), (place + bar / 2, top), height)
            shapes[2].append((outline, colour))
            count = f"{sizes[at, bloc]:,}"
            if height > LINE and width_of(count) < bar:
                ink = style.ink_on(style.rgb(colour))
                sheet.text(place, top + height / 2, count, ha="center", color=ink)
            elif has_gaps and width_of(count) < 1.5 * bar:
                sheet.text(place, top + height + LINE / 2 + 0.005, count, ha="center")
    for bloc in range(1, tracking.k[0]) if 0.28 * room > 1.7 * LINE * (tracking.k[0] - 1) else ():
        for at, (before, title) in enumerate(pairwise(_titles(tracking, bloc)), 1):
            if title != before:
                name = fitted(title, min(places[1] - places[0] - GAP, 0.6), bold=True)
                x = min(places[at], right_edge - width_of(name, bold=True) / 2)
                sheet.text(
                    x, tops[at, bloc] - LINE / 2, name, ha="center", weight="bold", bbox=_BACKING
                )
    for at, (left, right) in enumerate(pairwise(places)):
        flows = scale * tracking.flows(at)
        starts = tops[at][:, None] + flows.cumsum(1) - flows
        ends = tops[at + 1] + flows.cumsum(0) - flows
        for old, new in zip(*flows.nonzero(), strict=True):
            edges = (left + bar / 2, starts[old, new]), (right - bar / 2, ends[old, new])
            shade = (*style.rgb(style.cluster_colour(old)), _PALE if old == new else 0.85)
            shapes[int(old != new)].append((band_outline(*edges, flows[old, new]), shade))
    outlines, colours = zip(*(shape for layer in shapes for shape in layer), strict=True)
    bands = PolyCollection(outlines, facecolors=colours, linewidths=0)
    sheet.canvas().add_collection(bands, autolim=False)
    return tops[0] + heights[0] / 2


def _key(tracking: TrackingRecord, width: float) -> Key:
    blocs = tracking.k[0]
    texts = [
        ", then ".join(map(style.shortened, dict.fromkeys(_titles(tracking, bloc))))
        for bloc in range(blocs)
    ]
    notes = [
        "Bars give the size of each bloc. Pale bands stay in their bloc, and strong bands move, "
        "in the colour of the bloc that they leave."
    ]
    if blocs <= _MOST_DESCRIBED:
        notes.append("Blocs are listed with their most typical members.")
        for bloc, name in enumerate(texts):
            forms = [f"{name}: {summary.most_typical(tracking, bloc + 1, n)}" for n in (4, 3, 2, 1)]
            fitting = (form for form in forms if width_of(form, style.KEY_SIZE) < width - 0.2)
            texts[bloc] = next(fitting, forms[-1])
    if (tracking.moves["confidence"] < summary.SURE).any():
        notes.append(f"{summary.UNSURE}.")
    entries = [swatch(style.cluster_colour(bloc), text) for bloc, text in enumerate(texts)]
    return Key(entries, width, notes)
