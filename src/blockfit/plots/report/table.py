"""A table of a page, as templates/parts.html lays it out. Its first column names the rows."""

from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    note: str = ""  # in small type, below the text
    mark: str = ""  # a word that stands out beside it
    order: float | None = None  # what to sort by, if not the text
    kind: str = ""  # a class of the stylesheet
    style: str = ""


class Column(NamedTuple):
    name: str
    meaning: str = ""
    note: str = ""
    kind: str = ""


class Table(NamedTuple):
    name: str
    columns: list[Column]
    rows: list[list[Cell | str]]
    kind: str = ""
    marks: tuple[tuple[str, str], ...] = ()  # other things in it that need explaining

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(x) if isinstance(x, str) else x for x in row] for row in self.rows]

    @property
    def terms(self) -> dict[str, str]:
        """What is explained beside the table."""
        return {x.name: x.meaning for x in self.columns if x.meaning} | dict(self.marks)
