"""Tables set for a paper, in LaTeX and in Word."""

import logging
from collections.abc import Sequence

import pandas as pd

from blockfit.core.files import PathLike
from blockfit.core.table import Table
from blockfit.data.paper.latex import OTHER_SCRIPTS, latex
from blockfit.errors import InputError

MAX_CELLS = 200_000


def check_size(cells: pd.DataFrame, path: PathLike) -> None:
    if cells.size > MAX_CELLS:
        raise InputError(
            f"Cannot write {path}: a table for a paper holds up to {MAX_CELLS:,} cells, and this "
            f"one has {cells.size:,}. Write .csv or .xlsx."
        )


def document(tables: Sequence[Table], suffix: str, path: PathLike) -> bytes:
    for table in tables:
        check_size(table.cells, path)
    if suffix == ".tex":
        if OTHER_SCRIPTS in (text := latex(tables)):
            logging.getLogger("blockfit").warning(
                "%s has letters that pdflatex may print only as codes. Use lualatex or xelatex, "
                "with a font that has them.",
                path,
            )
        return text.encode()
    from blockfit.data.paper.word import word  # python-docx is slow to load

    return word(tables)
