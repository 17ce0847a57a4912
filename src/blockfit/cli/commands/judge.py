import argparse

from blockfit.cli.commands import add_command
from blockfit.cli.output import (
    add_outputs,
    deliver,
    series_progress,
    table_files,
    write_tables,
    write_units,
)
from blockfit.cli.run_options import add_jobs
from blockfit.cli.saved_fits import add_saved_fit, saved_fit
from blockfit.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "test a saved fit against chance, and find the units and votes that do not fit"
    parser = add_command(commands, "judge FIT [DATA]", summary, run)
    add_saved_fit(parser)
    add = parser.add_argument_group("method").add_argument
    add("--shuffles", type=int, default=99, metavar="N",
        help="for the permutation test (default 99); 0 leaves it out")  # fmt: skip
    add("--samples", type=int, default=200, metavar="N", help="random partitions (default 200)")
    add("--runs", type=int, default=60, metavar="N", help="searches for near ties (default 60)")
    add("--within", type=float, default=0.01, metavar="SHARE",
        help="how close a near tie's criterion is (default 0.01)")  # fmt: skip
    add("--seed", type=int, metavar="N", help="drawn and reported if not given")
    add_jobs(add)
    add = add_outputs(parser, "the permutation test", ("units", "column-units", "blocks", "chance"))
    add("--units", metavar="FILE", help="write every unit's figures (.csv, .docx, .tex, ...)")
    add("--breaks", metavar="FILE", help="write every cell that breaks the pattern")


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from blockfit.analysis import inconsistencies, judge
    from blockfit.data.table_writers import RESULT_SUFFIXES, captioned, require_suffix

    for path in filter(None, (args.units, args.breaks)):
        require_suffix(path, RESULT_SUFFIXES)
    if args.plot and not args.shuffles:
        raise InputError("--plot draws the permutation test, which --shuffles 0 leaves out.")
    fit = saved_fit(args, args.out, args.plot, args.units, args.breaks, *table_files(args))
    if args.breaks:
        title = f"The {fit.nouns.cell.many} that break the pattern"
        write_tables(captioned(inconsistencies(fit), title), args.breaks)
    names = ("shuffles", "samples", "runs", "within", "seed", "jobs")
    with series_progress() as show:
        result = judge(fit, show=show, **{name: getattr(args, name) for name in names})
    if result.test is None:  # it was interrupted, so there is nothing to draw
        args.plot = None
    try:
        deliver(result, args, "plot_permutation_test")
    finally:
        if args.units:
            modes = dict(zip(fit.mode_nouns, (result.rows, result.columns), strict=False))
            table = pd.concat(modes, names=["mode", "label"]).swaplevel().reset_index()
            write_units(result, table.drop(columns="mode") if fit.one_mode else table, args.units)
