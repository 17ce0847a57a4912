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
from blockfit.cli.run_options import add_jobs


def register(commands: argparse._SubParsersAction) -> None:
    summary = "cluster by Euclidean distance and Ward's method, and score the result"
    parser = add_command(commands, "indirect DATA -k K[,L]", summary, run)
    add = parser.add_argument
    add("data", metavar="DATA", help="a file, or example:NAME")
    add("--save-image", metavar="FILE", help="write the image as text, for fit --image FILE")
    add_model_options(parser)
    add_jobs(parser.add_argument)
    add_fit_outputs(parser, "the dendrograms")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis import indirect
    from blockfit.core.files import write_text

    check_outputs(
        [args.data, args.image],
        args.out,
        args.report,
        args.plot,
        args.save_image,
        *table_files(args),
    )
    network = read_data(args.data, args)
    fit = indirect(network, model_from(args, network))
    if args.save_image:
        write_text(args.save_image, "".join(" ".join(row) + "\n" for row in fit.image))
    deliver(fit, args, "plot_dendrograms")
