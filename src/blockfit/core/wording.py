"""Numbers, shares, lists and the names of options, as results write them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_in_command = ContextVar("in_command", default=False)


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
    """In whole percent, where 0% means none and 100% means all."""
    if share != share:
        return "-"
    return f"{min(max(share, 0.01), 0.99) if 1e-12 < share < 1 - 1e-12 else share:z.0%}"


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


def shortened(text: Any, most: int) -> str:
    text = " ".join(str(text).split())
    return text if len(text) <= most else text[: most - 3].rstrip(" ,") + "..."


def listed_within(labels: Iterable[Any], width: int) -> str:
    """As many as fit in the width, and then how many more there are."""
    names = [" ".join(str(label).split()) for label in labels]
    for count in range(min(len(names), width), 0, -1):
        rest = f" and {len(names) - count:,} more" if count < len(names) else ""
        if len(text := ", ".join(names[:count]) + rest) <= width:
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
