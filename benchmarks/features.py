"""Time every feature through the library and through the command, and print a Markdown table.

python benchmarks/features.py [ROW ...] [--sizes un,large] [--timeout S] [--minutes M] [--lanes N]

A ROW is the start of a row's name, such as fit or "view paths"; --list names them all. The row
start-up is run only if it is named. Inputs are planted arrays with a fifth of their signs flipped.
Each cell is one run at default settings. A library cell follows an untimed call on a small input,
and leaves out compilation; a command cell is a whole process, which also reads its files.
After a change to the kernels, run once with --sizes small, so that compiling is over.
With several lanes, that many rows run side by side, each held to one core.
"""

import argparse
import logging
import multiprocessing
import os
import queue
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import blockfit
from blockfit import Blockmodel, Fit, Network, analysis, plots
from blockfit.analysis.diagnostics.workload import routine_confidence
from blockfit.clock import clock
from blockfit.core.joint_fit import JointFit
from blockfit.data import write_partition
from blockfit.experiments import planted
from blockfit.fitting.joint import with_networks
from blockfit.verify import check

# Rows and columns, k of each, and the units of a one-mode network with as many cells.
SIZES = {"small": ((20, 30), 3, 25), "un": ((141, 276), 7, 197), "large": ((700, 30_000), 7, 4583)}
SEED, NOISE, MISSING = 52_883, 0.2, 0.05
ROW_SECONDS = 8  # kept for each row that has yet to run
EXACT_SECONDS, WARM_UP_SECONDS, START_UP_REPEATS = 1, 120, 3
COMMAND = [sys.executable, "-m", "blockfit"]
TIME1 = Path(__file__).resolve().parents[2] / "shared/data/unga/time1.csv"
LOADED = ["__main__", "blockfit.analysis.views.table", "blockfit.fitting", "blockfit.plots.report"]
LOADED += ["networkx", "rustworkx", "matplotlib.figure", "scipy.cluster.hierarchy"]


class Feature(NamedTuple):
    """command: {k} is the planted k. call: takes the `inputs`, in the folder that holds them."""

    command: str
    call: Callable[[Any], Any]


def fitting(method: str, data: str = "signed", **model: Any) -> Feature:
    limit = {"time_limit": EXACT_SECONDS} if method in ("exact", "mip", "cpsat") else {}
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in (model | limit).items()]
    one_mode = data == "one_mode"

    def call(x: Any) -> Fit:
        whole = Blockmodel(x.k if one_mode else (x.k, x.k), **model)
        return blockfit.fit(getattr(x, data), whole, method, seed=1, **limit)

    k = "{k}" if one_mode else "{k},{k}"
    return Feature(f"fit {data}.csv -k {k} --method {method} --seed 1 {' '.join(flags)}", call)


def view(method: str, function: str, data: str = "signed") -> Feature:
    return Feature(
        f"view {method} {data}.csv", lambda x: getattr(analysis, function)(getattr(x, data))
    )


def export(fit: Fit) -> None:
    write_partition(fit, "clusters.csv", fit.network, routine_confidence(fit))


FEATURES = {
    "read": Feature("", lambda _: blockfit.read("signed.csv")),
    "votes": Feature(
        "votes records.csv --out array.csv",
        lambda _: blockfit.write(blockfit.read_votes("records.csv"), "array.csv"),
    ),
    "convert": Feature(
        "convert signed.csv out.net",
        lambda _: blockfit.write(blockfit.read("signed.csv"), "out.net"),
    ),
    **{f"fit {m}": fitting(m) for m in ("auto", "search", "relocation", "exact", "mip", "cpsat")},
    "fit staircase": fitting("search", image="staircase"),
    "fit one-mode balance": fitting("search", "one_mode", image="balance"),
    "fit one-mode exact": fitting("exact", "one_mode", image="balance"),
    "fit structural": fitting("search", "binary", blocks="structural"),
    "fit regular": fitting("search", "thin", blocks="regular"),
    "fit dominant": fitting("search", "thin", blocks="nul,reg,rdo"),
    "fit valued": fitting("search", "valued", approach="valued", sufficient=5),
    "fit valued regular": fitting("search", "thin_valued", blocks="nul,reg", sufficient=5),
    "fit squares": fitting("search", "valued", approach="squares"),
    "fit absolute": fitting("search", "valued", approach="absolute"),
    "fit regular, missing cells": fitting("search", "thin_missing", blocks="regular"),
    "fit two relations": Feature(
        "fit signed.csv -k {k},{k} --method search --seed 1 --and later.csv -k {k},{k}",
        lambda x: blockfit.fit({"a": x.signed, "b": x.later}, x.model, "search", seed=1),
    ),
    "relations": Feature(
        "relations joint.json", lambda _: str(with_networks(JointFit.load("joint.json"), None))
    ),
    "certificate": Feature(
        "fit signed.csv -k {k},{k} --seed 1 --certificate new.json",
        lambda x: blockfit.fit(x.signed, x.model, seed=1, certificate="new.json"),
    ),
    "verify": Feature("verify proof.json signed.csv", lambda x: check("proof.json", x.signed)),
    "score": Feature(
        "score signed.csv fit.json", lambda x: blockfit.score(x.signed, Blockmodel(), x.fit)
    ),
    "sweep": Feature(
        "sweep signed.csv -k 2:{k},2:{k} --seed 1",
        lambda x: analysis.sweep(x.signed, f"2:{x.k},2:{x.k}", seed=1),
    ),
    "alpha": Feature(
        "alpha signed.csv -k {k},{k} --seed 1",
        lambda x: analysis.alpha_path(x.signed, x.model, seed=1),
    ),
    "judge": Feature("judge fit.json --seed 1", lambda x: analysis.judge(x.fit, seed=1)),
    "confidence": Feature(
        "confidence fit.json --seed 1", lambda x: analysis.confidence(x.fit, seed=1)
    ),
    "profile": Feature("profile fit.json", lambda x: analysis.profile(x.fit)),
    "validate": Feature(
        "validate signed.csv -k {k},{k} --seed 1",
        lambda x: analysis.cross_validate(x.signed, x.model, seed=1),
    ),
    "track": Feature(
        "track signed.csv later.csv -k {k},{k} --seed 1",
        lambda x: analysis.track([x.signed, x.later], x.model, seed=1),
    ),
    "indirect": Feature(
        "indirect signed.csv -k {k},{k}", lambda x: analysis.indirect(x.signed, x.model)
    ),
    "refine": Feature(
        "refine fit.json --rows 1,2 -k 3,3 --seed 1",
        lambda x: analysis.refine(x.fit, (3, 3), [1, 2], seed=1),
    ),
    "compare": Feature("compare fit.json other.json", lambda x: analysis.compare(x.fit, x.other)),
    "export": Feature("export fit.json --partition clusters.csv", lambda x: export(x.fit)),
    "plot": Feature(
        "plot fit.json --out array.png",
        lambda x: plots.save_figure(plots.plot_array(x.fit), "array.png"),
    ),
    "report": Feature("report fit.json", lambda x: plots.write_report(x.fit, "fit.html")),
    "view table": Feature(
        "view table signed.csv --fit fit.json", lambda x: analysis.method_table(x.signed, x.fit)
    ),
    "view projection": view("projection", "projection"),
    "view map": view("map", "multiple_correspondence"),
    "view nominate": view("nominate", "nominate"),
    "view centrality": view("centrality", "eigenvector_centrality"),
    "view islands": view("islands", "line_islands"),
    "view communities": view("communities", "signed_communities"),
    "view similarity": Feature(
        "view similarity signed.csv --threshold 0.1",
        lambda x: analysis.vote_communities(x.signed, 0.1),
    ),
    "view paths": Feature(
        "view paths signed.csv --threshold 0.1",
        lambda x: analysis.intermediaries(analysis.diplomatic_paths(x.signed, threshold=0.1)),
    ),
    "view trade": view("trade", "trade_communities", "flows"),
    "view allegiance": view("allegiance", "allegiance_curve"),
    "view merge": Feature(
        "view merge one_mode.csv flows.csv", lambda x: analysis.merge_graphs([x.one_mode, x.flows])
    ),
}


def write_inputs(size: str, folder: Path) -> None:
    shape, k, units = SIZES[size]
    random = np.random.default_rng(SEED)
    network, rows, columns, _ = planted(shape, (k, k), noise=NOISE, seed=SEED)
    cells = network.values.astype(np.int8)
    ties = planted(units, k, "balance", noise=NOISE, symmetric=True, seed=SEED + 1).network.values
    # In a dense array every block is regular, and the search ends at once.
    thin = (cells > 0) & (random.random(shape) < 2 * k / shape[0])
    weights = random.integers(1, 9, shape, np.int8)
    # A second period, in which a tenth of the rows vote as others did, and the votes are redrawn.
    voters, movers = np.arange(shape[0]), shape[0] // 10
    voters[:movers] = random.permutation(voters)[:movers]
    arrays = {
        "signed": cells,
        "later": cells[voters].take(random.integers(shape[1], size=shape[1]), 1),
        "binary": cells > 0,
        "valued": (cells > 0) * weights,
        "thin": thin,
        "thin_valued": thin * weights,
        "thin_missing": np.where(random.random(shape) < MISSING, np.nan, thin),
        "one_mode": ties,
        "flows": (ties > 0) * random.lognormal(5, 2, ties.shape).round(),
    }
    folder.mkdir()
    for name, array in arrays.items():
        np.save(folder / name, array.astype(np.float32))
        write_array(array, folder / f"{name}.csv")
    write_records(cells, folder / "records.csv")
    signed, later = (blockfit.read(folder / f"{name}.csv") for name in ("signed", "later"))
    for name, clusters in (("other", np.roll(rows, 1)), ("fit", rows)):
        (fit := blockfit.score(signed, Blockmodel(), clusters, columns)).save(
            folder / f"{name}.json"
        )
    model, modes = Blockmodel((k, k)), {"rows": fit.rows, "columns": fit.columns}
    blockfit.score({"a": signed, "b": later}, model, modes).save(folder / "joint.json")
    blockfit.fit(signed, model, start=fit, restarts=1, seed=1, certificate=folder / "proof.json")


def labels_of(shape: tuple[int, ...]) -> list[list[str]]:
    """A square array is one-mode. Two relations would not be joined by mere numbers."""
    letters = "uu" if shape[0] == shape[1] else "sv"
    names = [
        str(at).translate(str.maketrans("0123456789", "abcdefghij")) for at in range(max(shape))
    ]
    return [[x + name for name in names[:size]] for x, size in zip(letters, shape, strict=True)]


def write_array(array: np.ndarray, path: Path) -> None:
    """By itself, since `blockfit.write` is among the things timed."""
    rows, columns = labels_of(array.shape)
    codes, values = pd.factorize(array.ravel(), use_na_sentinel=False)
    texts = np.array(["NA" if np.isnan(value) else f"{value:.0f}" for value in values], object)
    with path.open("w") as file:
        print("", *columns, sep=",", file=file)
        for label, line in zip(rows, codes.reshape(array.shape), strict=True):
            print(label, ",".join(texts[line].tolist()), sep=",", file=file)


def write_records(cells: np.ndarray, path: Path) -> None:
    rows, columns = labels_of(cells.shape)
    endings = np.array(
        [[f",{item},{vote}\n" for item in columns] for vote in ("no", "yes")], object
    )
    with path.open("w") as file:
        file.write("voter,item,vote\n")
        for voter, votes in zip(rows, cells, strict=True):
            file.write(voter + voter.join(np.where(votes > 0, endings[1], endings[0]).tolist()))


class Inputs(SimpleNamespace):
    """Each is loaded on first use from the current folder."""

    def __getattr__(self, name: str) -> Any:
        if name in ("fit", "other"):
            value = Fit.load(f"{name}.json").replace(network=self.signed)
        else:
            value = Network(cells := np.load(f"{name}.npy"), *labels_of(cells.shape))
        setattr(self, name, value)
        return value


def library_worker(name: str, folders: list[Path], cores: set[int], out: Connection) -> None:
    """For each folder it sends None once it is ready, and then a cell and its peak memory.

    The first folder is the warm-up, and shows which inputs to load.
    """
    hold_to(cores)
    logging.getLogger("blockfit").setLevel(logging.ERROR)
    used: list[str] = []
    for folder in folders:
        k = SIZES[folder.name][1]
        inputs = Inputs(k=k, model=Blockmodel((k, k)))
        with chdir(folder):
            for each in used:
                getattr(inputs, each)
            out.send(None)
            started = clock()
            try:
                result = FEATURES[name].call(inputs)
                proved = isinstance(result, Fit) and result.status == "optimal"
                cell = f"{clock() - started:.3f}" + "*" * (proved and name.startswith("fit"))
            except blockfit.InputError as error:
                cell = f"refused in {clock() - started:.1f}"
                print(f"{name}, {folder.name}: {error}", file=sys.stderr)
            except Exception:
                cell = "failed"
                traceback.print_exc()
        out.send((cell, peak_megabytes()))
        used = list(vars(inputs))


def peak_megabytes() -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{peak / 2 ** (20 if sys.platform == 'darwin' else 10):,.0f}"


def library_cells(
    name: str, root: Path, sizes: list[str], cores: set[int], timeout: Callable[[], float]
) -> tuple[list[str], str]:
    """(the cells up to the first that times out, the peak memory if the last size was finished)"""
    context = multiprocessing.get_context("forkserver")
    answers, out = context.Pipe(duplex=False)
    folders = [root / size for size in ("small", *sizes)]
    worker = context.Process(target=library_worker, args=(name, folders, cores, out))
    worker.start()
    out.close()
    cells, memory = [], "-"
    try:
        for at in range(len(folders)):
            answers.recv()
            if not answers.poll(seconds := timeout() if at else WARM_UP_SECONDS):
                return [*cells[1:], f"> {seconds:g}"], "-"
            cell, memory = answers.recv()
            cells.append(cell)
    except EOFError:
        return [*cells[1:], "failed"], "-"
    finally:
        worker.kill()
        worker.join()
    return cells[1:], memory


def process_seconds(arguments: list[str], timeout: float, **options: Any) -> float:
    started = time.perf_counter()
    subprocess.run(
        arguments, capture_output=True, text=True, timeout=timeout, check=True, **options
    )
    return time.perf_counter() - started


def command_cell(name: str, folder: Path, timeout: float) -> str:
    arguments = shlex.split(FEATURES[name].command.format(k=SIZES[folder.name][1]))
    started = time.perf_counter()
    try:
        return f"{process_seconds([*COMMAND, *arguments], timeout, cwd=folder):.2f}"
    except subprocess.TimeoutExpired:
        return f"> {timeout:g}"
    except subprocess.CalledProcessError as error:
        print(f"{name}, {folder.name}: {error.stderr}", file=sys.stderr)
        return (
            f"refused in {time.perf_counter() - started:.1f}" if error.returncode == 2 else "failed"
        )


def hold_to(cores: set[int]) -> None:
    """On Linux this holds the calling thread, and every process that it starts."""
    if cores:
        os.sched_setaffinity(0, cores)


def print_features(
    names: list[str], sizes: list[str], lanes: int, longest: float, minutes: float
) -> None:
    end, waiting = time.perf_counter() + 60 * minutes, set(names)
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    free: queue.SimpleQueue[set[int]] = queue.SimpleQueue()
    for lane in [{core} for core in cores[:lanes]] if lanes > 1 and cores else [set()]:
        free.put(lane)
    lanes = free.qsize()
    multiprocessing.set_forkserver_preload(LOADED)

    def timeout() -> float:
        """Shorter where a longer run would leave the later rows too little."""
        spare = end - time.perf_counter() - ROW_SECONDS * (len(waiting) / lanes + 1)
        return min(longest, max(int(spare), 1))

    def row(name: str) -> str:
        hold_to(lane := free.get())
        waiting.remove(name)
        try:
            (library, memory), cells = library_cells(name, root, sizes, lane, timeout), []
            for size, cell in zip(sizes, library + ["-"] * len(sizes), strict=False):
                runs = FEATURES[name].command and cell[0] not in ">-"
                cells += [cell, command_cell(name, root / size, timeout()) if runs else "-"]
            return f"| {name} | {' | '.join(cells)} | {memory} |"
        finally:
            free.put(lane)

    shapes = ["{:,} x {:,}".format(*SIZES[size][0]) for size in sizes]
    heads = [f"{shape}, {way}" for shape in shapes for way in ("library", "command")]
    heads.append(f"{shapes[-1]}, library, peak MB")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(lanes) as pool:
        root = Path(scratch)
        for size in {"small", *sizes}:
            write_inputs(size, root / size)
        print(f"| seconds | {' | '.join(heads)} |\n|---|{'---:|' * len(heads)}", flush=True)
        for line in pool.map(row, names):
            print(line, flush=True)
    print(
        f"\nEach cell has {'one core' if lanes > 1 else 'all cores'}. A star marks a proved fit; "
        f"exact, mip and cpsat have a limit of {EXACT_SECONDS} s. A run is stopped after "
        f"{longest:g} s, or sooner if the table would take over {minutes:g} minutes. A dash is a "
        "cell that was not run: it follows a timeout, or there is no such command.\n"
    )


def print_start_up(data: Path) -> None:
    fit = [*COMMAND, "fit", str(data), "-k", "7,7", "--method", "search", "--seed", "1"]
    imports = "import numba, pandas"
    runs = {
        f'`python -c "{imports}"`': ([sys.executable, "-c", imports], ""),
        "`--help`": ([*COMMAND, "--help"], "0.5"),
        f"warm `fit --method search` of {data.name}": (fit, "3"),
    }
    # They take turns, so that a busy spell slows them alike. The first round is warm-up.
    rounds = [
        [process_seconds(arguments, WARM_UP_SECONDS) for arguments, _ in runs.values()]
        for _ in range(1 + START_UP_REPEATS)
    ]
    medians = [statistics.median(times) for times in zip(*rounds[1:], strict=True)]
    print("| start-up | seconds | multiple | target |\n|---|---:|---:|---:|")
    for (name, (_, target)), seconds in zip(runs.items(), medians, strict=True):
        print(f"| {name} | {seconds:.2f} | {seconds / medians[0]:.2f} | {target} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW")
    add("--list", action="store_true", help="name the rows")
    add("--sizes", default="un,large", type=lambda text: text.split(","))
    add("--timeout", type=float, default=20, metavar="S", help="for each cell (default 20)")
    add("--minutes", type=float, default=8, metavar="M", help="for the table (default 8)")
    add("--lanes", type=int, default=2, metavar="N", help="default 2; with 1 a cell has all cores")
    add("--time1", type=Path, default=TIME1, metavar="FILE", help="the array for start-up")
    args = parser.parse_args()
    known = [*FEATURES, "start-up"]
    if args.list:
        parser.exit(message="\n".join(known) + "\n")
    unknown = [row for row in args.rows if not any(name.startswith(row) for name in known)]
    if unknown := unknown + [size for size in args.sizes if size not in SIZES]:
        parser.error(f"there is no row or size {unknown[0]!r}")
    if "start-up" in args.rows and not args.time1.is_file():
        parser.error("start-up needs --time1 FILE, from blockfit votes un --preset time1")
    if names := [name for name in FEATURES if name.startswith(tuple(args.rows) or "")]:
        print_features(names, args.sizes, args.lanes, args.timeout, args.minutes)
    if "start-up" in args.rows:
        print_start_up(args.time1)


if __name__ == "__main__":
    main()
