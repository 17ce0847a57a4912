"""The arguments of every command that takes a saved fit."""

from __future__ import annotations

import argparse
import csv
from typing import TYPE_CHECKING, Any

from blockfit.cli.model_options import assignments
from blockfit.cli.output import check_outputs

if TYPE_CHECKING:
    from blockfit.core.fit import Fit


def add_saved_fit(parser: argparse.ArgumentParser, about: str = "a fit saved by --out") -> None:
    add = parser.add_argument
    add("fit", metavar="FIT", help=about)
    add("data", metavar="DATA", nargs="?", help="the data, if they have moved since")
    add = parser.add_argument_group(
        "naming clusters", "CLUSTER is its number, or the label of one of its members."
    ).add_argument
    add("--name", action="append", metavar="CLUSTER=NAME", help="name a cluster of rows or units")
    add("--column-name", action="append", metavar="CLUSTER=NAME", help="name a cluster of columns")


def saved_fit(args: argparse.Namespace, *outputs: str | None) -> Fit:
    """With its data and names. No output may replace it or its data."""
    from blockfit.analysis.fits import clusters_meant, with_data
    from blockfit.core.files import source_files
    from blockfit.core.fit import Fit

    fit = Fit.load(args.fit)
    check_outputs([args.fit, args.data, *source_files(fit.provenance)], *outputs)
    given = assignments(args.name, "--name"), assignments(args.column_name, "--column-name")
    rows, columns = (
        {clusters_meant(fit, mode, cluster)[0] + 1: name for cluster, name in names.items()}
        for mode, names in enumerate(given)
    )
    rows = columns | rows if fit.one_mode else rows
    return with_data(fit.named(rows or None, columns or None), args.data)


def cluster_keys(given: list[str] | None, partition: Any, mode: int) -> list[str] | None:
    """Commas part the clusters, unless the whole text is a label or a name."""
    from blockfit.analysis.fits import clusters_of

    if given is None:
        return None
    labels, _, names = clusters_of(partition, mode)
    known = {*map(str, labels), *names}
    lists = (
        [text] if text in known else next(csv.reader([text], skipinitialspace=True))
        for text in given
    )
    return [key for keys in lists for key in keys]
