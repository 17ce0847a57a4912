from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from blockfit.cli.data_options import (
    add_data_options,
    add_writing_options,
    read_options,
    refuse_writing_options,
    write_data,
)
from blockfit.cli.output import check_outputs
from blockfit.errors import InputError

if TYPE_CHECKING:
    from blockfit.core.network import Network

_TITLES_SHOWN = 10


def register(commands: argparse._SubParsersAction) -> None:
    summary = "turn vote records into a signed array"
    parser = commands.add_parser(
        "votes", help=summary, description=summary, usage="%(prog)s SOURCE [options] --out FILE"
    )
    add = parser.add_argument
    add("source", metavar="SOURCE", nargs="?",
        help="a file or folder of votes, or un to download the UN General Assembly's")  # fmt: skip
    add("--out", metavar="FILE", help="where to write the array: .csv, .xlsx, .parquet, .net, ...")
    add("--preset", metavar="NAME", help="time1 or time2: the 2013 paper's arrays, reconstructed")
    add("--titles", action="store_true", help="print every roll call's title")

    add = parser.add_argument_group("choosing roll calls").add_argument
    add("--session", "--sessions", "--congress", metavar="36-40,42", action="extend", type=_parts)
    add("--since", metavar="DATE", help="1981, 1981-09 or 1981-09-15")
    add("--until", metavar="DATE", help="up to the end of this year, month or day")
    add("--issue", metavar="NAME,...", action="extend", type=_parts,
        help="me, nu, di, hr, co, ec, or part of an issue's name")  # fmt: skip
    add("--important", action="store_true", help="only votes that are flagged as important")
    add("--amendments", choices=["include", "exclude", "only"])
    add("--paragraphs", choices=["include", "exclude", "only"])
    add("--chamber", metavar="NAME", help="House or Senate")
    add("--ids", metavar="ID,...", help="ids or resolution symbols, or a file with one to a line")
    add("--drop-unanimous", action="store_true", help="leave out votes on which all agreed")

    add = parser.add_argument_group("choosing voters").add_argument
    add("--drop-absent", nargs="?", const=True, type=_share, metavar="SHARE",
        help="leave out those with no vote in this share or more (default 0.25)")  # fmt: skip
    add("--president", action="store_true", help="Voteview: keep the president's positions")
    add("--paired", choices=["count", "absent"], help="Voteview: paired and announced votes")

    add = parser.add_argument_group("files", "By default, found beside the votes.").add_argument
    add("--roll-calls", metavar="FILE", help="a row for each roll call: session, date, title")
    add("--issues", metavar="FILE", help="a row for each issue of each roll call")
    add("--members", metavar="FILE", help="a row for each voter: name, party")
    add("--date-format", metavar="FORM", help="such as %%d/%%m/%%Y")
    add("--cache", metavar="FOLDER", help="where to keep the download")
    add("--url", help="a mirror to download from")
    add_writing_options(parser)
    add_data_options(parser)
    parser.set_defaults(run=run)


def _parts(text: str) -> list[str]:
    return text.split(",")


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 0.25 or 25%") from None


def selects_votes(option: str) -> bool:
    """Whether this command has the option for choosing votes, and not for reading or writing."""
    from dataclasses import fields

    from blockfit.data.votes.options import VoteOptions

    register(commands := argparse.ArgumentParser().add_subparsers())
    action = commands.choices["votes"]._option_string_actions.get(option)
    return action is not None and action.dest in {each.name for each in fields(VoteOptions)}


def run(args: argparse.Namespace) -> None:
    from dataclasses import fields

    from blockfit.data import read_votes
    from blockfit.data.table_writers import require_suffix
    from blockfit.data.votes.options import VoteOptions
    from blockfit.data.writers import NETWORK_SUFFIXES

    if args.source is None and args.preset is None:
        raise InputError("Name a file or folder of votes, or un to download the UN's.")
    if args.out:
        require_suffix(args.out, NETWORK_SUFFIXES)
    else:
        refuse_writing_options(args, "--out")
    check_outputs([args.source, args.ids], args.out)
    names = ["url", "cache", *(field.name for field in fields(VoteOptions))]
    given = {name: value for name in names if (value := getattr(args, name)) is not False}
    network = read_votes(args.source or "un", **given, **read_options(args))
    check_outputs(network.provenance.get("files", []), args.out)
    if args.out:
        write_data(network, args.out, args)
    print("\n".join(_summary(network, args.titles)))


def _summary(network: Network, all_titles: bool) -> list[str]:
    from blockfit.data import describe

    cells = network.stored
    counts = {"positive": cells > 0, "negative": cells < 0, "zero": cells == 0}
    parts = [f"{chosen.sum():,} {name}" for name, chosen in counts.items()]
    missing = 0 if network.missing is None else network.missing.sum()
    rows, columns = network.shape
    lines = [f"{rows:,} x {columns:,} array: {', '.join(parts)}, {missing:,} missing"]
    lines += describe(network)
    for table in (network.column_attributes, network.row_attributes):
        if table is not None and "title" in table:
            titles = table["title"].dropna()
            shown = titles if all_titles else titles.iloc[:_TITLES_SHOWN].str.slice(0, 80)
            lines += ["Roll calls:", *(f"  {label}  {title}" for label, title in shown.items())]
            if len(shown) < len(titles):
                lines.append(f"  and {len(titles) - len(shown):,} more; --titles lists all")
    return lines
