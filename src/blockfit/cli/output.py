"""Showing progress, and handing a result to the user."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blockfit.core.errors import InputError

if TYPE_CHECKING:
    from blockfit.analysis.results import Result
    from blockfit.core.fit import Fit
    from blockfit.core.solver import Progress


@contextmanager
def status_line() -> Iterator[Callable[[str, float], None]]:
    """Yields show(text, seconds so far): one line in a terminal, a line now and then in a log."""
    terminal, due = sys.stderr.isatty(), 1.0

    def show(text: str, seconds: float) -> None:
        nonlocal due
        if seconds >= due:
            print(
                f"\r{text}\x1b[K" if terminal else text,
                end="" if terminal else "\n",
                file=sys.stderr,
            )
            sys.stderr.flush()
            due = seconds + (0.2 if terminal else min(seconds, 30))

    try:
        yield show
    finally:
        if terminal and due > 1:
            print("\r\x1b[K", end="", file=sys.stderr)


@contextmanager
def fit_progress() -> Iterator[Callable[[Progress], None]]:
    with status_line() as show:

        def report(progress: Progress) -> None:
            stage, criterion, bound, seconds = progress
            text = f"{seconds:.0f} s, {stage}"
            if math.isfinite(criterion):
                text += f": criterion {criterion:.10g}"
            if 0 < bound <= criterion < math.inf:
                text += f", bound {bound:.10g}, gap {1 - bound / criterion:.2%}"
            show(text, seconds)

        yield report


@contextmanager
def series_progress() -> Iterator[Callable[[str], None]]:
    from blockfit.core.clock import clock

    started = clock()
    with status_line() as show:
        yield lambda text: show(text, clock() - started)


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the fit as one JSON object")
    add("--out", metavar="FILE", help="save the fit as JSON")
    add("--report", metavar="FILE.html", help="write a self-contained report")


def add_result_options(parser: argparse.ArgumentParser, figure: str) -> Any:
    """Returns the group's `add_argument`."""
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--out", metavar="FILE", help="save the result as JSON")
    add("--plot", metavar="FILE", type=figure_path, help=f"draw {figure} (.png, .svg or .pdf)")
    return add


def figure_path(path: str) -> str:
    """Refuses a wrong name before the work begins."""
    if not path.lower().endswith((".png", ".svg", ".pdf")):
        raise argparse.ArgumentTypeError(f"{path!r} must end in .png, .svg or .pdf")
    return path


def check_outputs(inputs: list[str | None], *outputs: str | None) -> None:
    """Before long work: each output must have a folder, and must not replace an input."""
    taken = {Path(path).resolve() for path in inputs if path}
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken:
            raise InputError(f"Writing {output} would replace another file of this command.")
        if path.is_dir():
            raise InputError(f"Cannot write {output}: it is a folder.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {output}: there is no folder {path.parent}.")
        taken.add(path)


def deliver(fit: Fit, args: argparse.Namespace) -> None:
    with _saved_and_printed(fit, args):
        if args.report:
            from blockfit.plots import write_report

            with series_progress() as show:
                write_report(fit, args.report, show=lambda text: show(f"report: {text}"))
            print(f"Wrote {args.report}.", file=sys.stderr)


def deliver_result(result: Result, args: argparse.Namespace, figure: str) -> None:
    """`figure` names the function in `blockfit.plots` that draws the result."""
    with _saved_and_printed(result, args):
        if args.plot:
            from blockfit import plots

            plots.save_figure(getattr(plots, figure)(result), args.plot)


@contextmanager
def _saved_and_printed(result: Fit | Result, args: argparse.Namespace) -> Iterator[None]:
    """Files are written even if printing fails (as under `| head`), and the other way round."""
    unprinted = None
    try:
        if args.out:
            result.save(args.out)
    finally:
        try:
            print(result.to_json() if args.json else result, flush=True)
        except OSError as error:
            unprinted = error
    yield
    if unprinted is not None:
        raise unprinted
