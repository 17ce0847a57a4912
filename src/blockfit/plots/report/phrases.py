"""Lists and figures as the pages write them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd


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


def agreeing(count: int, one: str, many: str) -> str:
    return one if count == 1 else many


def figure(value: Any) -> str:
    return "-" if pd.isna(value) else f"{value:z.8g}"
