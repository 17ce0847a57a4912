import argparse
import sys
from pathlib import Path

from blockfit.cli.commands import add_command
from blockfit.cli.commands.track import is_tracking, saved_tracking
from blockfit.cli.output import check_outputs, deliver_report
from blockfit.cli.resampling_options import add_routine_resampling, resampling_options
from blockfit.cli.saved_fits import add_saved_fit, saved_fit
from blockfit.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "write a saved fit or tracking as one self-contained HTML page"
    parser = add_command(commands, "report FIT [DATA]", summary, run)
    add_saved_fit(parser, "a fit or tracking saved by --out")
    add = parser.add_argument
    add("--out", "--report", metavar="FILE.html", help="default: the fit's name, ending in .html")
    add("--title", help="the heading of the page")
    add("--save-names", action="store_true", help="also keep the clusters' names in the fit's file")
    add("--shuffles", type=int, metavar="N", help="for the permutation test; 0 leaves it out")
    add_routine_resampling(parser)


def run(args: argparse.Namespace) -> None:
    out = args.out or str(Path(args.fit).with_suffix(".html"))
    check_outputs([args.groups, args.row_groups], out)
    if not args.out and Path(out).exists() and not _is_report(Path(out).read_bytes()):
        raise InputError(f"{out} exists and is not a report. Name the page with --out.")
    if is_tracking(args.fit):
        _report_tracking(args, out)
        return
    fit = saved_fit(args, out)
    options = resampling_options(args, fit.network)
    if args.save_names:
        fit.save(args.fit)
    deliver_report(fit, out, title=args.title, shuffles=args.shuffles, **options)


def _report_tracking(args: argparse.Namespace, out: str) -> None:
    from blockfit import plots

    if args.groups is not None:
        raise InputError(
            "A tracking is resampled when it is made. Give --groups to blockfit track."
        )
    names = ("shuffles", "resamples", "row_groups", "seed")
    for_fits = {f"--{name.replace('_', '-')}": getattr(args, name) is not None for name in names}
    tracking = saved_tracking(args, out, for_fits)
    if args.save_names:
        tracking.save(args.fit)
    plots.write_tracking_report(tracking, out, title=args.title)
    print(f"Wrote {out}.", file=sys.stderr)


def _is_report(page: bytes) -> bool:
    return b'<meta name="generator" content="blockfit">' in page
