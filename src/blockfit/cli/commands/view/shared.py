"""The options and the output that every method of `view` has."""

from __future__ import annotations

import argparse
import json
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from blockfit.cli.data_options import add_data_options
from blockfit.cli.output import check_outputs
from blockfit.cli.run_options import add_jobs

if TYPE_CHECKING:
    import pandas as pd

    from blockfit.analysis import Clustering
    from blockfit.core.fit import Fit
    from blockfit.core.network import Network

MEMBERS_SHOWN, CLUSTERS_SHOWN, WIDEST_SHOWN = 200, 40, 12
# Arguments that name files to read, which no output may replace.
_INPUTS = ("data", "fit", "clusters", "coordinates", "votes", "image", "graphs", "over", "also")


@dataclass
class View:
    """What a method found, in each form that the user may ask for.

    table: for --out; a Network is written as data. figure: draws with `blockfit.plots`.
    partition: scores the clusters, for --partition; it takes `jobs`.
    """

    text: list[str]
    record: dict[str, Any]
    table: pd.DataFrame | Network
    figure: Callable[[Any], Any]
    partition: Callable[..., Fit] | None = None
    files: dict[str, Network] = field(default_factory=dict)


@contextmanager
def method(
    methods: argparse._SubParsersAction,
    name: str,
    summary: str,
    compute: Callable[[argparse.Namespace], View],
    out: str,
    *,
    partition: bool = True,
    data: str | None = "a file, or example:NAME",
    usage: str = "DATA",
) -> Iterator[argparse.ArgumentParser]:
    """Yields the parser for the method's own options, and adds the shared ones after them."""
    parser = methods.add_parser(
        name, help=summary, description=summary, usage=f"%(prog)s {usage} [options]"
    )
    if data:
        parser.add_argument("data", metavar=usage.split()[0], help=data)
    yield parser
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as one JSON object")
    add("--out", metavar="FILE", help=f"write {out}: .csv, .xlsx, ...")
    add("--plot", metavar="FILE", help="draw the figure: .png, .svg or .pdf")
    if partition:
        add("--partition", metavar="FILE",
            help="write the clusters for score, compare and fit --start: "
            ".csv, .clu, .json, ...")  # fmt: skip
        add_jobs(parser.add_argument)
    add_data_options(parser)
    parser.set_defaults(title=summary, run=lambda args: _run(name, compute, args))


def add_mode(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mode", choices=["rows", "columns"], default="rows", type=str.lower,
        help="of two-mode data, which to analyse (default rows)")  # fmt: skip


def add_community_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--resolution", type=float, metavar="R", help="higher gives more communities (default 1)")
    add("--seed", type=int, metavar="N", help="default 1")


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set; the library holds the defaults of the rest."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def clustering_view(found: Clustering, network: Network, mode: str = "rows") -> View:
    from blockfit.analysis import complete_partition

    return View(
        text=[heading(found), "", *members(found.clusters, found.residual)],
        record=clustering_record(found) | {"mode": mode},
        table=found.clusters.rename_axis("label").to_frame(),
        figure=lambda plots: plots.plot_signed_network(found),
        partition=lambda jobs: complete_partition(network, found, mode, jobs=jobs),
    )


def clustering_record(found: Clustering) -> dict[str, Any]:
    return {"k": found.k, "clusters": found.clusters, "residual": found.residual, **found.details}


def heading(found: Clustering) -> str:
    facts = [
        f"{'ties' if name == 'n_ties' else name.replace('_', ' ')} {value:.6g}"
        for name, value in found.details.items()
        if type(value) in (int, float)
    ]
    return f"{found.method}: {', '.join(facts)}"


def members(clusters: pd.Series, residual: int | None = None) -> list[str]:
    from blockfit.analysis.results import listed

    lines, groups = [], clusters.groupby(clusters)
    for number, units in list(groups)[:CLUSTERS_SHOWN]:
        name = f"{number} ({len(units)}{', residual' * (number == residual)})"
        lines.append(wrapped(f"{name}: {listed(units.index, MEMBERS_SHOWN)}"))
    hidden = len(groups) - CLUSTERS_SHOWN
    return lines + [f"  and {hidden} more clusters; --out lists all"] * (hidden > 0)


def wrapped(text: str) -> str:
    indents: Any = {"initial_indent": "  ", "subsequent_indent": "      "}
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False, **indents)


def shown(table: pd.DataFrame | pd.Series, rows: int = MEMBERS_SHOWN, form: str = "{:.3f}") -> str:
    """As text, without the middle of a long table."""
    frame = table.to_frame() if table.ndim == 1 else table
    frame = frame.rename_axis([None] * frame.index.nlevels)
    return frame.to_string(float_format=form.format, na_rep="", max_rows=rows, min_rows=rows)


def matrix_text(table: pd.DataFrame, form: str = "{:.6g}") -> str:
    if table.shape[1] <= WIDEST_SHOWN:
        return shown(table, form=form)
    corner = shown(table.iloc[:8, :5], form=form)
    return f"{corner}\n(a corner of the {len(table)} x {table.shape[1]} table; --out writes all)"


def _run(name: str, compute: Callable[[argparse.Namespace], View], args: Any) -> None:
    from blockfit import data
    from blockfit.core.network import Network
    from blockfit.core.result import FORMAT_VERSION
    from blockfit.data.table_writers import captioned, is_for_paper

    partition = getattr(args, "partition", None)
    _check_files(args, partition)
    view = compute(args)
    try:
        if isinstance(view.table, Network) and args.out:
            data.write(view.table, args.out)
        elif args.out:
            table = captioned(view.table, args.title) if is_for_paper(args.out) else view.table
            data.write_table(table, args.out)
        for path, network in view.files.items():
            data.write(network, path)
        if partition and view.partition:
            _write_partition(view.partition(jobs=args.jobs), partition)
        if args.plot:
            from blockfit import plots

            plots.save_figure(view.figure(plots), args.plot)
    finally:
        if args.json:
            record = {"format_version": FORMAT_VERSION, "method": name} | view.record
            print(json.dumps(record, default=_plain, allow_nan=False))
        else:
            print("\n".join(view.text))


def _check_files(args: Any, partition: str | None) -> None:
    from blockfit.data.results import PARTITION_SUFFIXES
    from blockfit.data.table_writers import RESULT_SUFFIXES, require_suffix
    from blockfit.data.writers import NETWORK_SUFFIXES

    inputs: list[Any] = []
    for value in (getattr(args, each, None) for each in _INPUTS):
        inputs += value if isinstance(value, list) else [value]
    network = getattr(args, "network", None)
    check_outputs(inputs, args.out, args.plot, partition, network)
    for path, suffixes in (
        (args.out, NETWORK_SUFFIXES if getattr(args, "writes_data", False) else RESULT_SUFFIXES),
        (network, NETWORK_SUFFIXES),
        (partition, (*PARTITION_SUFFIXES, ".json")),
    ):
        if path:
            require_suffix(path, suffixes)
    if args.plot:
        from blockfit.plots.style import figure_format

        figure_format(args.plot)


def _write_partition(scored: Fit, path: str) -> None:
    from blockfit.core.blockmodel import k_text
    from blockfit.data import write_partition

    if path.lower().endswith(".json"):
        scored.save(path)
    else:
        write_partition(scored, path)
    other = "" if scored.one_mode else " The other mode's clusters are fitted to these."
    print(
        f"Wrote {path}: k = {k_text(scored.k)}, criterion {scored.criterion:.10g}.{other}",
        file=sys.stderr,
    )


def _plain(value: Any) -> Any:
    """Series by label, DataFrames by row and then column, and null for NaN."""
    import pandas as pd

    if not isinstance(value, pd.Series | pd.DataFrame):
        return value.tolist()
    cells = value.astype(object).where(value.notna(), None).to_numpy().tolist()
    if isinstance(value, pd.DataFrame):
        cells = [dict(zip(map(str, value.columns), row, strict=True)) for row in cells]
    return dict(zip(map(str, value.index), cells, strict=True))
