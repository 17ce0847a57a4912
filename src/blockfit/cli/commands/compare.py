import argparse
from pathlib import Path
from typing import Any

from blockfit.cli.commands import add_command
from blockfit.cli.output import (
    add_outputs,
    check_outputs,
    deliver,
    figure_path,
    table_files,
)


def register(commands: argparse._SubParsersAction) -> None:
    summary = "compare two fits or partitions, also with different members"
    parser = add_command(commands, "compare FIRST SECOND [DATA [DATA]]", summary, run)
    add = parser.add_argument
    add("first", metavar="FIRST", help="a saved fit, a table of label and cluster, or a .clu file")
    add("second", metavar="SECOND", help="the same")
    add("data", metavar="DATA", nargs="?", help="the fits' data, if they have moved since")
    add("second_data", metavar="DATA", nargs="?", help="the second fit's, if they differ")
    add("--renamed", metavar="FILE", help="a table with a unit's old and new label on each row")
    add("--no-un-states", dest="un_states", action="store_false",
        help="do not match the former and present names of UN members")  # fmt: skip
    add("--titles", nargs=2, metavar="TEXT", help="what to call the two (default: the files)")
    add = add_outputs(parser, "the flows between clusters", ("moves", "matches"))
    add("--arrays", metavar="FILE", type=figure_path, help="draw the two arrays side by side")


def run(args: argparse.Namespace) -> None:
    from blockfit import plots
    from blockfit.analysis import compare
    from blockfit.analysis.fits import with_data
    from blockfit.core.files import source_files
    from blockfit.core.fit import Fit

    paths, sources = (args.first, args.second), (args.data, args.second_data or args.data)
    fits = {
        side: Fit.load(path) for side, path in enumerate(paths) if path.lower().endswith(".json")
    }
    inputs = [
        *paths,
        *sources,
        args.renamed,
        *(path for fit in fits.values() for path in source_files(fit.provenance)),
    ]
    check_outputs(inputs, args.out, args.plot, args.arrays, *table_files(args))
    fits |= {side: with_data(fit, sources[side]) for side, fit in fits.items() if sources[side]}
    first, second = (
        fits.get(side) or _partition(path, fits.get(1 - side), sources[side])
        for side, path in enumerate(paths)
    )
    names = [Path(path).stem for path in paths]
    if names[0] == names[1]:  # one folder tells them apart; those above are the user's business
        names = ["/".join(Path(path).parts[-2:]) for path in paths]
    titles = args.titles or names
    result = compare(first, second, args.renamed, un_states=args.un_states, titles=titles)
    deliver(result, args, "plot_flows")
    if args.arrays:
        plots.save_figure(plots.plot_arrays(result), args.arrays)


def _partition(path: str, other: Any, source: str | None) -> Any:
    """A .clu file has no labels: it takes those of the other side's data."""
    from blockfit.data import data_of, read
    from blockfit.data.partitions import read_modes

    network = None
    if path.lower().endswith(".clu") and (other or source):
        network = data_of(other) if other else read(str(source))
    return read_modes(path, network)
