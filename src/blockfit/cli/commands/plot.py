import argparse
from collections.abc import Mapping
from typing import Any

from blockfit.cli.commands import add_command
from blockfit.cli.commands.track import is_tracking, saved_tracking
from blockfit.cli.output import check_outputs, figure_path
from blockfit.cli.saved_fits import add_saved_fit, saved_fit
from blockfit.errors import InputError

_KINDS = ("array", "image", "graph", "dendrograms")


def register(commands: argparse._SubParsersAction) -> None:
    summary = "draw a saved fit, tracking, sweep or alpha path"
    parser = add_command(commands, "plot FIT [DATA] --out FILE.png", summary, run)
    add_saved_fit(parser, "a fit, tracking, sweep or alpha path saved by --out")
    add = parser.add_argument
    add("--out", "-o", required=True, metavar="FILE", type=figure_path, help=".png, .svg or .pdf")
    add("--kind", choices=_KINDS, default="array", help="of a fit (default array)")
    add("--labels", choices=["both", "rows", "columns", "none"], default="both",
        help="array: which units to name (default both)")  # fmt: skip
    add("--size", nargs=2, type=float, metavar=("WIDTH", "HEIGHT"),
        help="array or tracking: the page in cm (default up to 16.5 21.8)")  # fmt: skip
    add("--units", action=argparse.BooleanOptionalAction,
        help="graph: draw every unit, or only the clusters (default: by size)")  # fmt: skip
    add("--title", help='in place of the usual one; "" for none')
    add("--dpi", type=int, default=300, metavar="N", help="for PNG (default 300)")


def run(args: argparse.Namespace) -> None:
    from blockfit import plots
    from blockfit.core.result import read_result
    from blockfit.plots.keys import title_above

    if not 20 <= args.dpi <= 1200:
        raise InputError(f"--dpi must lie between 20 and 1200, not {args.dpi}.")
    if args.size and args.kind != "array":
        raise InputError("--size is for the array. The other figures fit a journal's page.")
    check_outputs([args.fit], args.out)
    if is_tracking(args.fit):
        for_fits = {"--kind": args.kind != "array", "--labels": args.labels != "both"}
        tracking = saved_tracking(args, args.out, for_fits | {"--units": args.units is not None})
        figure = plots.plot_tracking(tracking, args.title, args.size)
    elif (figure := read_result(args.fit, _of_series)) is None:
        options = {
            "array": {"labels": args.labels, "size": args.size},
            "graph": {"units": args.units},
        }
        draw = getattr(plots, f"plot_{args.kind}")
        figure = draw(saved_fit(args, args.out), title=args.title, **options.get(args.kind, {}))
    elif args.size:
        raise InputError("--size is for the array of a fit, or for a tracking.")
    elif args.title:
        title_above(figure, args.title)
    plots.save_figure(figure, args.out, args.dpi)


def _of_series(saved: Mapping[str, Any]) -> Any:
    """The figure of a sweep or an alpha path; None for anything else, which is read as a fit."""
    from blockfit import analysis, plots

    if "fits" in saved:
        return plots.plot_sweep(analysis.Sweep.from_dict(saved))
    if "stretches" in saved:
        return plots.plot_alpha_path(analysis.AlphaPath.from_dict(saved))
    return None
