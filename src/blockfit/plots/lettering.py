"""Text that is measured before it is drawn. Widths are in inches, and type sizes in points."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from blockfit.plots import style

LINE = 7.4 / 72  # from one line of the smallest type to the next


class Line(NamedTuple):
    """A line of a list: a bold head, plain text after it, and perhaps a swatch before both."""

    head: str = ""
    text: str = ""
    swatch: str | None = None


@cache
def _advance(letter: str, bold: bool, family: tuple[str, ...]) -> float:
    font = FontProperties(family=list(family), size=72, weight="bold" if bold else "normal")
    measure = text_to_path.get_text_width_height_descent
    with warnings.catch_warnings(action="ignore"):  # missing glyphs are reported on saving
        return (measure(f"|{letter}|", font, False)[0] - measure("||", font, False)[0]) / 72**2


def width_of(text: str, size: float = style.LEAST_SIZE, bold: bool = False) -> float:
    family = tuple(rcParams["font.family"])
    return size * sum(_advance(letter, bold, family) for letter in text)


def widest(texts: Iterable[str], size: float = style.LEAST_SIZE, bold: bool = False) -> float:
    return max((width_of(text, size, bold) for text in texts), default=0)


def fitted(
    label: object,
    width: float,
    size: float = style.LEAST_SIZE,
    bold: bool = False,
    keep_end: bool = True,
) -> str:
    """On one line and no wider than this. Labels often differ only at their end."""
    text = whole = style.shortened(label, 250)
    for kept in range(len(whole) - 1, 0, -1):
        if width_of(text, size, bold) <= width + 1e-9:
            break
        end = min(kept // 3, 7) * keep_end
        text = f"{whole[: kept - end].rstrip()}…{whole[len(whole) - end :]}"
    return text


def wrapped(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(f"{lines[-1]} {word}", size, bold) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(fitted(word, width, size, bold))
    return lines


def name_lines(head: str, names: Sequence[str], width: float, most: int) -> list[Line]:
    """A head and then names, in at most `most` lines, ending with the count of those left out."""
    head = fitted(head, width, bold=True)
    rows: list[list[str]] = [[]]
    room = [width - width_of(f"{head} ", bold=True) * bool(head)]
    comma = width_of(",")

    def fits(more: str) -> bool:
        return width_of(", ".join([*rows[-1], more])) + comma <= room[-1] + 1e-9

    for name in names:
        name = fitted(name, width - comma)
        if not fits(name):
            if len(rows) >= most:
                break
            rows.append([])
            room.append(width)
        rows[-1].append(name)
    while (shown := sum(map(len, rows))) < len(names) and shown:
        if fits(rest := f"and {len(names) - shown:,} more"):
            rows[-1].append(rest)
            break
        if shown == 1:  # a name says more than a count
            rows[-1][-1] = fitted(f"{rows[-1][-1]}, …", room[-1])
            break
        rows[-1].pop()
    texts = [", ".join(row) + "," * bool(row and row is not rows[-1]) for row in rows]
    return [Line(head, texts[0]), *(Line("", text) for text in texts[1:])]
