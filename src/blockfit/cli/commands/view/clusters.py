"""The methods that cluster one-mode data, or a projection of two-mode data."""

from __future__ import annotations

import argparse

from blockfit.cli.commands.view.shared import (
    View,
    add_community_options,
    add_mode,
    clustering_view,
    given,
    method,
    shown,
)
from blockfit.cli.data_options import read_data
from blockfit.errors import InputError

# Each algorithm's function in the library, and the options that it takes.
ALGORITHMS = {
    "signed": ("signed_communities", ("resolution", "negative_resolution", "seed")),
    "louvain": ("louvain", ("threshold", "resolution", "seed")),
    "girvan-newman": ("girvan_newman", ("threshold", "k")),
}


def register(methods: argparse._SubParsersAction) -> None:
    summary = "eigenvector centrality with negative ties, and its two camps"
    with method(methods, "centrality", summary, _centrality, "scores and camps") as parser:
        add_mode(parser)

    summary = "line islands: groups whose ties rise above their surroundings"
    with method(methods, "islands", summary, _islands, "each unit's island") as parser:
        add_mode(parser)
        add = parser.add_argument
        add("--min-size", type=int, metavar="N", help="default 2")
        add("--max-size", type=int, metavar="N", help="default: half the units")

    summary = "signed, Louvain or Girvan-Newman communities"
    with method(methods, "communities", summary, _communities, "each unit's community") as parser:
        add = parser.add_argument
        add("--algorithm", choices=ALGORITHMS, default="signed", type=str.lower,
            help="default signed")  # fmt: skip
        add_mode(parser)
        add("--threshold", type=float, metavar="W", help="louvain, girvan-newman: the weakest tie")
        add("-k", type=int, help="girvan-newman: communities (default: by modularity)")
        add("--negative-resolution", type=float, metavar="R", help="signed: for negative ties")
        add_community_options(parser)


def _centrality(args: argparse.Namespace) -> View:
    from blockfit.analysis import eigenvector_centrality

    network = read_data(args.data, args)
    found = eigenvector_centrality(network, args.mode)
    view = clustering_view(found, network, args.mode)
    view.text += ["", shown(found.scores.sort_values(ascending=False, kind="stable"), 20)]
    view.record["centrality"] = found.scores
    view.table = found.scores.rename_axis("label").to_frame().assign(cluster=found.clusters)
    view.figure = lambda plots: plots.plot_centrality(found)
    return view


def _islands(args: argparse.Namespace) -> View:
    from blockfit.analysis import line_islands

    network = read_data(args.data, args)
    found = line_islands(network, **given(args, "min_size", "max_size", "mode"))
    return clustering_view(found, network, args.mode)


def _communities(args: argparse.Namespace) -> View:
    from blockfit import analysis

    function, taken = ALGORITHMS[args.algorithm]
    options = given(args, "threshold", "k", "resolution", "negative_resolution", "seed")
    for name in options:
        if name not in taken:
            flag = "-k" if name == "k" else "--" + name.replace("_", "-")
            raise InputError(f"{flag} does not apply to --algorithm {args.algorithm}.")
    network = read_data(args.data, args)
    options |= given(args, "jobs") if args.algorithm == "signed" else {}
    found = getattr(analysis, function)(network, mode=args.mode, **options)
    view = clustering_view(found, network, args.mode)
    view.record["algorithm"] = args.algorithm
    return view
