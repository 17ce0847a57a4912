from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from blockfit.cli.commands.view.shared import View, method
from blockfit.cli.data_options import read_data
from blockfit.cli.model_options import add_model_options, model_from
from blockfit.cli.run_options import add_jobs
from blockfit.errors import InputError

if TYPE_CHECKING:
    from blockfit.core.network import Network


def register(methods: argparse._SubParsersAction) -> None:
    summary = "every method beside the direct fit: criterion, ARI and time"
    usage = "DATA (-k K[,L] | --fit FIT.json)"
    with method(
        methods, "table", summary, _table, "the table", partition=False, usage=usage
    ) as parser:
        add = parser.add_argument
        add("--fit", metavar="FIT.json", help="a saved direct fit; otherwise one is searched for")
        add("--also", action="append", default=[], metavar="FILE", help="list this partition too")
        add("--seed", type=int, default=1, metavar="N", help="default 1")
        add_jobs(add)
        add_model_options(parser)


def _table(args: argparse.Namespace) -> View:
    from blockfit.analysis import method_table
    from blockfit.core.blockmodel import Blockmodel
    from blockfit.core.fit import Fit

    network = read_data(args.data, args)
    model = model_from(args, network)
    if args.fit and model != Blockmodel():
        raise InputError("A saved fit has its own model; give either --fit or the model's options.")
    others = {path: _partition(path, network) for path in args.also}
    direct = Fit.load(args.fit) if args.fit else model
    table = method_table(network, direct, others=others, seed=args.seed, jobs=args.jobs)
    ran = table[table["criterion"].notna()].drop(columns="note").rename_axis(None)
    text = ran.to_string(
        formatters={"criterion": "{:.10g}".format}, float_format="{:.3f}".format, na_rep=""
    )
    return View(
        text=[text],
        record={"seed": args.seed, "methods": table},
        table=table,
        figure=lambda plots: plots.plot_method_table(table),
    )


def _partition(path: str, network: Network) -> Any:
    from blockfit.core.fit import Fit
    from blockfit.data.partitions import read_modes, read_partition

    if path.lower().endswith(".json"):
        return Fit.load(path)
    return read_partition(path, network) if network.same_units else read_modes(path, network)
