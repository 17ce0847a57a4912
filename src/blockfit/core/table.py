"""A result's table, in the form that a paper prints and in the form that a program reads."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from blockfit.core.wording import rounded

# A heading, or a heading with a format such as ".2f" or a function that spells a value.
Column: TypeAlias = str | tuple[str, str | Callable[[Any], str]]
_FIGURES = re.compile(r"(?!\d{4}-\d{4})[-+<]? ?\.?\d[-\d.,%e+ ()]*( of \d+|s)?|-?|not reached")


class Table(NamedTuple):
    """title, note: the caption, and how to read the table.
    cells: text under readable headings, for LaTeX and Word.
    data: the unrounded values under plain names, for the other formats; by default `cells`.
    keys: how many of the first columns tell the rows apart. A wide table repeats them.
    """

    title: str
    note: str
    cells: pd.DataFrame
    data: pd.DataFrame | None = None
    keys: int = 1

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.cells.to_string(index=False, max_colwidth=60)}"

    def _repr_html_(self) -> str:
        return self.cells.to_html(index=False, classes="tex2jax_ignore mathjax_ignore")

    @property
    def caption(self) -> str:
        return f"{self.title}. {self.note}".strip()


def table_of(
    title: str, note: str, data: pd.DataFrame, columns: Mapping[Any, Any] | None = None
) -> Table:
    """columns: a `Column` for each to print, if `data` has it. By default all, by their names."""
    chosen = (
        [(values, heading(name)) for name, values in data.items()]
        if columns is None
        else [(data[name], column) for name, column in columns.items() if name in data]
    )
    headings, texts = [], []
    for values, column in chosen:
        name, form = (column, _plain_form(values)) if isinstance(column, str) else column
        spell = f"{{:z{form}}}".format if isinstance(form, str) else form
        known = zip(values.tolist(), values.isna().tolist(), strict=True)
        headings.append(name)
        texts.append(["" if is_missing else spell(value) for value, is_missing in known])
    cells = pd.DataFrame(list(zip(*texts, strict=True)), columns=headings, dtype=str)
    return Table(title, note, cells, data)


def is_figures(cells: Iterable[str]) -> bool:
    return all(map(_FIGURES.fullmatch, cells))


def yes_or_no(value: Any) -> str:
    return "yes" if value else "no"


def heading(name: Any) -> str:
    """For one of our own names. One with a capital or a digit may be the user's, and is kept."""
    text = str(name)
    plain = text.replace("_", " ")
    return plain.capitalize() if text.islower() and plain.replace(" ", "").isalpha() else text


def _plain_form(values: pd.Series) -> Callable[[Any], str]:
    if values.dtype.kind == "b":
        return yes_or_no
    if values.dtype.kind == "f":
        return rounded(values.to_numpy(float, na_value=np.nan))
    return lambda value: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
