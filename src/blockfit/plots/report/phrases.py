"""Lists and figures as the pages write them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from blockfit.core.wording import percent


class Item(NamedTuple):
    """An entry of a list, which begins with a name in bold."""

    name: str
    text: str
    note: str = ""  # in small type


def series(things: Iterable[Any], most: int | None = None, last: str = "and") -> str:
    """Such as "A, B and C", or beyond `most` of them, "A, B and 5 more"."""
    texts = list(map(str, things))
    if most is not None and len(texts) > most + 1:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return f" {last} ".join([", ".join(texts[:-1]), texts[-1]]) if texts[1:] else "".join(texts)


def sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def agreeing(count: int, one: str, many: str) -> str:
    return one if count == 1 else many


def share(value: float) -> str:
    """As `percent`, but sparse data keep two digits of their small shares."""
    if 1e-12 < value < 0.01:
        return f"{float(f'{100 * value:.2g}'):.10f}".rstrip("0").rstrip(".") + "%"
    return percent(value)


def figure(value: Any) -> str:
    return "-" if pd.isna(value) else f"{value:z.8g}"
