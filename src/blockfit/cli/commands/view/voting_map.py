from __future__ import annotations

import argparse

from blockfit.cli.commands.view.shared import View, members, method, shown
from blockfit.cli.data_options import read_data
from blockfit.cli.partitions import clusters_to_mark
from blockfit.errors import InputError


def register(methods: argparse._SubParsersAction) -> None:
    summary = "multiple correspondence analysis, and the voting map"
    with method(methods, "map", summary, _map, "the coordinates of both modes") as parser:
        add = parser.add_argument
        add("--dimensions", type=int, metavar="N", help="default 2")
        colours = parser.add_mutually_exclusive_group().add_argument
        colours("--clusters", metavar="FILE", help="colour by this saved fit or partition")
        colours("-k", type=int, help="group the rows' points into K clusters, by Ward's method")
        add("--show-columns", action="store_true", help="mark the columns on the map too")
        add("--coordinates", metavar="FILE", help="map these instead, such as W-NOMINATE's")
        add("--axes", metavar="COL,COL", help="the columns of --coordinates to take")


def _map(args: argparse.Namespace) -> View:
    import pandas as pd

    from blockfit.analysis import complete_partition, multiple_correspondence
    from blockfit.analysis.views.coordinates import read_coordinates

    if args.partition and args.k is None:
        raise InputError("--partition needs -k, the number of clusters to make of the points.")
    if args.axes and not args.coordinates:
        raise InputError("--axes names columns of the file given with --coordinates.")
    if args.coordinates and (args.k, args.dimensions, args.show_columns) != (None, None, False):
        raise InputError("-k, --dimensions and --show-columns do not apply to --coordinates.")
    network = read_data(args.data, args)
    clusters = clusters_to_mark(args.clusters, network)
    if args.coordinates:
        points = read_coordinates(args.coordinates, network, args.axes and args.axes.split(","))
        return View(
            text=[shown(points)],
            record={"rows": points},
            table=points.rename_axis("label"),
            figure=lambda plots: plots.plot_voting_map(points, clusters),
        )
    found = multiple_correspondence(network, args.dimensions)
    record = {name: getattr(found, name) for name in ("eigenvalues", "shares", "rows", "columns")}
    record["categories"] = found.categories.reset_index().to_dict("records")
    text = ["Multiple correspondence analysis", ""]
    text += [shown(pd.concat([found.eigenvalues, found.shares], axis=1)), "", shown(found.rows)]
    if args.k is not None:
        record["clusters"] = clusters = found.clusters(args.k)
        text += ["", "Ward's clusters of the points", *members(clusters)]
    both = pd.concat({"row": found.rows, "column": found.columns}, names=["mode", "label"])
    return View(
        text=text,
        record=record,
        table=both.swaplevel(),
        figure=lambda plots: plots.plot_voting_map(found, clusters, columns=args.show_columns),
        partition=lambda jobs: complete_partition(network, clusters, jobs=jobs),
    )
