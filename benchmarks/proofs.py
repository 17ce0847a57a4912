"""Proofs and lower bounds for two-mode models, as Markdown tables.

    python benchmarks/proofs.py [SECTION ...] [--data FOLDER] [--seconds 60] [--jobs 2]

The default sections take about 11 minutes on two cores. `toulbar2` needs pytoulbar2, and all but
it, `sparse` and `map` need the folder of reference data.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import blockfit
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.experiments import toulbar2
from blockfit.experiments.generator import planted
from blockfit.models import two_mode

TABLE_1B = (
    "P P P P P P P; P P P P P P N; P P P P P N N; P P P P N P P; "
    "P P P N P N N; P P N N P N N; P N P P N N P"
)
# (rows, columns, k, noise), each with two seeds.
AGAINST_TOULBAR2 = [
    (30, 30, 3, 0.2),
    (40, 40, 3, 0.15),
    (20, 40, 4, 0.15),
    (40, 60, 4, 0.1),
    (30, 50, 5, 0.08),
]
TOULBAR2_SECONDS = 8
MAP_SECONDS = 0.7


def table(title, header, rows):
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def exact(data, k, image, jobs, seconds=None, **more):
    model = blockfit.Blockmodel(k=(k, k) if isinstance(k, int) else k, image=image)
    return blockfit.fit(data, model, method="exact", seed=1, jobs=jobs, time_limit=seconds, **more)


def share(fit):
    """Rounded down, so that only a proof reaches 100%."""
    if fit.status == "optimal":
        return "proved"
    return f"{int(1000 * fit.lower_bound / fit.criterion) / 10}%"


def fastest(function, repeats=5):
    """(the least time, the result); the first call may compile."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - began)
    return min(seconds), result


def against_toulbar2(_):
    ratios = []

    def rows():
        for (*shape, k, noise), seed in itertools.product(AGAINST_TOULBAR2, (1, 2)):
            network = planted(tuple(shape), (k, k), noise=noise, seed=seed).network
            whole, fit = fastest(lambda: exact(network, k, "staircase", 1))  # noqa: B023
            proof, outcome = fastest(
                lambda: two_mode.solve(Problem(network, fit.model), Budget(), fit.partition)  # noqa: B023
            )
            cold, alone = fastest(lambda: exact(network, k, "staircase", 1, cold_start=True))  # noqa: B023
            assert outcome.bound == fit.criterion == alone.lower_bound
            answer = toulbar2.solve(network, fit.model, 1, TOULBAR2_SECONDS, start=fit)
            assert answer["criterion"] == fit.criterion
            theirs, finished = answer["solver_seconds"], answer["lower_bound"] == fit.criterion
            if theirs > 1:
                ratios.append((theirs / proof, theirs / cold, theirs / whole))
            over = "" if finished else "over "
            yield (
                f"{shape[0]} x {shape[1]}, k = {k}, {noise:.0%} noise, seed {seed}",
                f"{over}{theirs:.2f}",
                f"{1000 * proof:.1f}",
                f"{1000 * cold:.1f}",
                f"{1000 * whole:.1f}",
                f"{over}{theirs / proof:,.0f}" if theirs > 1 else "left out",
            )

    header = [
        "planted staircase",
        "toulbar2, s",
        "proof, ms",
        "cold fit, ms",
        "search and proof, ms",
        "toulbar2 / proof",
    ]
    table("Against toulbar2, one core each, both told the optimum", header, rows())
    proof, cold, whole = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(
        f"\nGeometric mean of the {len(ratios)} arrays on which toulbar2 needs over 1 s: "
        f"{proof:,.0f}x for the proof, {cold:,.0f}x for a whole `fit` that is told nothing, and "
        f"{whole:,.0f}x for one that runs the heuristic first. toulbar2 is stopped after about "
        f"{TOULBAR2_SECONDS} s, and an unfinished run counts with the time it had."
    )


def proofs(options):
    cases = [("planted/staircase_141x276_k7", 7, "staircase", 60)]
    for name in ("unga/time1", "unga/time2"):
        cases += [(name, 2, "staircase", 60), (name, 2, "free", 60), (name, 3, "staircase", 600)]

    cases.append(("unga/time1", 3, "free", 60))
    cases = [(name, options.data / f"{name}.csv", *rest) for name, *rest in cases]
    bound_table("Proofs", cases, options)


def bound_table(title, cases, options):
    def rows():
        for name, data, k, image, seconds in cases:
            fit = exact(data, k, image, options.jobs, seconds)
            model = f"({k},{k}) {'Table 1B' if image == TABLE_1B else image}"
            yield name, model, fit.criterion, share(fit), f"{fit.seconds:.2f}"

    table(title, ["data", "model", "criterion", "bound", "seconds"], rows())


def long_proofs(options):
    time1 = options.data / "unga/time1.csv"
    models = (4, "staircase"), (5, "staircase"), (4, "free")
    bound_table("Long proofs", [("time1", time1, *model, 600) for model in models], options)


def bounds(options):
    time1 = options.data / "unga/time1.csv"
    cases = [("time1", time1, 7, image, options.seconds) for image in ("staircase", TABLE_1B)]
    bound_table("Bounds for fixed images", cases, options)


def free(options):
    time1, seconds = options.data / "unga/time1.csv", options.seconds
    cases = [("time1", time1, k, "free", seconds) for k in (5, 7, 10)]
    for name, times in ("camara2015", 1), ("un59", 1), ("france4", 2):
        cases.append(
            (name, options.data / f"legislatures/{name}.csv.gz", 5, "free", times * seconds)
        )
    bound_table("Bounds for free images", cases, options)


def held_out(options):
    """Arrays on which nothing was tuned."""
    cases = []
    for first, last, k, image in (31, 34, 3, "staircase"), (45, 49, 5, "free"), (55, 59, 7, "free"):
        # Without the states that missed more than a quarter of the roll calls.
        signs = blockfit.read_votes(
            options.data / "unga/votes.csv.gz", session=f"{first}-{last}", drop_absent=0.2501
        )
        name = f"UN sessions {first}-{last}, {signs.shape[0]} x {signs.shape[1]}"
        cases.append((name, signs, k, image, options.seconds))
    bound_table("Other UN periods", cases, options)


def auto(options):
    """What a user waits for: a fit with no option but its model."""
    arrays = {"time1": blockfit.read(options.data / "unga/time1.csv")}
    for sessions in ("45-49", "60-64"):  # held out from the tuning of the search and the bounds
        votes = blockfit.read_votes(options.data / "unga", session=sessions, drop_absent=True)
        arrays[f"UN sessions {sessions}"] = votes

    def rows(file):
        for name, network in arrays.items():
            blockfit.write(network, file)
            for k, image in (4, "free"), (7, "free"), (7, "staircase"):
                model = blockfit.Blockmodel(k=(k, k), image=image)
                search, whole = (
                    fastest(partial(blockfit.fit, network, model, method, seed=1), 2)
                    for method in ("search", "auto")
                )
                command = [sys.executable, "-m", "blockfit", "fit", file, "-k", f"{k},{k}"]
                command += ["--image", image, "--seed", "1"]
                process = fastest(partial(subprocess.run, command, capture_output=True), 2)
                process[1].check_returncode()
                seconds = (f"{each[0]:.2f}" for each in (search, whole, process))
                size = " x ".join(map(str, network.shape))
                yield f"{name}, {size}", f"({k},{k}) {image}", *seconds, share(whole[1])

    header = ["data", "model", "search alone, s", "default fit, s", "the command, s", "bound"]
    with tempfile.TemporaryDirectory() as folder:
        table("A default fit", header, rows(Path(folder, "votes.csv")))


def courts(options):
    names = ["scotus_2000_9x26", "scotus_2006_from_scdb"]
    sources = {name: options.data / f"classic/{name}.csv" for name in names}
    sources["example:supreme-court"] = "example:supreme-court"

    def rows():
        for (name, source), image in itertools.product(sources.items(), ("staircase", "free")):
            network, seconds, proved = blockfit.read(source), {}, 0
            columns = network.shape[1]
            counts = sorted({*range(1, 9), 10, 14, 20, columns})
            for k in itertools.product(range(1, 10), counts):
                fit = exact(network, k, image, options.jobs, 10)
                seconds[k], proved = fit.seconds, proved + (fit.status == "optimal")
            slowest = max(seconds, key=seconds.get)
            yield (
                f"{name}, 9 x {columns}",
                image,
                f"{proved} of {len(seconds)}",
                f"{statistics.median(seconds.values()):.3f}",
                f"{seconds[slowest]:.2f} at {slowest}",
            )

    table(
        "Courts of nine", ["data", "image", "values of k proved", "median s", "slowest s"], rows()
    )


def sparse(options):
    def rows():
        for image, k in (("balance", 2), ("staircase", 4), ("free", 2), ("free", 3)):
            shape = (100_000, 20_000)
            network, row, column, _ = planted(shape, (k, k), image, density=0.0025, seed=1)
            problem = Problem(network, blockfit.Blockmodel(k=(k, k), image=image))
            start = Partition(row - 1, column - 1)
            value = problem.relation.costs.total(start) * problem.relation.costs.unit
            for effort in (1.2, 4):
                began = time.perf_counter()
                bound = two_mode.solve(problem, Budget(effort=effort), start).bound
                seconds = time.perf_counter() - began
                yield f"({k},{k}) {image}", effort, f"{float(bound / value):.1%}", f"{seconds:.1f}"

    header = ["model", "effort", "bound / planted value", "seconds"]
    table("Sparse 100,000 x 20,000, 5 million ties, 10% noise", header, rows())


def size_map(options):
    noises = (0.1, 0.2, 0.3, 0.5)

    def cell(shape, k, image, noise):
        network = planted(shape, (k, k), image, noise=noise, seed=1).network
        fit = exact(network, k, image, options.jobs, MAP_SECONDS)
        return f"{fit.seconds:.2f} s" if fit.status == "optimal" else share(fit)

    models = [("staircase", 2), ("staircase", 4), ("staircase", 7), ("free", 3), ("free", 5)]
    rows = (
        (
            f"{shape[0]} x {shape[1]}",
            f"({k},{k}) {image}",
            *(cell(shape, k, image, n) for n in noises),
        )
        for shape in ((15, 30), (40, 80), (150, 300))
        for image, k in models
    )
    header = ["planted", "model", *(f"{noise:.0%} noise" for noise in noises)]
    table(f"Time to a proof, or the bound after {MAP_SECONDS} s", header, rows)


SECTIONS = {
    "toulbar2": against_toulbar2,
    "proofs": proofs,
    "long": long_proofs,
    "bounds": bounds,
    "free": free,
    "held-out": held_out,
    "auto": auto,
    "courts": courts,
    "sparse": sparse,
    "map": size_map,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all if none")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--seconds", type=float, default=60, help="for each bound")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](arguments)
