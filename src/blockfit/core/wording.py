"""Numbers, shares, lists and the names of options, as results write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_in_command = ContextVar("in_command", default=False)
# A terminal would obey these, and XML refuses most. The last ones reverse the text after them.
_CONTROLS = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)


def number(value: float) -> str:
    return f"{value:.12g}"


def shares(counts: Sequence[int], decimals: int = 1) -> list[str]:
    """Percentages that add up to 100, and dashes if there is nothing to share.

    No count above 0 is shown as 0%, so 100% means all.
    """
    if not (total := sum(counts)):
        return ["-"] * len(counts)
    while any(0 < count * 100 * 10**decimals < total for count in counts):
        decimals += 1
    whole = 100 * 10**decimals
    steps = [count * whole // total for count in counts]
    by_remainder = sorted(range(len(counts)), key=lambda at: -(counts[at] * whole % total))
    for at in by_remainder[: whole - sum(steps)]:
        steps[at] += 1
    return [f"{step / 10**decimals:.{decimals}f}%" for step in steps]


def percent(share: float) -> str:
    """In whole percent, or two digits below 1%. 0% means none, and 100% means all."""
    if share != share:
        return "-"
    if 1e-12 < share < 0.01:
        return f"{float(f'{100 * share:.2g}'):.12f}".rstrip("0").rstrip(".") + "%"
    return f"{min(share, 0.99) if 1e-12 < share < 1 - 1e-12 else share:z.0%}"


def rounded(values: Iterable[float]) -> Callable[[float], str]:
    """Spells a column's figures with the same decimals.

    Short decimals, such as a criterion and its bound, stay exact. Others keep about three digits.
    """
    known = [abs(value) for value in values if math.isfinite(value)]
    size = math.floor(math.log10(max(known, default=0) or 1))
    if size < -6:
        return "{:z.2e}".format
    most = max(2 - size, 3 if size == 0 else 1)
    exact = (at for at in range(max(most, 4)) if all(round(value, at) == value for value in known))
    return f"{{:z.{next(exact, most)}f}}".format


def rounded_down(share: float) -> float:
    """To hundredths, so that one just below a threshold is never shown as reaching it."""
    return (share * 100 + 1e-9) // 1 / 100


def printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def one_line(text: object) -> str:
    """Each accent joined to its letter, and without what no page can show."""
    return " ".join(printable(unicodedata.normalize("NFC", str(text))).split())


def capital(text: str) -> str:
    """With a capital first letter, and the rest as it was."""
    return text[:1].upper() + text[1:]


def columns_of(text: str) -> int:
    """Its width in a terminal, where a Chinese character takes two columns."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def shortened(text: Any, most: int) -> str:
    if columns_of(text := one_line(text)) <= most:
        return text
    text = text[:most]
    while text and columns_of(text) > most - 3:
        text = text[:-1]
    return text.rstrip(" ,") + "..."


def listed_within(labels: Iterable[Any], width: int) -> str:
    """As many as fit in the width, and then how many more there are."""
    names = list(labels)
    first = list(map(one_line, names[:width]))
    for count in range(len(first), 0, -1):
        rest = f" and {len(names) - count:,} more" if count < len(names) else ""
        if columns_of(text := ", ".join(first[:count]) + rest) <= width:
            return text
    return shortened(names[0], max(width - len(rest), 8)) + rest if names else ""


@contextmanager
def in_command() -> Iterator[None]:
    """Within this, advice names a command's options, and not the library's arguments."""
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def spelled(command: str, library: str) -> str:
    return command if _in_command.get() else library


def option(name: str, value: Any) -> str:
    return spelled(f"--{name.replace('_', '-')} {value}", f"{name}={value!r}")
