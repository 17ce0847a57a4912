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
from blockfit.cli.run_options import add_run_options, run_options


def register(commands: argparse._SubParsersAction) -> None:
    summary = "find the values of alpha at which the best partition changes"
    parser = add_command(commands, "alpha DATA -k K[,L]", summary, run)
    parser.add_argument("data", metavar="DATA", help="a file, or example:NAME")
    parser.add_argument("--between", type=_span, default=(0.05, 0.95), metavar="A:B",
                        help="the range of alpha (default 0.05:0.95)")  # fmt: skip
    add_model_options(parser)
    add_run_options(parser)
    add_outputs(parser, "the path", ["stretches"])
    add_data_options(parser)


def _span(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 0.2:0.8") from None
    return low, high


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis import alpha_path

    check_outputs([args.data, args.image], args.out, args.plot, *table_files(args))
    network = read_data(args.data, args)
    model = model_from(args, network)
    with series_progress() as show:
        path = alpha_path(network, model, between=args.between, show=show, **run_options(args))
    deliver(path, args, "plot_alpha_path")
