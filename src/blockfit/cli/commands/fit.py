import argparse
import shlex
import sys
from typing import Any

from blockfit.cli.commands import add_command
from blockfit.cli.data_options import add_data_options, read_options
from blockfit.cli.model_options import add_model_options, assignments
from blockfit.cli.output import (
    add_fit_outputs,
    check_outputs,
    deliver,
    fit_progress,
    table_files,
)
from blockfit.cli.partitions import partition_from
from blockfit.cli.relation_options import add_relation_options, data_and_model, segments
from blockfit.cli.run_options import add_run_options, run_options
from blockfit.errors import InputError

_SOLVING_ONLY = (
    *("out", "report", "json", "target", "all_optima", "max_optima", "start", "start_columns"),
    *("cold_start", "solver", "solver_parameter", "solver_log", "checkpoint", "scheduler"),
    *("certificate", "details", "table", "plot"),
)


def register(commands: argparse._SubParsersAction) -> None:
    summary = "find the best partition, with a proof or a lower bound"
    parser = add_command(commands, "fit DATA -k K[,L]", summary, run)
    parser.add_argument("data", metavar="DATA", help="a file, or example:NAME")
    add_model_options(parser)
    add = add_run_options(parser).add_argument
    add("--target", type=float, metavar="VALUE", help="stop at a criterion this low")
    add("--all-optima", action="store_true", help="list every optimal partition")
    add("--max-optima", type=int, metavar="N", help="list at most N of them (default 1000)")
    add("--start", metavar="FILE", help="begin from a saved fit or a partition of the rows")
    add("--start-columns", metavar="FILE", help="begin from this partition of the columns")
    add("--fix-rows", metavar="FILE", help="hold the rows in these clusters")
    add("--fix-columns", metavar="FILE", help="hold the columns in these clusters")
    add("--cold-start", action="store_true", help="exact methods: do not search first")
    add("--certificate", metavar="FILE", help="write the evidence for the bound, for verify")
    add("--checkpoint", metavar="DIR", help="keep the proof's place here, and resume from it")
    add("--scheduler", metavar="ADDRESS", help="share the proof among a Dask cluster's workers")
    add = parser.add_argument_group("mip and cpsat").add_argument
    add("--solver", metavar="NAME", help="mip: any solver that Pyomo finds (default HiGHS)")
    add("--formulation", metavar="NAME", help="such as textbook")
    add("--solver-parameter", action="append", metavar="NAME=VALUE", help="an option of the solver")
    add("--solver-log", action="store_true", help="show the solver's log")
    add("--export-model", metavar="FILE", help="write the MIP as .lp or .mps, and do not solve it")
    add_relation_options(parser)
    add_fit_outputs(parser, "the array, sorted by cluster")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from blockfit.fitting import export_model, fit
    from blockfit.fitting.entry import DEFAULT_MAX_OPTIMA

    parts = segments(args)
    # A saved fit may be continued in place; no other input may be replaced.
    start = None if str(args.start).lower().endswith(".json") else args.start
    inputs = [start, args.start_columns, args.fix_rows, args.fix_columns]
    inputs += [path for part in parts for path in (part.data, part.image)]
    check_outputs(
        inputs,
        args.out,
        args.report,
        args.plot,
        args.export_model,
        args.certificate,
        *table_files(args),
    )
    if args.export_model:
        _refuse_solving_options(args)
    data, model = data_and_model(parts)
    network = next(iter(data.values())) if isinstance(data, dict) else data
    fixed = {
        "fix_rows": partition_from(args.fix_rows, network, "rows"),
        "fix_columns": partition_from(args.fix_columns, network, "columns"),
    }
    if args.export_model:
        export_model(data, model, args.export_model, args.formulation, **fixed)
        print(f"Wrote {args.export_model}.", file=sys.stderr)
        return
    options = {
        "solver": args.solver,
        "formulation": args.formulation,
        "parameters": assignments(args.solver_parameter, "--solver-parameter"),
        "log": args.solver_log,
    }
    with fit_progress() as progress:
        result = fit(
            data,
            model,
            **run_options(args),
            target=args.target,
            all_optima=args.all_optima or args.max_optima is not None,
            max_optima=DEFAULT_MAX_OPTIMA if args.max_optima is None else args.max_optima,
            start=_start(args, network, isinstance(data, dict)),
            **fixed,
            cold_start=args.cold_start,
            solver_options={name: value for name, value in options.items() if value},
            certificate=args.certificate,
            checkpoint=args.checkpoint,
            scheduler=args.scheduler,
            progress=progress,
        )
    deliver(result, args, "plot_array")
    if args.certificate:
        check = shlex.join(["blockfit", "verify", args.certificate, args.data])
        advice = f"{check}, with the same options for reading" if read_options(args) else check
        print(f"Wrote {args.certificate}. To check the bound, run {advice}", file=sys.stderr)


def _refuse_solving_options(args: argparse.Namespace) -> None:
    from blockfit.data.options import flag

    given = run_options(args) | {name: getattr(args, name) for name in _SOLVING_ONLY}
    if given["method"] in ("auto", "mip"):
        del given["method"]
    for name, value in given.items():
        if value is not None and value is not False and value != []:
            raise InputError(f"--export-model solves nothing, so {flag(name)} does not apply.")


def _start(args: argparse.Namespace, network: Any, is_joint: bool) -> Any:
    if not args.start and not args.start_columns:
        return None
    is_fit = str(args.start).lower().endswith(".json")
    if is_fit and is_joint and not args.start_columns:
        from blockfit.core.joint_fit import JointFit
        from blockfit.core.result import read_result

        if read_result(args.start, lambda saved: "relations" in saved):
            return JointFit.load(args.start)
    if args.start and args.start_columns and network.same_units and len(args.k or ()) == 1:
        raise InputError("One-mode data have one partition, so --start-columns does not apply.")
    columns = args.start_columns or (args.start if is_fit else None)
    return partition_from(args.start, network, "rows"), partition_from(columns, network, "columns")
