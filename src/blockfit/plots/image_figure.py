"""The image: each block's type and density."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from blockfit.analysis.fits import with_data
from blockfit.core.answer_names import answer_words, type_names
from blockfit.core.fit import Fit
from blockfit.core.summary import block_figures
from blockfit.core.wording import capital
from blockfit.plots import style
from blockfit.plots.images import block_looks
from blockfit.plots.keys import Key, swatch
from blockfit.plots.lettering import fitted, widest
from blockfit.plots.margins import cluster_titles, with_size
from blockfit.plots.sheet import GAP, MARGIN, Sheet, every, title_height
from blockfit.plots.style import KEY_SIZE

_TYPES = {"nul": "null", "com": "complete", "reg": "regular", "dnc": "do not care"}
_WIDEST, _TALLEST, _AXIS_TITLE = 0.72, 0.42, 0.18  # in inches; the first two of a block


def plot_image(fit: Fit, data: Any = None, *, title: str | None = None) -> Figure:
    """Draw the type of each block. Deeper blocks are more united, or have a larger mean.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    title : str, optional
        A title above the figure; none by default.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which `save_figure` writes to a file.
    """
    fit, title = with_data(fit, data), title or ""
    (texts, colours), types = block_looks(fit), _type_words(fit)
    rows, columns = texts.shape
    names = [
        [
            with_size(name, size, 1.5, KEY_SIZE)
            for name, size in zip(cluster_titles(fit, mode), np.bincount(cluster), strict=True)
        ]
        for mode, cluster in enumerate(fit.partition)
    ]
    left = MARGIN + _AXIS_TITLE + widest(names[0], KEY_SIZE) + GAP
    across = min(_WIDEST, (style.WIDTH - left - MARGIN) / columns)
    halves = [name.rsplit(" ", 1) for name in names[1]]
    upright = widest((part for pair in halves for part in pair), KEY_SIZE) > across - GAP
    width = max(left + across * columns + MARGIN, 3.6)
    key = Key(_entries(fit, types, texts, colours), width - 2 * MARGIN, [_caption(fit)])
    above = (widest(names[1], KEY_SIZE) if upright else 0.24) + GAP
    top = title_height(title, width) + _AXIS_TITLE + above
    down = min(_TALLEST, (style.HEIGHT - top - key.height - 2 * GAP - MARGIN) / rows)
    sheet = Sheet(width, top + down * rows + 2 * GAP + key.height + MARGIN)
    sheet.title(title, width)
    axes = sheet.axes(left, top, across * columns, down * rows)
    axes.imshow(colours, aspect="auto", interpolation="none")
    axes.set_axis_off()
    size = KEY_SIZE if across > 0.45 else style.LEAST_SIZE
    if down > 0.23 and widest(texts.flat, size) < across - 0.03:
        axes.hlines(np.arange(1, rows) - 0.5, -0.5, columns - 0.5, "white", lw=1.5)
        axes.vlines(np.arange(1, columns) - 0.5, -0.5, rows - 0.5, "white", lw=1.5)
        for (row, column), text in np.ndenumerate(texts):
            label = f"{_brief(types[row][column], across - 0.04, size)}\n{text}"
            ink = style.ink_on(colours[row, column])
            axes.text(column, row, label, ha="center", va="center", color=ink, size=size)
    for at in range(0, rows, every(1, down, 0.11)):
        sheet.text(left - GAP, top + down * (at + 0.5), names[0][at], KEY_SIZE, ha="right")
    look: dict[str, Any] = {"ha": "center", "va": "bottom"}
    look = {"rotation": 90, "rotation_mode": "anchor"} if upright else look
    for at in range(0, columns, every(1, across, 0.11)):
        name = names[1][at] if upright else "\n".join(halves[at])
        sheet.text(left + across * (at + 0.5), top - GAP, name, KEY_SIZE, **look)
    ways = ("Sending ", "Receiving ") if fit.one_mode else ("", "")
    first, second = (capital(w + n.many) for w, n in zip(ways, fit.nouns.units, strict=True))
    sheet.text(MARGIN, top + down * rows / 2, first, KEY_SIZE, rotation=90, va="center")
    middle = left + across * columns / 2
    sheet.text(middle, top - above - _AXIS_TITLE / 2, second, KEY_SIZE, ha="center")
    sheet.key(key, top + down * rows + 2 * GAP)
    return sheet.figure


def _type_words(fit: Fit) -> np.ndarray:
    words = _TYPES | type_names(fit.provenance)
    if fit.approach == "categorical":
        words = {name: answer_words(fit.provenance, name) for row in fit.types for name in row}
        words["dnc"] = _TYPES["dnc"]
    return np.array([[capital(words.get(name, name)) for name in row] for row in fit.types])


def _brief(word: str, width: float, size: float) -> str:
    """ "No or abstained" becomes "No etc." where it must, since the key has it in full."""
    first = word.replace(",", " ").split()[0] if word.strip() else word
    brief = f"{first} etc." if " or " in word else word
    return word if widest([word], size) <= width else fitted(brief, width, size, False, False)


def _entries(fit: Fit, types: np.ndarray, texts: np.ndarray, colours: np.ndarray) -> list[Patch]:
    """For each type, its blocks with the lowest and the highest figure."""
    known, entries = block_figures(fit)[0], {}
    for word in dict.fromkeys(types.flat):
        own = np.flatnonzero(types == word)
        for at in own[[known.flat[own].argmin(), known.flat[own].argmax()]]:
            entries[f"{word}, {texts.flat[at]}"] = colours.reshape(-1, 3)[at]
    return [swatch(colour, meaning) for meaning, colour in entries.items()]


def _caption(fit: Fit) -> str:
    cells = fit.nouns.cell.many
    figure = {
        "signed": f"the share of its {cells} that are of its kind",
        "categorical": f"the share of its observed {cells} that hold its answer",
        "binary": "its density",
    }.get(fit.approach, "its mean")
    return f"A block's figure and depth of colour give {figure}. Sizes are in brackets."
