"""Writing a table so that nothing is lost on failure and no label becomes a formula."""

from __future__ import annotations

import csv
import gzip
import io
import math
import re
import zipfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from blockfit.core.files import PathLike, replacing
from blockfit.core.result import Result
from blockfit.core.table import Table, table_of
from blockfit.data import paper
from blockfit.data.contents import COMPRESSORS, suffix_of
from blockfit.data.formats.binary_tables import OUR_STATA
from blockfit.data.options import listing, quoted
from blockfit.data.tables.table import FORMULA
from blockfit.errors import InputError

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
TABLE_SUFFIXES = (*SEPARATORS, ".xlsx", ".parquet", ".dta", ".rds")
PAPER_SUFFIXES = (".tex", ".docx")
RESULT_SUFFIXES = (*TABLE_SUFFIXES, *PAPER_SUFFIXES)
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_STATA_LABEL, _STATA_NAME = 80, re.compile(r"[A-Za-z]\w{0,31}", re.ASCII)
_RISKY = re.compile(rf"\s*{FORMULA}", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[+-][0-9.]+([eE][+-]?[0-9]+)?")


def write_table(
    frame: pd.DataFrame | Table | Result | Sequence[Table],
    path: PathLike,
    index: bool | None = None,
) -> None:
    """Write a table in the format that the suffix names.

    Parameters
    ----------
    frame : DataFrame, Table, result or list of Table
        A DataFrame, one of a result's `tables()`, or a result, which stands for its main table.
        LaTeX and Word also take a list of tables.
    path : str or path
        With .tex or .docx the table is set for a paper: rounded, with readable headings and a
        caption. With .csv, .tsv, .txt, .xlsx, .parquet, .dta or .rds it keeps every digit.
    index : bool, optional
        Whether to write a DataFrame's index. By default an unnamed one of integers is left out.
    """
    suffix = require_suffix(path, RESULT_SUFFIXES)
    if isinstance(frame, Result):
        if not (own := frame.tables()):
            raise InputError(f"Cannot write {path}: a {type(frame).__name__} has no table.")
        frame = next(iter(own.values()))
    if suffix in PAPER_SUFFIXES:
        if isinstance(frame, pd.DataFrame):
            paper.check_size(frame, path)
            frame = captioned(frame, Path(path).name.partition(".")[0], index)
        content = paper.document([frame] if isinstance(frame, Table) else frame, suffix, path)
    elif isinstance(frame, Table):
        content = table_bytes(frame.cells if frame.data is None else frame.data, path, index)
    elif isinstance(frame, pd.DataFrame):
        content = table_bytes(frame, path, index)
    else:
        raise InputError(f"Cannot write {path}: only .tex and .docx hold several tables.")
    with replacing(path) as scratch:
        scratch.write_bytes(packed(content, path))


def captioned(frame: pd.DataFrame, title: str, index: bool | None = None) -> Table:
    """Any DataFrame, with headings and rounding that are chosen from its names and values."""
    parts = [part.reset_index(drop=True) for part in _with_index(frame, index)]
    headed = table_of(title[:1].upper() + title[1:], "", pd.concat(parts, axis=1))
    if frame.index.equals(frame.columns):  # the headings are labels too
        headed.cells.columns = [*headed.cells.columns[: -frame.shape[1]], *map(str, frame.columns)]
    return headed


def is_for_paper(path: PathLike) -> bool:
    return suffix_of(path) in PAPER_SUFFIXES


def _with_index(frame: pd.DataFrame, index: bool | None) -> list[pd.DataFrame]:
    if index is None:
        index = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    titles = [name or "label" for name in frame.index.names]
    return [frame.index.to_frame().set_axis(titles, axis=1), frame] if index else [frame]


def require_suffix(path: PathLike, suffixes: tuple[str, ...]) -> str:
    suffix = suffix_of(path)
    if suffix not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in one of {listing(suffixes)}.")
    return suffix


def packed(content: bytes, path: PathLike) -> bytes:
    """Compressed, if the name says so."""
    suffix = Path(path).suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(Path(path).stem, content)
        return buffer.getvalue()
    if suffix == ".gz":
        return gzip.compress(content, compresslevel=6, mtime=0)
    return (
        import_module(COMPRESSORS[suffix]).compress(content) if suffix in COMPRESSORS else content
    )


def table_bytes(frame: pd.DataFrame, path: PathLike, index: bool | None = None) -> bytes:
    suffix = require_suffix(path, TABLE_SUFFIXES)
    parts = _with_index(frame, index)
    names = [str(name) for part in parts for name in part.columns]
    if suffix in (".parquet", ".dta", ".rds"):
        if len(set(names)) < len(names):
            raise InputError(f"Cannot write {path}: each column needs a different name.")
        typed = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        typed = typed.set_axis(names, axis=1)
        typed = typed.astype(dict.fromkeys(typed.columns[typed.dtypes == "object"], "str"))
        return {".parquet": _parquet, ".dta": _stata, ".rds": _rds}[suffix](typed, path)
    if suffix == ".xlsx":
        return _excel(names, np.hstack([_objects(part) for part in parts]), path)
    cells = np.hstack([_texts(part) for part in parts])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=SEPARATORS[suffix], lineterminator="\n")
    writer.writerow(map(_as_text, names))
    writer.writerows(cells.tolist())
    return marked(text.getvalue())


def marked(text: str) -> bytes:
    """Excel and Pajek read UTF-8 only after a byte-order mark."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def number_texts(numbers: np.ndarray, missing: str = "") -> np.ndarray:
    """The shortest text that reads back as the same number. Each distinct value is spelled once."""
    codes, distinct = pd.factorize(numbers.ravel() + 0.0)
    texts = [repr(number).removesuffix(".0") for number in distinct.tolist()]
    return np.array([*texts, missing], object)[codes].reshape(numbers.shape)


def _objects(frame: pd.DataFrame) -> np.ndarray:
    cells = frame.to_numpy(object, copy=True)
    cells[pd.isna(cells)] = None
    return cells


def _texts(frame: pd.DataFrame) -> np.ndarray:
    if all(dtype == np.float64 for dtype in frame.dtypes):
        return number_texts(frame.to_numpy(float))
    cells = np.empty(frame.shape, object)
    for at, (_, column) in enumerate(frame.items()):
        if column.dtype == np.float64:
            cells[:, at] = number_texts(column.to_numpy())
        else:
            codes, distinct = pd.factorize(column.astype("str"))
            cells[:, at] = np.array([*map(_as_text, distinct.tolist()), ""], object)[codes]
    return cells


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text; our readers take it off again."""
    return "'" + text if _RISKY.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _parquet(frame: pd.DataFrame, path: PathLike) -> bytes:
    return frame.to_parquet(index=False)


def _stata(frame: pd.DataFrame, path: PathLike) -> bytes:
    """A name that Stata does not allow becomes _1, _2 and so on, and is kept as the label."""
    from pandas.io.stata import StataParser

    if long := [name for name in frame if len(name) > _STATA_LABEL]:
        raise InputError(f"Cannot write {path}: Stata cannot hold the label {quoted(long[0])}.")
    reserved = StataParser().RESERVED_WORDS
    names = {
        name if _STATA_NAME.fullmatch(name) and name not in reserved else f"_{at}": name
        for at, name in enumerate(frame, 1)
    }
    frame = frame.fillna(dict.fromkeys(frame.columns[frame.dtypes == "str"], ""))
    frame.set_axis(list(names), axis=1).to_stata(
        buffer := io.BytesIO(),
        write_index=False,
        version=None,
        data_label=OUR_STATA,
        variable_labels=names,
    )
    return buffer.getvalue()


def _rds(frame: pd.DataFrame, path: PathLike) -> bytes:
    import rdata

    # In these types a missing cell becomes R's NA.
    types = {"str": pd.StringDtype("python"), "float64": "Float64"}
    frame = frame.astype({name: types.get(str(kind), kind) for name, kind in frame.dtypes.items()})
    frame.index += 1
    return gzip.compress(
        rdata.unparser.unparse_data(rdata.conversion.convert_python_to_r_data(frame)), mtime=0
    )


def _excel(names: list[str], cells: np.ndarray, path: PathLike) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(cells) >= _EXCEL_ROWS or len(names) > _EXCEL_COLUMNS:
        raise InputError(
            f"Cannot write {path}: a sheet holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} "
            "columns. Write CSV or Parquet."
        )

    def storable(value: Any) -> Any:
        if value is None or (isinstance(value, int | float | np.number) and math.isfinite(value)):
            return value
        text = str(value)
        if len(text) > _EXCEL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError(f"Cannot write {path}: Excel cannot hold the text {quoted(text)}.")
        return text

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            value = WriteOnlyCell(sheet, value)
            value.data_type = "s"  # or openpyxl takes a leading = for a formula
        return value

    rows = [list(map(storable, row)) for row in (names, *cells.tolist())]
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("data")
    for row in rows:
        sheet.append(list(map(cell, row)))
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()
