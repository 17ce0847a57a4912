import argparse
import json
from pathlib import Path

from blockfit.cli.commands import add_command
from blockfit.cli.data_options import add_data_options, read_data
from blockfit.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "check the certificate of a fit's lower bound against the data"
    parser = add_command(commands, "verify FILE DATA", summary, run)
    parser.add_argument("certificate", metavar="FILE", help="written by fit --certificate")
    parser.add_argument("data", metavar="DATA", help="a file, or example:NAME")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from blockfit.core.nouns import nouns_of
    from blockfit.verify import check

    if not Path(args.certificate).is_file():
        raise InputError(f"There is no file {args.certificate}.")
    network = read_data(args.data, args)
    verdict, nouns = check(args.certificate, network), nouns_of(network.provenance).clusters
    text = str(verdict)
    if verdict.valid and nouns[0] != nouns[1]:
        text = verdict.told([noun.one.capitalize() for noun in nouns])
    print(json.dumps(verdict._asdict()) if args.json else text, flush=True)
    if not verdict.valid:
        raise SystemExit(1)
