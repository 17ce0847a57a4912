"""The options that say how to resample, shared by the commands that give stability."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blockfit.cli.run_options import add_jobs
from blockfit.errors import InputError

if TYPE_CHECKING:
    from blockfit.core.network import Network


def add_resampling_options(parser: argparse.ArgumentParser, default: str) -> Any:
    """Returns the group's `add_argument`."""
    add = parser.add_argument_group("stability").add_argument
    add("--resamples", type=int, metavar="N", help=f"default {default}")
    add("--groups", metavar="ATTRIBUTE|FILE",
        help="columns to draw together: such as title, or a table of label and group")  # fmt: skip
    add("--row-groups", metavar="ATTRIBUTE|FILE", help="the same for the rows")
    return add


def add_routine_resampling(parser: argparse.ArgumentParser) -> None:
    """For a command that has another job, and measures a saved fit's stability on the side."""
    add = add_resampling_options(parser, "200, fewer for large data; 0 leaves stability out")
    add("--seed", type=int, metavar="N", help="default: the fit's")
    add_jobs(add)


def resampling_options(args: argparse.Namespace, network: Network | None) -> dict[str, Any]:
    """Those arguments of `analysis.confidence` that the user gave."""
    assert network is not None
    given = {name: getattr(args, name) for name in ("resamples", "seed", "jobs")}
    given["groups"] = _groups(args.groups, network, 1)
    given["row_groups"] = _groups(args.row_groups, network, 0)
    return {name: value for name, value in given.items() if value is not None}


def _groups(text: str | None, network: Network, mode: int) -> Any:
    from blockfit.data.attributes import attributes_of, by_label

    noun, labels = ("column", network.column_labels) if mode else ("row", network.row_labels)
    if text is None or text in attributes_of(network, labels, mode) or not Path(text).exists():
        return text
    table = by_label(text, labels, noun)
    if table.shape[1] != 1:
        raise InputError(f"{text} needs a header and two columns: the labels and their groups.")
    return table.iloc[:, 0]
