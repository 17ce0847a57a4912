"""What fits and the results of analyses share: they print, show in a notebook, and save as JSON."""

import json
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import pandas as pd
from tabulate import tabulate

from blockfit.core.files import PathLike, with_absolute_paths, with_relative_paths, write_text
from blockfit.core.table import Table, is_figures
from blockfit.core.wording import columns_of, printable
from blockfit.errors import InputError

FORMAT_VERSION = 1
# Only categorical fits and fits of several relations need this one, so only they are saved in it.
NEWEST_VERSION = 2

WIDTH, GAP = 100, 2  # of a line of text, and between the columns of a grid


class Grid(NamedTuple):
    """A table of text under its caption. The columns in `right` are aligned to the right."""

    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Container[int] = ()


Part: TypeAlias = str | dict[str, str] | pd.DataFrame | Grid  # str: a paragraph. dict: facts


def grid(table: Table, caption: str | None = None) -> Grid:
    """A table for a paper, as a part of a result."""
    cells = table.cells
    cells = cells.loc[:, (cells != "").any().to_numpy()] if len(cells) else cells
    right = [at for at, (_, column) in enumerate(cells.items()) if is_figures(column)]
    caption = table.caption if caption is None else caption
    return Grid(caption, list(cells.columns), cells.to_numpy().tolist(), right)


class Shown(ABC):
    @abstractmethod
    def parts(self) -> Iterable[Part]:
        """Give the paragraphs and tables that are printed, in the order of reading."""

    def __str__(self) -> str:
        return printable("\n\n".join(map(_text, self.parts())))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        page = "".join(map(_html, self.parts()))
        # The classes keep a notebook from reading $ in a label as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


class Page(Shown):
    """Text and tables to print, or to show in a notebook."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._parts = list(parts)

    def parts(self) -> Iterable[Part]:
        return self._parts


class Result(Shown):
    def tables(self) -> dict[str, Table]:
        """Give the tables for a paper by name, the main one first.

        Returns
        -------
        dict of Table
            `blockfit.data.write_table` writes any of them.
        """
        return {}

    def details(self) -> Page:
        """Give the long form to print, for a result that prints only its finding."""
        return Page(self.parts())

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """Give the result as JSON values, with paths as they are on this machine."""

    def to_dict(self, file: PathLike | None = None) -> dict[str, Any]:
        """Give what `save` writes, as plain Python values.

        Parameters
        ----------
        file : str or path, optional
            Paths in the result start from this file's folder; by default from the working folder.

        Returns
        -------
        dict
            JSON values, with their `format_version`.
        """
        saved = {"format_version": FORMAT_VERSION} | self.fields()
        return _with_provenance(saved, lambda about: with_relative_paths(about, file))

    def to_json(self, file: PathLike | None = None) -> str:
        """Give what `save` writes, as text.

        Parameters
        ----------
        file : str or path, optional
            Paths in the result start from this file's folder; by default from the working folder.

        Returns
        -------
        str
            One JSON object.
        """
        return json.dumps(self.to_dict(file), allow_nan=False)

    def save(self, path: PathLike) -> None:
        """Write the result as JSON.

        Parameters
        ----------
        path : str or path
            The file to write. Paths in it start from its folder.
        """
        write_text(path, self.to_json(path) + "\n")


class Loadable(Result):
    @classmethod
    @abstractmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a result from what `to_dict` gave."""

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a saved result.

        Parameters
        ----------
        path : str or path
            A file that `save` or the command's `--out` wrote.

        Returns
        -------
        Fit, JointFit or Tracking
            Without its data. `blockfit.data.data_of` finds a fit's, and `with_data` a tracking's.
        """
        return read_result(path, cls.from_dict)


def read_result(path: PathLike, build: Callable[[Mapping[str, Any]], Any]) -> Any:
    """What `build` makes of a saved file, once its paths are those of this machine."""
    try:
        saved = json.loads(Path(path).read_bytes())
        return build(_with_provenance(saved, lambda about: with_absolute_paths(about, path)))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a whole saved fit or analysis ({error!r}).") from error


def _with_provenance(saved: Any, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """With `change` applied to the provenance of every fit, however deep it lies."""
    if isinstance(saved, list):
        return [_with_provenance(each, change) for each in saved]
    if not isinstance(saved, dict):
        return saved
    if "provenance" in saved and "format_version" in saved:
        return saved | {"provenance": change(saved["provenance"])}
    return {name: _with_provenance(each, change) for name, each in saved.items()}


def _text(part: Part) -> str:
    if isinstance(part, Grid):
        return "\n".join([*paragraph(part.caption).splitlines(), *_aligned(part)])
    if isinstance(part, dict):
        return tabulate(part.items(), tablefmt="plain", disable_numparse=True)
    return paragraph(part) if isinstance(part, str) else part.to_string(**_table_style(part))


def _aligned(grid: Grid) -> Iterable[str]:
    widths = [max(map(columns_of, each)) for each in zip(grid.headings, *grid.rows, strict=True)]
    for row in (grid.headings, *grid.rows):
        cells = (
            (text.rjust if at in grid.right else text.ljust)(width + len(text) - columns_of(text))
            for at, (text, width) in enumerate(zip(row, widths, strict=True))
        )
        yield (" " * GAP).join(cells).rstrip()


def _html(part: Part) -> str:
    if isinstance(part, Grid):
        sides = ["right" if at in part.right else "left" for at in range(len(part.headings))]
        look: dict[str, Any] = {"disable_numparse": True, "colalign": sides} if part.rows else {}
        return _html(part.caption) + tabulate(part.rows, part.headings, "html", **look)
    if isinstance(part, dict):
        return tabulate(part.items(), tablefmt="html", disable_numparse=True)
    if isinstance(part, str):
        return f'<p style="white-space:pre-wrap">{escape(part)}</p>'
    return part.to_html(**_table_style(part))


def paragraph(text: str) -> str:
    """Each line wrapped; the rest of an indented line is indented further."""

    def wrapped(line: str) -> str:
        indent = " " * (len(line) - len(line.lstrip()) + 4) * line.startswith(" ")
        return textwrap.fill(
            line, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )

    return "\n".join(map(wrapped, text.splitlines()))


def _table_style(table: pd.DataFrame) -> dict[str, Any]:
    def figure(value: float) -> str:
        return f"{value:z.4g}" if abs(value) < 10 else f"{value:.8g}"

    return {
        "index": any([*table.index.names, table.columns.name]),
        "float_format": figure,
        "na_rep": "-",
    }
