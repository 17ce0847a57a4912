"""What all figures share: colours, type sizes, and saving.

No figure touches pyplot or leaves rcParams changed. In a figure from `new_figure`, `$` is a
dollar sign and never starts mathematics. matplotlib loads when used, since the report needs none.
"""

from __future__ import annotations

import io
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from blockfit.core.files import PathLike, replacing
from blockfit.core.wording import one_line
from blockfit.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Blue against orange survives every common colour blindness; dark against light survives grey.
POSITIVE, NEGATIVE = "#1c5a96", "#f2a541"
# Ties that agree with their block are paler, so that the exceptions stand out.
POSITIVE_FILL, NEGATIVE_FILL = "#7aa6d1", "#fcdca6"
POSITIVE_BREAK, NEGATIVE_BREAK = "#0b2a4a", "#b23a00"
EMPTY, MISSING = "#ffffff", "#c9c9c9"
INK, MUTED, RULE = "#1a1a1a", "#666666", "#dddddd"
# Okabe and Ito's colours, ordered so that neighbours differ in lightness; pair with MARKERS.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#000000", "#56b4e9", "#d55e00", "#999933")
_ANSWERS = tuple(colour for colour in PALETTE if colour != "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">")

# In points. No type is smaller than LEAST_SIZE, which is the floor that journals set.
TITLE_SIZE, FONT_SIZE, KEY_SIZE, LEAST_SIZE = 9, 8, 7, 6
# In inches: a journal's text block, 16.5 by 21.8 cm, and the room that a small label needs.
WIDTH, HEIGHT, LEAST_PITCH = 6.5, 8.6, 6.3 / 72
FORMATS = ("png", "svg", "pdf")
DPI = 300


def new_figure(width: float = WIDTH, height: float = 4.2, layout: Any = "constrained") -> Figure:
    """An empty figure; sizes are in inches."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    from blockfit.plots.figure import PlainFigure

    if layout == "constrained":
        layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08)
    return PlainFigure(figsize=(width, height), layout=layout, facecolor="white")


def cluster_colour(cluster: int) -> str:
    """For a cluster counted from 0."""
    return PALETTE[cluster % len(PALETTE)]


def answer_colours(names: Sequence[str]) -> dict[str, str]:
    """Votes keep the colours of the signs. Other answers get the palette, and then shades of it."""
    votes = {"yes": POSITIVE, "no": "#d97706", "abstain": "#787878", "absent": "#8a5fa8"}
    if set(names) <= votes.keys():
        return {name: votes[name] for name in names}
    shades = [hex_code(rgb(colour) * share) for share in (1, 0.6, 0.8) for colour in _ANSWERS]
    return dict(zip(names, shades, strict=False))


def cluster_marker(cluster: int) -> str:
    return MARKERS[cluster % len(MARKERS)]


def tidy(axes: Axes, title: str = "", x: str = "", y: str = "") -> None:
    """The look of a chart: two thin spines, small type, and a title at the left."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(labelsize=KEY_SIZE, color=MUTED, labelcolor=INK)
    axes.set_title(title, loc="left", fontsize=TITLE_SIZE, color=INK, parse_math=False)
    axes.set_xlabel(x, fontsize=FONT_SIZE, color=INK, parse_math=False)
    axes.set_ylabel(y, fontsize=FONT_SIZE, color=INK, parse_math=False)


def shortened(label: Any, most: int = 32) -> str:
    """A label on one line, cut in the middle, since labels often differ only at the end."""
    text = one_line(label)
    return text if len(text) <= most else f"{text[: most - 8]}…{text[-7:]}"


def figure_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise InputError(f"Cannot write {path}: a figure's name ends in .png, .svg or .pdf.")
    return suffix


def save_figure(figure: Figure, path: PathLike, dpi: float = DPI) -> None:
    """Write a figure to a file. A failure leaves an existing file as it was.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        What a plotting function gave.
    path : str or path
        Its suffix names the format: .png, .svg or .pdf.
    dpi : float, default 300
        The resolution, in dots per inch.
    """
    from matplotlib import rc_context

    from blockfit.plots.figure import SETTINGS

    kind = figure_format(path)
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    # The default level saves a quarter of the bytes, for half as much time again.
    packing: Any = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
    drawn = io.BytesIO()  # matplotlib's PDF writer cannot report a full disk
    with rc_context(SETTINGS), warnings.catch_warnings(record=True) as met:
        warnings.simplefilter("always")
        figure.savefig(drawn, format=kind, dpi=dpi, metadata=undated, **packing)
    with replacing(path) as scratch:
        scratch.write_bytes(drawn.getvalue())
    notes = {str(warning.message) for warning in met}
    if glyphs := {note for note in notes if "missing from font" in note}:
        notes = notes - glyphs | {
            "Some characters of the labels are not in the font; set font.family in matplotlibrc."
        }
    for note in sorted(notes):
        logging.getLogger("blockfit").warning("%s: %s", path, note)


def rgb(colour: str) -> np.ndarray:
    """From "#rrggbb" to three shares."""
    return np.array(list(bytes.fromhex(colour[1:]))) / 255


def hex_code(shares: np.ndarray) -> str:
    return "#" + bytes(round(255 * share) for share in shares).hex()


def ink_on(shares: np.ndarray) -> str:
    """Black or white, whichever can be read on this colour."""
    red, green, blue = shares
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 0.52 else "white"


def tint(colour: str, strength: Any) -> np.ndarray:
    """RGB from white (0) to the colour (1), for a strength or an array of them."""
    return 1 - np.multiply.outer(np.clip(strength, 0, 1), 1 - rgb(colour))


def spread(places: np.ndarray, space: Any, span: tuple[float, float] | None = None) -> np.ndarray:
    """The nearest places to these rising ones at which things of size `space` do not overlap.

    space: one size, or a size for each. span: where they must lie, if they can.
    """
    sizes = np.broadcast_to(space, places.shape)
    steps = sizes.cumsum() - sizes / 2
    starts = places - steps
    if (np.diff(starts) < 0).any():  # and otherwise a slow import is saved
        from scipy.optimize import isotonic_regression

        starts = isotonic_regression(starts).x
    if span:
        starts = np.maximum(np.minimum(starts, span[1] - sizes.sum()), span[0])
    return starts + steps
