"""The margin of an array whose rows are too many for a label each: the members of each cluster."""

from collections.abc import Sequence

import numpy as np

from blockfit.core.fit import Fit
from blockfit.core.wording import capital
from blockfit.plots import style
from blockfit.plots.lettering import LINE, Line, fitted, name_lines, width_of, wrapped
from blockfit.plots.sheet import Sheet, every

BRACKET = 0.17  # inches between the text and the array
_BETWEEN = 0.4  # lines from one cluster's text to the next
_FEW = 3  # lines that a small cluster may have; a larger one has as many as its rows are high


def cluster_titles(fit: Fit, mode: int) -> list[str]:
    """Each cluster's name, or else such as "Bloc 2"."""
    noun, names = capital(fit.nouns.cluster(mode).one), fit.cluster_names(mode)
    return [f"{noun} {name}" if name == str(at) else name for at, name in enumerate(names, 1)]


def with_size(name: str, size: int, width: float, type_size: float, bold: bool = False) -> str:
    count = f" ({size:,})"
    return fitted(name, width - width_of(count, type_size, bold), type_size, bold) + count


def draw_members(
    sheet: Sheet,
    span: tuple[float, float],
    edges: np.ndarray,
    titles: Sequence[str],
    sizes: Sequence[int],
    members: Sequence[Sequence[str]],
) -> None:
    """Each cluster's title and size, with as many members as fit, and a bracket to its rows.

    span: the margin's left and right. edges: where each cluster starts, and where the last ends.
    """
    (left, right), height = span, edges[-1] - edges[0]
    width = right - left - BRACKET
    shown = np.arange(len(titles))[:: every(len(titles), height, LINE * (1 + _BETWEEN))]
    room = max(int(height / LINE - _BETWEEN * len(shown)), len(shown))

    def text(at: int, most: int) -> list[Line]:
        head = [Line(with_size(titles[at], sizes[at], width, style.LEAST_SIZE, bold=True))]
        whole = wrapped(f"{titles[at]} ({sizes[at]:,})", width, style.LEAST_SIZE, bold=True)
        head = list(map(Line, whole)) if len(whole) <= min(most, 2) else head
        rest = (most - len(head)) * bool(len(members[at]))
        return head + name_lines("", members[at], width, rest) if rest else head

    needs = np.array([len(text(at, room)) for at in shown])
    bands, lines = np.diff(edges)[shown] / LINE, np.ones(len(shown), int)
    needs = np.minimum(needs, np.maximum(np.ceil(bands), _FEW).astype(int))
    for _ in range(min(room, needs.sum()) - len(shown)):
        claims = np.where(lines < _FEW, 1e6 / lines, bands - lines)
        lines[np.where(lines < needs, claims, -np.inf).argmax()] += 1
    texts = [text(at, most) for at, most in zip(shown, lines, strict=True)]
    heights = LINE * (np.array(list(map(len, texts))) + _BETWEEN)
    middles = (edges[:-1] + edges[1:])[shown] / 2
    places, paths = style.spread(middles, heights, (edges[0], edges[-1])), []
    for at, own, middle, place, tall in zip(shown, texts, middles, places, heights, strict=True):
        top = place - len(own) * LINE / 2
        sheet.lines(left, top, own)
        inset = min(0.015, (edges[at + 1] - edges[at]) / 3)
        first, last, x = edges[at] + inset, edges[at + 1] - inset, right - 0.05
        paths.append([(x + 0.03, first), (x, first), (x, last), (x + 0.03, last)])
        start = np.clip(middle, place - tall / 2 + LINE, place + tall / 2 - LINE)
        start = place if len(own) < 3 else start
        paths.append([(left + width + 0.02, start), (x, np.clip(start, first, last))])
    sheet.rules(paths)
