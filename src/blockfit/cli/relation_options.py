"""Several relations on one command line: `DATA [options] --and DATA [options] ...`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

from blockfit.cli.data_options import add_data_options, read_data, read_options
from blockfit.cli.model_options import add_model_options, model_from
from blockfit.errors import InputError


def add_relation_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "several relations",
        "A Pajek or DL file is fitted with all its relations unless --relation picks one. "
        "Options of the model and of reading apply to the DATA that they follow.",
    )
    add = group.add_argument
    add("--and", dest="more", nargs=argparse.REMAINDER, help="then the next DATA and its options")
    add("--as", dest="name", metavar="NAME", help="what to call this relation")
    add("--weight", type=float, metavar="W", help="multiply this relation's criterion (default 1)")
    add("--modes", metavar="ROWS[,COLUMNS]",
        help="name its units; those with the same name share their clusters")  # fmt: skip
    parser.set_defaults(parser=parser)


def segments(args: argparse.Namespace) -> list[argparse.Namespace]:
    """The arguments for each DATA. Options of the whole fit move to `args`, wherever they stood."""
    own = argparse.ArgumentParser()
    for add in (add_model_options, add_data_options, add_relation_options):
        add(own)
    of_relation, parts = {"data", *vars(own.parse_args([]))}, [args]
    while parts[-1].more is not None:
        parts.append(args.parser.parse_args(parts[-1].more))
        for name, value in vars(parts[-1]).items():
            if name not in of_relation and value != args.parser.get_default(name):
                setattr(args, name, args.table + value if name == "table" else value)
    for part in parts:  # each reading checks that no output replaces its files
        part.out, part.table = args.out, args.table
    return parts


def data_and_model(parts: list[argparse.Namespace]) -> tuple[Any, Any]:
    """A Network and a Blockmodel, or networks by name and a JointModel."""
    from blockfit.core.joint_model import JointModel

    found = [(part, *pair) for part in parts for pair in _networks(part).items()]
    if len(found) == 1:
        part, _, network = found[0]
        if part.name or part.modes or part.weight is not None:
            raise InputError("--as, --weight and --modes need several relations; see --and.")
        return network, model_from(part, network)
    networks, models, weights, modes = {}, {}, {}, {}
    for part, name, network in found:
        if name in networks:
            raise InputError(f"Two relations are called {name!r}. Name them with --as.")
        networks[name], models[name] = network, model_from(part, network)
        if part.weight is not None:
            weights[name] = part.weight
        if part.modes:
            modes[name] = [mode.strip() for mode in part.modes.split(",")]
    return networks, JointModel(models, weights, modes)


def _networks(part: argparse.Namespace) -> dict[str, Any]:
    from blockfit.data import read_relations
    from blockfit.data.formats.relations import SeveralRelations

    options = read_options(part)
    picked = options.get("relation") or ",".join(options.get("where", ()))
    try:
        name = part.name or picked or Path(part.data).name.partition(".")[0] or part.data
        return {name: read_data(part.data, part)}
    except SeveralRelations:
        networks = read_relations(part.data, **options)
    print(
        f"Fitting all {len(networks)} relations of {part.data} together. "
        "--relation picks one, or adds some up, as in --relation A=1,B=-1.",
        file=sys.stderr,
    )
    for note in dict.fromkeys(
        x for each in networks.values() for x in each.provenance.get("notes", [])
    ):
        print(note, file=sys.stderr)
    return {f"{part.name} {name}" if part.name else name: each for name, each in networks.items()}
