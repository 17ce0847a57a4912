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
from blockfit.cli.run_options import add_jobs
from blockfit.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "predict hidden cells beside ideal points, and test blocs against a continuum"
    parser = add_command(commands, "validate DATA -k K[,L]", summary, run)
    parser.add_argument("data", metavar="DATA", help="a file, or example:NAME")
    add_model_options(parser)
    add = parser.add_argument_group("method").add_argument
    add("--folds", type=int, default=10, metavar="N", help="parts hidden in turn (default 10)")
    add("--seed", type=int, metavar="N", help="drawn and reported if not given")
    add_jobs(add)
    add_outputs(parser, None, ["predictors"])
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis import cross_validate

    check_outputs([args.data, args.image], args.out, *table_files(args))
    network = read_data(args.data, args)
    model = model_from(args, network)
    if model.k is None:
        raise InputError("Give the numbers of clusters to validate, such as -k 4,4.")
    with series_progress() as show:
        result = cross_validate(
            network, model, folds=args.folds, seed=args.seed, jobs=args.jobs, show=show
        )
    deliver(result, args)
