import argparse

from blockfit.cli.commands import add_command
from blockfit.cli.output import (
    add_outputs,
    check_outputs,
    deliver,
    table_files,
)
from blockfit.cli.saved_fits import add_saved_fit, saved_fit


def register(commands: argparse._SubParsersAction) -> None:
    summary = "say what sets each cluster of a saved fit apart, and propose names"
    parser = add_command(commands, "profile FIT [DATA]", summary, run)
    add_saved_fit(parser)
    add = parser.add_argument_group("attributes").add_argument
    add("--join", metavar="FILE", help="a table of the rows' labels and attributes, such as region")
    add("--join-columns", metavar="FILE", help="the same for the columns")
    add("--by", action="append", metavar="ATTRIBUTE", help="use only this attribute; repeatable")
    add = add_outputs(parser, None, ("clusters", "divides", "column-clusters", "column-divides"))
    add("--top", type=int, default=5, metavar="N", help="typical members listed (default 5)")
    add("--save-names", action="store_true", help="keep the proposed names in the fit's file")


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis import profile

    check_outputs([args.join, args.join_columns], args.out, *table_files(args))
    fit = saved_fit(args, args.out, *table_files(args))
    result = profile(fit, join=args.join, join_columns=args.join_columns, by=args.by, top=args.top)
    if args.save_names:
        result.named().save(args.fit)
    deliver(result, args)
