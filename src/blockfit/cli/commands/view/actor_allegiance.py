from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from blockfit.cli.commands.view.shared import View, add_mode, given, members, method, shown
from blockfit.cli.data_options import read_data
from blockfit.cli.partitions import partition_from
from blockfit.errors import InputError

if TYPE_CHECKING:
    from blockfit.core.network import Network


def register(methods: argparse._SubParsersAction) -> None:
    summary = "each actor's allegiance to its cluster, its change with k, and an estimate of k"
    out = "each actor's cluster, allegiance and change at each k"
    with method(methods, "allegiance", summary, _allegiance, out) as parser:
        add = parser.add_argument
        add("--alpha", type=_alpha, default=0.5, metavar="A",
            help="weight of ties within a cluster (default 0.5), "
            "or density for a sparse network")  # fmt: skip
        add("--max-k", type=int, metavar="K", help="default 12")
        source = parser.add_mutually_exclusive_group().add_argument
        source("--over", nargs="+", default=["hierarchy"], metavar="SOURCE",
            help="hierarchy (default), fits, or saved fits or partitions "
            "with different k")  # fmt: skip
        source("--clusters", metavar="FILE", help="allegiance in this one saved fit or partition")
        add("--threshold", type=float, metavar="W", help="the weakest tie (default: any positive)")
        add_mode(parser)
        add("--seed", type=int, metavar="N", help="for --over fits (default 1)")


def _alpha(text: str) -> float | str:
    try:
        return "density" if text.lower() == "density" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number nor density") from None


def _allegiance(args: argparse.Namespace) -> View:
    import pandas as pd

    from blockfit.analysis import allegiance_curve, complete_partition

    network = read_data(args.data, args)
    if args.clusters:
        return _in_one_partition(network, args)
    over: Any = args.over[0].lower()
    if len(args.over) > 1 or over not in ("hierarchy", "fits"):
        if args.max_k is not None:
            raise InputError("--max-k does not apply to partitions that you give.")
        over = [partition_from(path, network, args.mode) for path in args.over]
    options = given(args, "max_k", "alpha", "threshold", "mode", "seed", "jobs")
    curve = allegiance_curve(network, over=over, **options)
    totals = pd.concat([curve.allegiance.sum().rename("total"), curve.summed_change], axis=1)
    parts = {"cluster": curve.partitions, "allegiance": curve.allegiance, "change": curve.change}
    table = pd.DataFrame({name: part.stack() for name, part in parts.items()})
    text = [f"Allegiance at alpha {curve.alpha:.4g}: estimated k = {curve.k}", ""]
    text += [totals.reset_index().to_string(index=False), "", *members(curve.clusters)]
    names = ("k", "alpha", "clusters", "summed_change", "partitions", "allegiance", "change")
    return View(
        text=text,
        record={name: getattr(curve, name) for name in names} | {"mode": args.mode},
        table=table.rename_axis(["label", "k"]),
        figure=lambda plots: plots.plot_allegiance(curve),
        partition=lambda jobs: complete_partition(network, curve.clusters, args.mode, jobs=jobs),
    )


def _in_one_partition(network: Network, args: argparse.Namespace) -> View:
    from blockfit.analysis import allegiance, complete_partition
    from blockfit.analysis.comparison.agreement import by_label

    clusters = partition_from(args.clusters, network, args.mode)
    scores = allegiance(network, clusters, **given(args, "alpha", "threshold", "mode"))
    table = by_label(scores).rename_axis("label").to_frame().assign(cluster=by_label(clusters))
    return View(
        text=[f"Total allegiance {scores.sum():.10g}", "", shown(table, form="{:.6g}")],
        record={"alpha": args.alpha, "allegiance": scores, "clusters": table["cluster"]},
        table=table,
        figure=lambda plots: plots.plot_actor_allegiance(scores, clusters),
        partition=lambda jobs: complete_partition(network, clusters, args.mode, jobs=jobs),
    )
