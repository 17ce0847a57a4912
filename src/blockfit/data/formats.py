"""Telling a file's format, and opening the formats that are tables."""

from __future__ import annotations

import re

from blockfit.core.errors import InputError
from blockfit.core.files import PathLike
from blockfit.data import binary_tables
from blockfit.data.cells import Classifier
from blockfit.data.coding import parse_codes
from blockfit.data.contents import as_utf8, read_bytes, suffix_of
from blockfit.data.delimited import read_delimited
from blockfit.data.framing import trimmed, with_header_found
from blockfit.data.options import ReadOptions
from blockfit.data.table import Table

TABLE_FORMATS = ("csv", "excel", "parquet", "stata")
_SIGNATURES = {
    b"PK\3\4": "excel",
    binary_tables.OLD_EXCEL: "excel",
    b"PAR1": "parquet",
    b"<stata_dta>": "stata",
}
_BINARY_SUFFIXES = {".parquet": "parquet", ".dta": "stata", ".graphml": "graphml"}
# Pajek and UCINET users call their files anything, so the content decides.
_OPENINGS = {
    "pajek": rb"(?:[ \t]*(?:%.*)?\n)*+[ \t]*\*(?:vertices|network|partition|vector)\b",
    "dl": rb"\s*dl(?:\s|,\s*n[rc]?\s*=)",
    "graphml": rb"\s*(?:<\?xml|<graphml|<!--)",
}


class Source:
    """A file's content, with text in UTF-8, and its format."""

    def __init__(self, path: PathLike, file_format: str | None = None) -> None:
        self.name, self.content = str(path), read_bytes(path)
        suffix = suffix_of(path)
        if suffix in (".mdl", ".json") and file_format is None:
            raise InputError(
                f"{path} is a {'model' if suffix == '.mdl' else 'JSON file'}, not data."
            )
        signed = (kind for start, kind in _SIGNATURES.items() if self.content.startswith(start))
        kind = file_format or next(signed, _BINARY_SUFFIXES.get(suffix))
        if kind in (None, "csv", "pajek", "dl"):
            self.content = as_utf8(self.content, self.name)
        if kind is None:
            if re.match(rb"(?i)\s*<(!doctype )?html", self.content):
                raise InputError(f"{path} is a web page, not data. Was the download refused?")
            opens = (
                kind for kind, start in _OPENINGS.items() if re.match(start, self.content, re.I)
            )
            kind = next(opens, {".net": "pajek", ".paj": "pajek", ".dl": "dl"}.get(suffix, "csv"))
        self.format = kind

    def table(self, options: ReadOptions) -> Table:
        """Every cell, as it stands in the file."""
        if self.format != "excel":
            options.refuse(["sheet"], self.name, "not a workbook")
        if self.format == "csv":
            return read_delimited(self.content, self.name, options.separator)
        options.refuse(["separator"], self.name, "not delimited text")
        if self.format == "excel":
            return binary_tables.read_excel(self.content, self.name, options.sheet)
        if self.format == "parquet":
            return binary_tables.read_parquet(self.content, self.name)
        if self.format == "stata":
            return binary_tables.read_stata(self.content, self.name)
        raise InputError(f"{self.name} is a network, where a table is needed.")


def framed(table: Table, options: ReadOptions) -> tuple[Table, Classifier]:
    """The table proper: its header, if any, and the rows that the user wants."""
    classifier = Classifier(table, parse_codes(options.codes))
    table = with_header_found(trimmed(table, classifier, options.verbatim), classifier, options)
    return table.where(options.where), classifier


def read_table(path: PathLike, options: ReadOptions) -> Table:
    return framed(Source(path, options.file_format).table(options), options)[0]
