from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from blockfit.cli.commands import add_command
from blockfit.cli.data_options import add_data_options, read_data, read_options
from blockfit.cli.model_options import add_model_options, assignments, model_from
from blockfit.cli.output import (
    add_outputs,
    check_outputs,
    deliver,
    series_progress,
    table_files,
)
from blockfit.cli.resampling_options import resampling_options
from blockfit.cli.run_options import add_jobs
from blockfit.errors import InputError

if TYPE_CHECKING:
    from blockfit.analysis.tracking.result import Tracking
    from blockfit.core.network import Network

_FILTERS = ("since", "until", "session", "issue")
_PASSED_ON = ("every", "renamed", "un_states", "seed", "jobs", "effort")
_FOR_SAVED = ("data", "name", "json", "out", "plot", "page", "table", "moves")


def register(commands: argparse._SubParsersAction) -> None:
    summary = "follow blocs through many periods, and find who moves"
    parser = add_command(commands, "track DATA... -k K,L", summary, run)
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help="an array for each period, in order; vote records "
        "(or un) with --every; or a saved tracking, and its data if they have moved")  # fmt: skip
    add("--switch-cost", type=_switch_cost, default="auto", metavar="COST",
        help="what a change of bloc costs (default: auto, chosen from the data)")  # fmt: skip
    add("--renamed", metavar="FILE", help="a table with a unit's old and new label on each row")
    add("--no-un-states", dest="un_states", action="store_false",
        help="do not match the former and present names of UN members")  # fmt: skip
    add("--name", action="append", metavar="BLOC=NAME",
        help="name a bloc, by its number, a unit that starts in it, or UNIT@PERIOD")  # fmt: skip

    add = parser.add_argument_group(
        "cutting vote records", "For other filters, track the file that blockfit votes writes."
    ).add_argument
    add("--every", metavar="5y", help="the length of a period in years (5y) or sessions (2s)")
    add("--since", metavar="DATE", help="1981, 1981-09 or 1981-09-15")
    add("--until", metavar="DATE", help="up to the end of this year, month or day")
    add("--session", "--sessions", "--congress", metavar="36-40,42")
    add("--issue", metavar="NAME,...", help="me, nu, di, hr, co, ec, or part of an issue's name")

    add_model_options(parser)
    add = parser.add_argument_group("method").add_argument
    add("--seed", type=int, metavar="N", help="drawn and reported if not given")
    add("--groups", metavar="ATTRIBUTE|FILE",
        help="columns to draw together: such as title, or a table of label and group")  # fmt: skip
    add_jobs(add)
    add("--effort", type=float, metavar="S", help="counted seconds for a period (default 0.1)")

    add = add_outputs(
        parser, "the flows between blocs, and name the movers", ("units", "moves", "periods")
    )
    add("--report", dest="page", metavar="FILE.html", help="write a self-contained report")
    add("--moves", action="append", default=[], metavar="FILE", help="short for --table moves=FILE")
    add_data_options(parser)
    parser.set_defaults(default_of=parser.get_default, resamples=None, row_groups=None)


def _switch_cost(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number nor auto") from None


def run(args: argparse.Namespace) -> None:
    from blockfit.data.table_writers import RESULT_SUFFIXES, require_suffix

    for path in args.moves:
        require_suffix(path, RESULT_SUFFIXES)
        args.table = [*args.table, ("moves", path)]
    _check_outputs(args, [])
    names = assignments(args.name, "--name")
    tracking = _loaded(args) if args.data[0].lower().endswith(".json") else _tracked(args)
    try:
        tracking = tracking.named(names) if names else tracking
    finally:  # a mistyped name does not cost the result
        _deliver(tracking, args)


def _check_outputs(args: argparse.Namespace, sources: list[dict[str, Any]]) -> None:
    from blockfit.core.files import source_files

    read = [path for about in sources for path in source_files(about)]
    outputs = args.out, args.plot, args.page, *table_files(args)
    check_outputs([*args.data, args.renamed, args.groups, *read], *outputs)


def _tracked(args: argparse.Namespace) -> Tracking:
    from blockfit.analysis import track

    networks = _read(args)
    _check_outputs(args, [network.provenance for network in networks])
    model = model_from(args, networks[0])
    options = {name: getattr(args, name) for name in _PASSED_ON} | {
        "groups": _groups(args, networks)
    }
    with series_progress() as show:
        arrays = networks[0] if args.every else networks
        return track(arrays, model, args.switch_cost, show=show, **options)


def _groups(args: argparse.Namespace, networks: list[Network]) -> Any:
    """An attribute's name, or from a file the groups of every period's columns."""
    import pandas as pd

    given: list[Any] = [resampling_options(args, network).get("groups") for network in networks]
    if not all(isinstance(each, pd.Series) for each in given):
        return args.groups
    groups = pd.concat(given)
    return groups[~groups.index.duplicated()]


def _read(args: argparse.Namespace) -> list[Network]:
    from blockfit.analysis.tracking.periods import dated_votes
    from blockfit.data import describe

    filters = {name: value for name in _FILTERS if (value := getattr(args, name)) is not None}
    if not args.every:
        if filters or len(args.data) == 1:
            raise InputError(
                "Give an array for each period, or vote records with --every, such as --every 5y."
                + " ".join(f" --{name} applies only to vote records." for name in filters)
            )
        return [read_data(source, args) for source in args.data]
    if len(args.data) > 1:
        raise InputError("--every cuts one file or folder of votes. Leave it out to track arrays.")
    votes = dated_votes(args.data[0], filters, **read_options(args))
    for line in describe(votes):
        print(line, file=sys.stderr)
    return [votes]


def _loaded(args: argparse.Namespace) -> Tracking:
    from blockfit.analysis import Tracking

    options = vars(args).keys() - {*_FOR_SAVED}
    if any(getattr(args, name) != args.default_of(name) for name in options):
        raise InputError(
            "A saved tracking can be named, printed, drawn and reported, but it is not fitted "
            "again. Leave out the other options, or give the data in its place."
        )
    tracking, data = Tracking.load(args.data[0]), args.data[1:]
    _check_outputs(args, tracking.sources)
    return tracking.with_data(data[0] if len(data) == 1 else data or None)


def is_tracking(path: str) -> bool:
    from blockfit.core.result import read_result

    return read_result(path, lambda saved: "switch_cost" in saved)


def saved_tracking(args: argparse.Namespace, out: str, for_fits: dict[str, bool]) -> Tracking:
    """For a command that also takes a fit. for_fits: its other options, and if each was given."""
    from blockfit.analysis import Tracking
    from blockfit.core.files import source_files

    for option, is_given in (for_fits | {"--column-name": bool(args.column_name)}).items():
        if is_given:
            raise InputError(f"{option} does not apply to a saved tracking. Leave it out.")
    tracking = Tracking.load(args.fit)
    read = [path for about in tracking.sources for path in source_files(about)]
    check_outputs([args.fit, args.data, *read], out)
    names = assignments(args.name, "--name")
    return (tracking.named(names) if names else tracking).with_data(args.data)


def _deliver(tracking: Tracking, args: argparse.Namespace) -> None:
    from blockfit import plots

    try:
        deliver(tracking, args, "plot_tracking")
    finally:
        if args.page:
            plots.write_tracking_report(tracking, args.page)
            print(f"Wrote {args.page}.", file=sys.stderr)
