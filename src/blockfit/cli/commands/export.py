import argparse
import sys

from blockfit.cli.commands import add_command
from blockfit.cli.data_options import add_writing_options, refuse_writing_options, write_data
from blockfit.cli.output import (
    FIT_TABLES,
    add_tables,
    check_outputs,
    deliver_tables,
    series_progress,
    table_files,
)
from blockfit.cli.resampling_options import add_routine_resampling, resampling_options
from blockfit.errors import InputError


def register(commands: argparse._SubParsersAction) -> None:
    summary = "write a saved fit's clusters and array for a paper, R, Stata, Pajek or Gephi"
    parser = add_command(commands, "export FIT [DATA]", summary, run)
    add = parser.add_argument
    add("fit", metavar="FIT", help="a fit saved with --out")
    add("data", metavar="DATA", nargs="?", help="its data, if they have moved")
    add(
        "--partition",
        metavar="FILE",
        help="the clusters: .csv, .tsv, .xlsx, .docx, .tex, .clu, ...",
    )
    add("--permuted", metavar="FILE", help="the array, sorted by cluster: a table, .net, .paj, ...")
    add("--network", metavar="FILE", help="the array in the order of the data, to go with a .clu")
    add_tables(add, FIT_TABLES)
    add_routine_resampling(parser)
    add_writing_options(parser)


def run(args: argparse.Namespace) -> None:
    from blockfit.analysis.diagnostics.workload import routine_confidence
    from blockfit.core.files import source_files
    from blockfit.core.fit import Fit
    from blockfit.core.rescoring import AlteredFit
    from blockfit.data import data_of, permuted, write_partition
    from blockfit.data.contents import suffix_of
    from blockfit.data.results import PARTITION_SUFFIXES, marked
    from blockfit.data.table_writers import require_suffix
    from blockfit.data.writers import NETWORK_SUFFIXES

    arrays = [path for path in (args.permuted, args.network) if path]
    if not arrays and not args.partition and not args.table:
        raise InputError("Name what to write: --partition, --table, --permuted or --network.")
    if not arrays:
        refuse_writing_options(args, "--permuted or --network")
    fit = Fit.load(args.fit)
    inputs = [args.fit, args.data, *source_files(fit.provenance), args.groups, args.row_groups]
    check_outputs(inputs, args.partition, *arrays, *table_files(args))
    for path in arrays:
        require_suffix(path, NETWORK_SUFFIXES)
    if args.partition:
        require_suffix(args.partition, PARTITION_SUFFIXES)
    try:
        network = data_of(fit, args.data).replace(two_mode=not fit.one_mode)
    except InputError as error:
        if arrays or args.data or args.resamples or isinstance(error, AlteredFit):
            raise
        print(f"Leaving out stability, titles and attributes. {error}", file=sys.stderr)
        network = None
    deliver_tables(fit.replace(network=network), args)
    has_table = args.partition and suffix_of(args.partition) != ".clu"
    confidence = None
    # `confidence` refuses categorical data, which is no reason to refuse their clusters.
    resampled = fit.approach != "categorical" or args.resamples
    if network and resampled and (has_table or ".graphml" in map(suffix_of, arrays)):
        fit = fit.replace(network=network)
        with series_progress() as show:
            confidence = routine_confidence(fit, show, **resampling_options(args, fit.network))
    if confidence is not None:
        print(f"{confidence.sentence()} Seed {confidence.seed}.", file=sys.stderr)
    if args.partition:
        write_partition(fit, args.partition, network, confidence)
        print(f"Wrote the clusters to {args.partition}.", file=sys.stderr)
    clusters = fit.rows.to_numpy(), fit.columns.to_numpy()
    if network and args.network:
        array = marked(network, fit, args.network, confidence)
        write_data(array, args.network, args, clusters=clusters)
    if network and args.permuted:
        in_order = tuple(mode[mode.argsort()] for mode in clusters)
        array = permuted(fit, marked(network, fit, args.permuted, confidence))
        write_data(array, args.permuted, args, clusters=in_order)
