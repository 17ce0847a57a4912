"""Showing progress, and handing a result to the user."""

from __future__ import annotations

import argparse
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blockfit.cli.interrupts import interrupts
from blockfit.errors import InputError

if TYPE_CHECKING:
    from blockfit.core.fit import Fit
    from blockfit.core.solver import Progress

FIT_TABLES = ("members", "image", "column-members")


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yields show(text), which keeps one line of standard error up to date."""
    from tqdm import tqdm

    # One thread of one process writes the line, so tqdm needs no watcher and no shared lock.
    tqdm.monitor_interval = 0
    tqdm.set_lock(threading.RLock())
    layout, pause = ("{desc}", 0.2) if sys.stderr.isatty() else ("{desc}\n", 10)  # a log keeps all
    with tqdm(bar_format=layout, delay=1, mininterval=pause, miniters=0, leave=False) as line:

        def show(text: str) -> None:
            line.set_description_str(text, refresh=False)
            line.update(0)

        yield show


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
            show(text)
            # Once there is an answer, stop only here, where the solver is ready to hand it back.
            interrupts.held |= math.isfinite(criterion)
            interrupts.raise_waiting()

        yield report


@contextmanager
def series_progress() -> Iterator[Callable[[str], None]]:
    """When the series ends there is a result, which no signal may discard."""
    with status_line() as show:
        yield show
        interrupts.held = True


def add_outputs(parser: argparse.ArgumentParser, figure: str | None, tables: Sequence[str]) -> Any:
    """`figure` says what --plot draws, if anything, and `tables` names the result's `tables()`.

    Returns the group's `add_argument`.
    """
    parser.set_defaults(plot=None, report=None, details=False)
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--out", metavar="FILE", help="save the result as JSON")
    add_tables(add, tables)
    if figure:
        add("--plot", metavar="FILE", type=figure_path, help=f"draw {figure} (.png, .svg or .pdf)")
    return add


def add_tables(add: Callable[..., Any], tables: Sequence[str]) -> None:
    names = f"; NAME is {', '.join(tables)} (default {tables[0]})" * (len(tables) > 1)
    add("--table", action="append", default=[], type=partial(_named_file, tables),
        metavar="[NAME=]FILE" if names else "FILE",
        help=f"write a table as .docx, .tex, .csv, .xlsx, ...{names}")  # fmt: skip


def add_fit_outputs(parser: argparse.ArgumentParser, figure: str | None = None) -> None:
    add = add_outputs(parser, figure, FIT_TABLES)
    add("--details", action="store_true", help="print every member, block and figure of the run")
    add("--report", metavar="FILE.html", help="write a self-contained report")


def _named_file(names: Sequence[str], text: str) -> tuple[str, str]:
    """Refuses a wrong name before the work begins."""
    from blockfit.data.table_writers import RESULT_SUFFIXES, require_suffix

    name, is_named, path = text.partition("=")
    if not is_named or not name.replace("-", "").isalpha():
        name, path = names[0], text
    try:
        if name.lower() not in names:
            raise InputError(f"There is no table {name!r}. The tables are {', '.join(names)}.")
        require_suffix(path, RESULT_SUFFIXES)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return name.lower(), path


def table_files(args: argparse.Namespace) -> list[str]:
    return [path for _, path in args.table]


def write_tables(tables: Any, path: str) -> None:
    from blockfit.data import write_table

    write_table(tables, path)
    print(f"Wrote {path}.", file=sys.stderr)


def write_units(result: Any, frame: Any, path: str) -> None:
    """For --units. A paper gets a table for each mode, in place of the one that has all."""
    from blockfit.data.table_writers import is_for_paper

    if is_for_paper(path):
        tables = result.tables()
        frame = [tables[name] for name in ("units", "column-units")[: len(result.fit.mode_nouns)]]
    write_tables(frame, path)


def figure_path(path: str) -> str:
    """Refuses a wrong name before the work begins."""
    if not path.lower().endswith((".png", ".svg", ".pdf")):
        raise argparse.ArgumentTypeError(f"{path!r} must end in .png, .svg or .pdf")
    return path


def check_outputs(inputs: Sequence[str | None], *outputs: str | None) -> None:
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
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {output}: the folder {path.parent} is read-only.")
        taken.add(path)


def deliver(result: Any, args: argparse.Namespace, figure: str = "", shown: Any = None) -> None:
    """Files are written even if printing fails (as under `| head`), and the other way round.

    `figure` names the function in `blockfit.plots` that draws the result.
    `shown` is printed in the result's place.
    """
    interrupts.held, unprinted = True, None
    try:
        if args.out:
            result.save(args.out)
    finally:
        try:
            shown = shown or (result.details() if args.details else result)
            print(result.to_json() if args.json else shown, flush=True)
        except OSError as error:
            unprinted = error
    deliver_tables(result, args)
    if args.report:
        deliver_report(result, args.report, jobs=args.jobs)
    if args.plot:
        from blockfit import plots

        plots.save_figure(getattr(plots, figure)(result), args.plot)
    if unprinted is not None:
        raise unprinted


def deliver_tables(result: Any, args: argparse.Namespace) -> None:
    tables = result.tables() if args.table else {}
    for name, path in args.table:
        write_tables(tables[name], path)


def deliver_report(fit: Fit, path: str, **options: Any) -> None:
    """After an interrupt the page is still written, without the checks that take long."""
    from blockfit.plots import write_report

    if interrupts.received:
        options |= {"shuffles": 0, "runs": 0, "samples": 10, "resamples": 0}
    interrupts.held = True
    with series_progress() as show:

        def report(text: str) -> None:
            show(f"report: {text}")
            interrupts.raise_waiting()

        write_report(fit, path, show=report, **options)
    print(f"Wrote {path}.", file=sys.stderr)
