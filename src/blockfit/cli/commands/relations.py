import argparse
import sys

from blockfit.cli.commands import add_command
from blockfit.cli.model_options import assignments
from blockfit.cli.output import (
    add_fit_outputs,
    check_outputs,
    deliver,
    table_files,
)
from blockfit.cli.run_options import add_jobs
from blockfit.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "show, draw or export a saved fit of several relations, or take one of them out"
    parser = add_command(commands, "relations FIT [NAME]", summary, run)
    add = parser.add_argument
    add("fit", metavar="FIT", help="a fit of several relations, saved with --out")
    add("name", metavar="NAME", nargs="?", help="only this relation, scored on the joint clusters")
    add(
        "--data", action="append", metavar="NAME=FILE", help="a relation's data, if they have moved"
    )
    add("--partition", metavar="FILE", help="write every mode's clusters as a table")
    add_jobs(parser.add_argument)
    add_fit_outputs(parser, "the arrays")


def run(args: argparse.Namespace) -> None:
    from blockfit.core.files import source_files
    from blockfit.core.joint_fit import JointFit
    from blockfit.data import write_table
    from blockfit.fitting.joint import with_networks

    fit, moved = JointFit.load(args.fit), assignments(args.data, "--data")
    sources = [path for each in fit.relations.values() for path in source_files(each.provenance)]
    outputs = args.out, args.report, args.plot, args.partition, *table_files(args)
    check_outputs([args.fit, *sources, *moved.values()], *outputs)
    if args.name is not None and args.name not in fit.relations:
        listed = ", ".join(map(repr, fit.relations))
        raise InputError(f"{args.fit} has no relation {args.name!r}. It has {listed}.")
    if moved or any(sources) or args.report or args.plot:
        fit = with_networks(fit, moved or None)
    else:
        print("The data were in memory, so the fit is shown as it was saved.", file=sys.stderr)
    if args.partition:
        write_table(fit.tables()["members"], args.partition)
        print(f"Wrote the clusters to {args.partition}.", file=sys.stderr)
    deliver(fit if args.name is None else fit.relations[args.name], args, "plot_array")
