"""How a table is made to fit an upright page. Widths are counted in characters."""

from collections.abc import Iterator
from typing import NamedTuple

from blockfit.core.table import Table, is_figures
from blockfit.core.wording import one_line

# What the narrowest usual page (LaTeX's article) holds in small type, and in smaller type.
LINE, TIGHT_LINE = 74, 84
GAP = 2
_LEAST_TEXT = 22  # text is wrapped to no less than this
LONGEST_WORD = 30  # a longer one, such as an address on the web, may be broken anywhere


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_figures: bool
    least: int  # with the heading and any text wrapped
    natural: int  # with nothing wrapped


class Panel(NamedTuple):
    """As many columns as fit side by side. `shares` are their parts of the page's width."""

    columns: list[Column]

    @property
    def natural(self) -> int:
        return sum(column.natural + GAP for column in self.columns)

    @property
    def least(self) -> int:
        return sum(column.least + GAP for column in self.columns)

    @property
    def shares(self) -> list[float]:
        """What is left over goes to the columns that would wrap most."""
        spare = max(min(self.natural, TIGHT_LINE) - self.least, 0)
        wanted = [
            (column.natural - column.least) * (0.1 if column.is_figures else 1)
            for column in self.columns
        ]
        widths = [
            column.least + spare * want / (sum(wanted) or 1)
            for column, want in zip(self.columns, wanted, strict=True)
        ]
        return [width / sum(widths) for width in widths]

    @property
    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*(column.cells for column in self.columns), strict=True)


def panels(table: Table, line: int) -> list[Panel]:
    """A table that is wider than the line goes on below, in parts of about the same width."""
    columns = [
        _column(one_line(heading), list(map(one_line, cells)))
        for heading, cells in table.cells.astype(object).fillna("").items()
    ]
    columns = [column for column in columns if any(column.cells)] or columns

    def split(width: int) -> list[Panel]:
        found = [Panel(columns[: table.keys + 1])]
        for column in columns[table.keys + 1 :]:
            if found[-1].least + column.least + GAP > width:
                found.append(Panel(columns[: table.keys]))
            found[-1].columns.append(column)
        return found

    fewest = len(split(line))
    return next(found for width in range(line + 1) if len(found := split(width)) == fewest)


def _column(heading: str, cells: list[str]) -> Column:
    longest = max(map(len, cells), default=0)
    words = [word[:LONGEST_WORD] for cell in cells for word in cell.split()]
    # Headings begin with a capital and may be bold, so they get a little more.
    in_heading = min(max(map(len, heading.split()), default=0), LONGEST_WORD) + 1
    figures = is_figures(cells)
    least = longest if figures else max([min(longest, _LEAST_TEXT // 2), *map(len, words)])
    least = max(least, in_heading, _LEAST_TEXT if longest > 2 * _LEAST_TEXT else 0)
    return Column(heading, cells, figures, least, max(longest, len(heading) + 1))
