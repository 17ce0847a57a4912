from __future__ import annotations

import argparse

from blockfit.cli.commands.view import shared
from blockfit.cli.commands.view.shared import View, given, heading, members, shown
from blockfit.cli.commands.view.similarity import add_similarity_options, similarity_from
from blockfit.cli.data_options import read_data
from blockfit.cli.model_options import assignments
from blockfit.errors import InputError

CODES = ("names", "iso3", "iso2", "cow", "cow-number", "iso-number")
_NEED_VOTES = (
    "vote_threshold",
    "keep_unanimous",
    "skip_abstentions",
    "min_votes",
    "rename",
    "trade_codes",
    "vote_codes",
)


def register(methods: argparse._SubParsersAction) -> None:
    summary = "the network of trade shares, its communities, and their overlap with voting"
    with shared.method(
        methods,
        "trade",
        summary,
        _trade,
        "the Jaccard table, or without VOTES the communities",
        data="flows from exporters to importers; the reading options apply to this file",
        usage="TRADE [VOTES]",
    ) as parser:
        add = parser.add_argument
        add("votes", metavar="VOTES", nargs="?", help="votes, or their similarities")
        add("--threshold", type=float, metavar="S", help="prune shares below S (default 0.01)")
        add("--network", metavar="FILE", help="write the pruned network of shares")
        shared.add_community_options(parser)
        add_similarity_options(parser, "--vote-threshold")
        add("--rename", action="append", metavar="OLD=NEW", help="read a label as another")
        for side in ("trade", "vote"):
            add(f"--{side}-codes", choices=CODES, type=str.lower, metavar="SYSTEM",
                help=f"{', '.join(CODES)} (default: by content)")  # fmt: skip


def _trade(args: argparse.Namespace) -> View:
    from blockfit.analysis import prune, trade_communities, trade_shares
    from blockfit.data import as_network

    for name in _NEED_VOTES:
        if not args.votes and getattr(args, name) not in (None, False):
            raise InputError(f"--{name.replace('_', '-')} needs VOTES, a second file.")
    flows = read_data(args.data, args)
    shares = trade_shares(flows)
    if args.votes:
        view = _overlap(flows, args)
    else:
        found = trade_communities(flows, **given(args, "threshold", "resolution", "seed"))
        # Where some countries only import or only export, the flows are not one-mode.
        view = shared.clustering_view(found, flows if flows.same_units else as_network(shares))
    if args.network:
        view.files[args.network] = as_network(prune(shares, view.record["threshold"]))
    return view


def _overlap(flows: object, args: argparse.Namespace) -> View:
    from blockfit.analysis import complete_partition, trade_overlap
    from blockfit.analysis.results import listed
    from blockfit.analysis.views.similarity import CODING

    votes = read_data(args.votes, argparse.Namespace(), coding=CODING)
    names = ("threshold", "vote_threshold", "trade_codes", "vote_codes", "resolution", "seed")
    renames = assignments(args.rename, "--rename")
    found = trade_overlap(
        flows, similarity_from(votes, args), renames=renames, **given(args, *names)
    )
    match = found.countries
    systems = " and ".join(f"{side} as {system}" for side, system in match.codes.items())
    text = [f"{len(match.matched)} countries are in both, reading {systems}."]
    for side, each in (("Voting", found.votes), ("Trade", found.trade)):
        text += ["", f"{side}. {heading(each)}", *members(each.clusters, each.residual)]
    text += ["", f"Jaccard index of each voting community (row); ARI {found.ari:.3f}"]
    text.append(shown(found.jaccard))
    if len(match.unmatched):
        text += ["", "Not matched; --rename OLD=NEW pairs two labels"]
        for (side, reason), labels in match.unmatched.groupby(["data", "reason"])["label"]:
            text.append(shared.wrapped(f"{side}, {reason}: {listed(labels, shared.MEMBERS_SHOWN)}"))
    # Voters with no trade data become one more cluster, so that the votes can be scored.
    padded = found.trade.clusters.reindex(votes.row_labels, fill_value=found.trade.k + 1)
    return View(
        text=text,
        record={
            "threshold": found.trade.details["threshold"],
            "jaccard": found.jaccard,
            "ari": found.ari,
            "votes": shared.clustering_record(found.votes),
            "trade": shared.clustering_record(found.trade),
            "codes": match.codes,
            "matched": match.matched,
            "unmatched": match.unmatched.to_dict("records"),
        },
        table=found.jaccard.add_prefix("trade community "),
        figure=lambda plots: plots.plot_jaccard(found),
        partition=lambda jobs: complete_partition(votes, padded, jobs=jobs),
    )
