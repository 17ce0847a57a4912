import argparse

from blockfit.cli.commands import add_command
from blockfit.cli.data_options import add_data_options, read_data
from blockfit.cli.model_options import add_model_options, model_from
from blockfit.cli.output import (
    add_fit_outputs,
    check_outputs,
    deliver,
    table_files,
)
from blockfit.cli.partitions import partition_from
from blockfit.cli.run_options import add_jobs
from blockfit.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "the criterion and image of a partition that you give"
    parser = add_command(commands, "score DATA ROWS [COLUMNS]", summary, run)
    parser.add_argument("data", metavar="DATA", help="a file, or example:NAME")
    parser.add_argument(
        "row_file",
        metavar="ROWS",
        help="a table of label and cluster, a .clu file, or a saved fit (with its model)",
    )
    parser.add_argument(
        "column_file",
        metavar="COLUMNS",
        nargs="?",
        help="the same for the columns, unless ROWS holds both or the data are one-mode",
    )
    add_model_options(parser)
    add_jobs(parser.add_argument)
    add_fit_outputs(parser)
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from blockfit.core.fit import Fit
    from blockfit.fitting import score

    check_outputs(
        [args.data, args.image, args.row_file, args.column_file],
        args.out,
        args.report,
        *table_files(args),
    )
    network = read_data(args.data, args)
    if args.row_file.lower().endswith(".json") and not args.column_file:
        saved = Fit.load(args.row_file)
        deliver(score(network, model_from(args, network, saved.model), saved), args)
        return
    model = model_from(args, network)
    one_mode = network.same_units and not isinstance(model.k, tuple)
    rows = partition_from(args.row_file, network, "rows")
    columns = partition_from(
        args.column_file or (None if one_mode else args.row_file), network, "columns"
    )
    if (
        columns is not None
        and not args.column_file
        and set(map(str, network.column_labels)).isdisjoint(map(str, columns.index))
    ):
        raise InputError(f"{args.row_file} has no clusters for the columns: give COLUMNS too.")
    deliver(score(network, model, rows, columns), args)
