import argparse
import sys
from typing import Any

from blockfit.cli.output import status_line
from blockfit.cli.run_options import add_jobs

_DATA_HELP = "the folder that holds the real data files"


def register(commands: argparse._SubParsersAction) -> None:
    summary = "compare methods on planted and real instances, against proved optima"
    parser = commands.add_parser("experiment", help=summary, description=summary)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, summary: str, run: Any) -> Any:
        parser = actions.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=run)
        return parser.add_argument

    add = action("run", "run a study, or resume it", run)
    add("study", metavar="STUDY", help="a TOML file, or a bundled study such as gap-quick")
    add("--out", metavar="DIR", required=True, help="the folder for results.csv and the journal")
    add("--data", metavar="DIR", help=_DATA_HELP)
    add("--jobs", type=int, metavar="N", help="runs at once (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--seed", type=int, metavar="N", help="in place of the study's, for fresh instances")
    add("--replicates", type=int, metavar="N", help="in place of the study's")
    add("--proof-effort", type=float, metavar="E", help="in place of the proofs' own budget")
    add(
        "--redo",
        action="append",
        default=[],
        metavar="METHOD",
        help="discard this method's rows first, or with 'proof' the proofs",
    )

    add = action("summarize", "write tables and figures from a study's results", summarize)
    add("folder", metavar="DIR", help="the folder that was given to run")
    add("--latex", action="store_true", help="print LaTeX in place of Markdown")
    add("--figures", default="png", choices=["png", "svg", "pdf"], help="default png")

    add = action("list", "name the bundled studies and benchmark sets", list_bundled)
    add("study", metavar="STUDY", nargs="?", help="print this study's file, to start your own from")

    add = action("export", "write a benchmark set as CSV files, with its best partitions", export)
    add("set", metavar="SET", help="a bundled set, such as two-mode, or a file from pack")
    add("--out", metavar="DIR", required=True, help="a new folder")
    add("--certificates", action="store_true", help="also write the evidence for each bound")
    add_jobs(add)
    add("--data", metavar="DIR", help=_DATA_HELP)

    add = action("pack", "save the instances that a study proved as a benchmark set", pack)
    add("folder", metavar="DIR", help="the folder that was given to run")
    add("--out", metavar="FILE.jsonl", required=True)
    add("--open", action="store_true", help="save the unproved ones instead, with their bounds")


def run(args: argparse.Namespace) -> None:
    from blockfit import experiments

    given = {"seed": args.seed, "replicates": args.replicates}
    changes = {name: value for name, value in given.items() if value is not None}
    study = experiments.Study.load(args.study, args.proof_effort, **changes)
    with status_line() as show:

        def report(progress: Any) -> None:
            done, total, seconds, left = progress
            text = f"{done:,} of {total:,} runs and proofs, {_duration(seconds)} so far"
            show(text if left is None else f"{text}, about {_duration(left)} left")

        try:
            experiments.run(
                study,
                args.out,
                data=args.data,
                jobs=args.jobs,
                scheduler=args.scheduler,
                redo=args.redo,
                progress=report,
            )
        except KeyboardInterrupt:
            again = "the command without --redo" if args.redo else "the same command"
            print(f"\nFinished work is kept. Run {again} to resume.", file=sys.stderr)
            raise
    print(experiments.summarize(args.out), end="")
    print(f"Wrote results.csv. For more: blockfit experiment summarize {args.out}", file=sys.stderr)


def summarize(args: argparse.Namespace) -> None:
    from blockfit import experiments

    summary = experiments.summarize(args.folder)
    summary.save(args.folder, args.figures)
    print(summary.to_latex() if args.latex else summary.to_markdown(), end="")
    print(f"Wrote summary.md, .tex, .docx and any figures in {args.folder}.", file=sys.stderr)


def list_bundled(args: argparse.Namespace) -> None:
    import tomllib

    from blockfit.experiments.design import benchmark, study

    if args.study:
        print(study.find_study(args.study).read_text(encoding="utf-8"), end="")
        return
    print("Studies")
    for name, path in study.bundled_studies().items():
        print(f"  {name:<16}{tomllib.loads(path.read_text(encoding='utf-8'))['title']}")
    print("Benchmark sets")
    for name, path in benchmark.bundled_sets().items():
        instances = benchmark.stored(path, path.parent)
        kind = "open problems" if instances[0].optimum is None else "proved instances"
        print(f"  {name:<16}{len(instances):,} {kind}")


def export(args: argparse.Namespace) -> None:
    from blockfit.experiments import benchmark_set, packing

    instances = benchmark_set(args.set, args.data)
    with status_line() as show:
        count = packing.export(
            instances,
            args.out,
            args.certificates,
            lambda n: show(f"{n:,} of {len(instances):,}"),
            args.jobs,
        )
    print(f"Wrote {count:,} instances and index.csv in {args.out}.", file=sys.stderr)


def pack(args: argparse.Namespace) -> None:
    from blockfit.experiments import packing

    count = packing.pack(args.folder, args.out, args.open)
    print(
        f"Wrote {count:,} {'open problems' if args.open else 'proved instances'} to {args.out}.",
        file=sys.stderr,
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
