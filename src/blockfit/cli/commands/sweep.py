import argparse

from blockfit.cli.commands import add_command
from blockfit.cli.data_options import add_data_options, read_data
from blockfit.cli.model_options import add_model_options, model_from
from blockfit.cli.output import (
    add_outputs,
    check_outputs,
    deliver,
    series_progress,
    table_files,
)
from blockfit.cli.resampling_options import add_resampling_options, resampling_options
from blockfit.cli.run_options import add_run_options, run_options


def register(commands: argparse._SubParsersAction) -> None:
    summary = "fit a range of k, and suggest one"
    parser = add_command(commands, "sweep DATA -k 2:7,2:7", summary, run)
    add = parser.add_argument
    add("data", metavar="DATA", help="a file, or example:NAME")
    add("-k", dest="ranges", required=True, metavar="A:B[,C:D]",
        help="ranges of row and column clusters, or one range for one-mode data")  # fmt: skip
    add("--square", action="store_true", help="only as many row clusters as column clusters")
    add_model_options(parser, k=False)
    add_run_options(parser)
    add_resampling_options(parser, "up to 320 a fit; 0 suggests the shortest description")
    add = add_outputs(parser, "the criterion and the evidence for each k", ["fits"])
    add("--save-suggested", metavar="FILE", help="save the suggested fit")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis import sweep

    check_outputs(
        [args.data, args.image, args.groups, args.row_groups],
        args.out,
        args.plot,
        args.save_suggested,
        *table_files(args),
    )
    network = read_data(args.data, args)
    model = model_from(args, network)
    with series_progress() as show:
        options = run_options(args) | resampling_options(args, network)
        result = sweep(network, args.ranges, model, square=args.square, show=show, **options)
    try:
        deliver(result, args, "plot_sweep")
    finally:
        if args.save_suggested:
            result.suggested.save(args.save_suggested)
