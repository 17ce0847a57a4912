import argparse

from blockfit.cli.commands import add_command
from blockfit.cli.output import (
    add_outputs,
    check_outputs,
    deliver,
    series_progress,
    table_files,
    write_units,
)
from blockfit.cli.resampling_options import add_resampling_options, resampling_options
from blockfit.cli.run_options import add_jobs
from blockfit.cli.saved_fits import add_saved_fit, saved_fit


def register(commands: argparse._SubParsersAction) -> None:
    summary = "resample the data, and see how often a saved fit's units keep their clusters"
    parser = add_command(commands, "confidence FIT [DATA]", summary, run)
    add_saved_fit(parser)
    add = add_resampling_options(parser, "200, fewer for large data")
    add("--seed", type=int, metavar="N", help="drawn and reported if not given")
    add_jobs(add)
    tables = ("units", "clusters", "column-units", "column-clusters")
    add = add_outputs(parser, "how often each pair of rows is together", tables)
    add("--units", metavar="FILE", help="write every unit's shares (.csv, .docx, .tex, ...)")


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis import confidence
    from blockfit.data.table_writers import RESULT_SUFFIXES, require_suffix

    if args.units:
        require_suffix(args.units, RESULT_SUFFIXES)
    check_outputs(
        [args.groups, args.row_groups], args.out, args.plot, args.units, *table_files(args)
    )
    fit = saved_fit(args, args.out, args.plot, args.units, *table_files(args))
    with series_progress() as show:
        result = confidence(fit, show=show, **resampling_options(args, fit.network))
    try:
        deliver(result, args, "plot_co_membership")
    finally:
        if args.units:
            write_units(result, result.table(), args.units)
