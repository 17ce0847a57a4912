"""Splitting delimited text into a Table."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from blockfit.data.contents import parsing
from blockfit.data.limits import check_table_size
from blockfit.data.options import ReadOptions
from blockfit.data.tables.table import Table, cleaned, encode, from_rows
from blockfit.errors import InputError

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# Blank lines, comments, a code fence, and the line that tells Excel the separator.
_PREAMBLE = re.compile(rb'(?:(?:[ \t]*|"?[#%]+(?:[ \t].*)?|%%.*|```.*|"?sep=."?)\n)*+')
_SAMPLE_LINES = 40
_ORD_FIELDS = {
    "cong": (0, 3),
    "id": (3, 8),
    "dist": (10, 12),
    "lstate": (12, 19),
    "party": (19, 23),
    "name": (25, 36),
}


def read_delimited(content: bytes, name: str, options: ReadOptions) -> Table:
    """`content` is UTF-8 with Unix line ends."""
    content += b"" if content.endswith(b"\n") else b"\n"
    preamble = _PREAMBLE.match(content)[0]  # type: ignore[index]
    content = content[len(preamble) :]
    if not content:
        raise InputError(f"{name} is empty.")
    separator = options.separator
    if separator is None:
        separator = _likeliest_separator(_first_lines(content))
    separator = SEPARATOR_NAMES.get(separator, separator)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        raise InputError(f"--separator is one character, tab or space, not {separator!r}.")
    table = split(content, name, separator, first_line=preamble.count(b"\n") + 1)
    kind = re.match(rb"% *(bip|sym|asym)\b", preamble)
    if kind is None or (options.legacy and kind[1] != b"bip"):
        return table
    declared = {"layout": "long", "two_mode": kind[1] == b"bip", "undirected": kind[1] == b"sym"}
    return replace(table, declared=declared)  # as KONECT's first line says


def read_ord(content: bytes, name: str, options: ReadOptions) -> Table:
    """Voteview's fixed columns, under the names that its Stata files gave them."""
    rows = []
    lines = [
        (at, x.rstrip()) for at, x in enumerate(content.decode().split("\n"), 1) if x.strip(" \x1a")
    ]
    for number, line in lines:
        if len(line) != len(lines[0][1]) or not line[36:].isdigit():
            raise InputError(
                f"{name}, line {number}: every line needs 36 characters about the member, and "
                "then a digit for each roll call."
            )
        rows.append([*(line[start:end] for start, end in _ORD_FIELDS.values()), *line[36:]])
    if not rows:
        raise InputError(f"{name} is empty.")
    check_table_size(name, len(rows), len(rows[0]))
    header = [*_ORD_FIELDS, *(f"V{at + 1}" for at in range(len(rows[0]) - len(_ORD_FIELDS)))]
    return replace(
        from_rows(name, rows, "line"), header=header, lines=np.array([at for at, _ in lines])
    )


def split(content: bytes, name: str, separator: str, first_line: int = 1) -> Table:
    """Every line as a row, padded with blanks. A space stands for any run of spaces and tabs."""
    if separator == " ":
        content = _single_spaced(content)
    width, _ = _usual_width(_first_lines(content), separator)
    line_count = content.count(b"\n")
    check_table_size(name, line_count, width)
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    names = [str(at) for at in range(width)]
    with parsing(name, "a table"):
        even = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=max(2**22, 2**12 * width), column_names=names
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[],  # the usual list takes 7 kB for each column
            ),
        )
    pa.default_memory_pool().release_unused()  # the parser's buffers
    others = [_fields(line, separator) for line in uneven.values()]
    chunks = [chunk for column in even.columns for chunk in column.chunks]
    flat, texts = encode([*chunks, pa.array([cell for row in others for cell in row], pa.string())])
    height = len(even)
    del even, chunks
    pa.default_memory_pool().release_unused()  # or the strings' memory stays taken during the fit
    count, boundary = height + len(others), height * width
    codes, fields = flat[:boundary].reshape(width, height).T, np.full(count, width)
    if others:
        fields[list(uneven)] = [len(row) for row in others]
        check_table_size(name, count, int(fields.max()))
        is_uneven = np.zeros(count, bool)
        is_uneven[list(uneven)] = True
        padded = np.zeros((count, max(width, fields.max())), np.int32)
        padded[~is_uneven, :width] = codes
        padded[is_uneven[:, None] & (np.arange(padded.shape[1]) < fields[:, None])] = flat[
            boundary:
        ]
        codes = padded
    lines = np.arange(count) + first_line
    breaks = pc.count_substring(texts, "\n").to_numpy()
    if breaks.any():
        lines[1:] += breaks[codes].sum(axis=1).cumsum()[:-1]
    if b'"' in content and _ends_inside_quotes(
        content, line_count - lines[-1] + first_line, separator
    ):
        raise InputError(f"{name}, line {lines[-1]}: a quotation mark is never closed.")
    return Table(
        name, *cleaned(codes, texts, escaped=True), lines, fields=fields, separator=separator
    )


def _ends_inside_quotes(content: bytes, last_row_lines: int, separator: str) -> bool:
    """An open quote swallows the rest of the file, so it shows in the last row."""
    start = len(content)
    for _ in range(last_row_lines + 1):
        start = content.rfind(b"\n", 0, max(start, 0))
    text = content[start + 1 :]
    closed = re.sub(rb'(?:^|(?<=%b))"(?:[^"]|"")*+"' % re.escape(separator.encode()), b"", text)
    return closed.startswith(b'"') or separator.encode() + b'"' in closed


def _single_spaced(content: bytes) -> bytes:
    content = content.replace(b"\t", b" ")
    while b"  " in content:
        content = content.replace(b"  ", b" ")
    return content.replace(b" \n", b"\n").replace(b"\n ", b"\n").lstrip(b" ")


def _first_lines(content: bytes) -> list[str]:
    return [line[0].decode() for line in islice(re.finditer(rb"[^\n]+", content), _SAMPLE_LINES)]


def _fields(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a field past the module's size limit: the caller finds the open quote
        return [line]


def _usual_width(lines: list[str], separator: str) -> tuple[int, int]:
    """The commonest number of fields above one, and on how many lines."""
    widths = Counter(
        len(_fields(line, separator)) if '"' in line else line.count(separator) + 1
        for line in lines
    )
    del widths[1]
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _likeliest_separator(lines: list[str]) -> str:
    """The one that splits most lines alike. Of equals, the one that frees most numbers."""
    alike = {separator: _usual_width(lines, separator)[1] for separator in "\t;,|"}
    alike[" "] = _usual_width([" ".join(line.split()) for line in lines], " ")[1] // 2
    best = [separator for separator, count in alike.items() if count == max(alike.values())]

    def numbers_found(separator: str) -> int:
        cells = (cell for line in lines for cell in line.split(separator))
        return sum(bool(re.fullmatch(r"[-+.,0-9]*[0-9]", cell.strip())) for cell in cells)

    return best[0] if len(best) == 1 else max(best, key=numbers_found)
