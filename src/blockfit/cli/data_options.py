"""The options that say how to read DATA, shared by every command."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from blockfit.cli.output import check_outputs, table_files
from blockfit.errors import InputError

if TYPE_CHECKING:
    from blockfit.core.network import Network

# Keeps these apart from a command's own options in the parsed arguments.
_PREFIX = "read_"


def add_data_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading the data", "Most files need none of these. COL is a name, or a number from 1."
    )

    def add(flag: str, text: str, dest: str = "", **details: Any) -> None:
        name = _PREFIX + (dest or flag[2:].replace("-", "_"))
        group.add_argument(flag, dest=name, help=text, default=None, **details)

    add("--file-format", "such as csv, pajek or dl (default: by content)", metavar="NAME")
    add("--sheet", "a workbook's sheet or an R file's object", metavar="NAME")
    add("--separator", "one character, tab or space", metavar="CHAR")
    add("--decimal", "the decimal mark: a point or a comma", metavar="MARK")
    add("--layout", "a row for each unit (wide) or for each tie (long)", choices=["wide", "long"])
    add("--header", "whether the first row holds names", action=argparse.BooleanOptionalAction)
    add("--label-column", "wide: the row labels, or none", metavar="COL")
    add("--attributes", "wide: columns that describe the rows", metavar="COL,...")
    add("--from-column", "long: the sender or voter", metavar="COL")
    add("--to-column", "long: the receiver or item", metavar="COL")
    add("--value-column", "long: the weight or vote, or none", metavar="COL")
    add("--where", "keep only the rows with this value", metavar="COL=VALUE", action="append")
    add("--relation", "Pajek, DL: one relation, or weights such as Yes=1,No=-1", metavar="NAME")
    add("--codes", "voeten, voteview, undl, numbers, or pairs such as 1=yes,0=no", metavar="NAME")
    codings = "un, paper, neutral, legislature, zero, or pairs such as abstain=0,absent=-1"
    add("--coding", f"the weights of abstain and absent: {codings}", metavar="NAME")
    add("--categorical", "keep each vote or label apart, as an answer", action="store_true")
    add("--two-mode", "rows and columns are different units", action="store_true")
    add("--one-mode", "rows and columns are the same units", "two_mode", action="store_false")
    add("--undirected", "each listed tie holds both ways", action="store_true")
    add("--unlisted", "a pair that is not listed (default: zero)", choices=["zero", "missing"])
    add("--repeats", "a pair that is listed twice", choices=["once", "sum", "last"])
    add("--exact-labels", "labels that differ only in letter case differ", action="store_true")
    add("--verbatim", "take no row or column for a title, total or note", action="store_true")
    add("--transpose", "swap rows and columns", action="store_true")
    add("--nouns", "what to call a row and a column, such as deputy,bill", metavar="ROW,COLUMN")


def read_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that the user gave, as keywords for `blockfit.read`."""
    return {
        name.removeprefix(_PREFIX): value
        for name, value in vars(args).items()
        if name.startswith(_PREFIX) and value is not None
    }


def read_data(source: str, args: argparse.Namespace, **defaults: Any) -> Network:
    """Read DATA, and tell the user how it was understood."""
    from blockfit.data import describe, read
    from blockfit.data.coding import AlreadyCoded

    given = read_options(args)
    if getattr(args, "approach", None) == "categorical" or getattr(args, "answer_cost", None):
        given["categorical"] = True
    try:
        network = read(source, **defaults | given)
    except AlreadyCoded:  # a command's own coding is for vote records, and not for numbers
        network = read(source, **given)
    # Only now is it known which files beside DATA were read. Only a table could replace one.
    tables = table_files(args) if "table" in args else []
    check_outputs(network.provenance.get("files", []), getattr(args, "out", None), *tables)
    for line in describe(network):
        print(line, file=sys.stderr)
    return network


def add_writing_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("writing the array").add_argument
    add("--write-layout", choices=["wide", "long"], help="for tables (default: wide unless large)")
    add("--wnominate", action="store_true", help="write 1 yea, 6 nay, 9 neither, for R's rollcall")


def refuse_writing_options(args: argparse.Namespace, needed: str) -> None:
    """For a command that will write no array."""
    if args.write_layout or args.wnominate:
        raise InputError(f"--write-layout and --wnominate apply to an array, so give {needed}.")


def write_data(network: Network, path: str, args: argparse.Namespace, **more: Any) -> None:
    from blockfit.data import write

    write(network, path, layout=args.write_layout, wnominate=args.wnominate, **more)
    rows, columns = network.shape
    print(f"Wrote {rows:,} rows by {columns:,} columns to {path}.", file=sys.stderr)
