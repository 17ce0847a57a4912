from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from blockfit.cli.commands import add_command
from blockfit.cli.model_options import whole_numbers
from blockfit.cli.output import (
    add_fit_outputs,
    check_outputs,
    deliver,
    fit_progress,
    table_files,
)
from blockfit.cli.run_options import add_run_options, run_options
from blockfit.cli.saved_fits import add_saved_fit, cluster_keys, saved_fit

if TYPE_CHECKING:
    from blockfit.core.fit import Fit

MOST_DISSENTERS = 3


def register(commands: argparse._SubParsersAction) -> None:
    summary = "refit chosen clusters of a saved fit, to see who breaks ranks"
    parser = add_command(
        commands,
        "refine FIT [DATA] --rows CLUSTER,... --columns CLUSTER,... -k K[,L]",
        summary,
        run,
    )
    add_saved_fit(parser)
    add = parser.add_argument_group("the part and its model").add_argument
    for mode in ("rows", "columns"):
        add(f"--{mode}", action="append", metavar="CLUSTER,...",
            help="by number, by name, or by the label of a member (default: all)")  # fmt: skip
    add("-k", type=whole_numbers, metavar="K[,L]", help="clusters within the part")
    add("--alpha", type=float, help="default: the fit's")
    add("--image", default="free", help="as for fit (default free)")
    add("--blocks", metavar="TYPES", help="types for free blocks (default: the fit's)")
    add_run_options(parser)
    add_fit_outputs(parser, "the refined array")


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis import refine
    from blockfit.core import screen
    from blockfit.core.result import Page, paragraph

    outputs = args.out, args.report, args.plot, *table_files(args)
    check_outputs([args.image], *outputs)
    fit = saved_fit(args, *outputs)
    rows, columns = (
        cluster_keys(given, fit, mode) for mode, given in enumerate((args.rows, args.columns))
    )
    model = {"alpha": args.alpha, "image": args.image, "blocks": args.blocks}
    with fit_progress() as progress:
        part = refine(fit, args.k, rows, columns, **model, **run_options(args), progress=progress)
    dissent = "\n".join(_dissent(part, args.details))
    room = screen.MOST_LINES - len(paragraph(dissent).splitlines()) - 1
    parts = part.details().parts() if args.details else screen.parts(part, room)
    deliver(part, args, "plot_array", Page([*parts, dissent]))


def _dissent(fit: Fit, in_full: bool) -> Iterator[str]:
    from blockfit.analysis import dissent
    from blockfit.analysis.results import listed
    from blockfit.core.screen import type_words
    from blockfit.core.wording import listed_within

    table, nouns, words = dissent(fit), fit.nouns, type_words(fit)
    if not len(table):
        yield f"No {nouns.cluster(0).one} differs from the others."
        return
    yield "Who breaks ranks"
    clusters = list(table.groupby("row_cluster", sort=False))
    for name, blocks in clusters if in_full else clusters[:MOST_DISSENTERS]:
        members = blocks["members"].iloc[0]
        if not in_full:
            where = listed_within(blocks["column_cluster"], 20)
            group = nouns.cluster(1).one if len(blocks) == 1 else nouns.cluster(1).many
            count = nouns.column.counted(sum(map(len, blocks["items"])))
            yield f"  {listed_within(members, 50)}: on {count} ({group} {where})"
            continue
        yield f"  {nouns.cluster(0).one.capitalize()} {name}: {listed(members)}"
        for block in blocks.to_dict("records"):
            own, usual = (words.get(block[key], block[key]) for key in ("type", "majority"))
            where = nouns.column.counted(len(block["items"]))
            where += f" ({nouns.cluster(1).one} {block['column_cluster']})"
            text = f"{own} where most are {usual}, on {where}: {listed(block['items'], 8)}"
            yield f"      {text}"
    if not in_full and (more := len(clusters) - MOST_DISSENTERS) > 0:
        yield f"  and {nouns.cluster(0).counted(more)} more"
