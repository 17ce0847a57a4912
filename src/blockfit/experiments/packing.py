"""Making a benchmark set from a study, and files for other programs from a set."""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from blockfit.core.files import PathLike, write_text
from blockfit.core.problem import Problem
from blockfit.data import write, write_table
from blockfit.errors import InputError
from blockfit.experiments.design.instances import Instance
from blockfit.experiments.design.methods import PROOF
from blockfit.experiments.design.settings import within
from blockfit.experiments.running.journal import Journal, key_of
from blockfit.experiments.running.plugins import (
    model_description,
    same_but_for_rounding,
    write_array,
)
from blockfit.experiments.running.results import make_folder, read_results

_CERTIFICATES = "certificates"


def pack(folder: PathLike, path: PathLike, open_problems: bool = False) -> int:
    """Save the instances that a study proved as a set, and return how many there are.

    open_problems: save those that it did not prove instead, with their best values and bounds.
    """
    results = read_results(folder).dropna(subset="best_known")
    results = results[results["optimum"].isna() == open_problems]
    if results.empty:
        what = "left no instance open" if open_problems else "proved no instance"
        raise InputError(f"The study in {folder} has {what}.")
    if Path(path).suffix != ".jsonl":
        raise InputError(f"The name of a benchmark set ends in .jsonl, and {path} does not.")
    lines, count = [], 0
    with Journal(Path(folder)) as journal:
        settings = journal.get("cells")
        for (group, cell), rows in results.groupby(["group", "cell"], sort=False):
            listed = [_entry(runs, journal) for _, runs in rows.groupby("checksum", sort=False)]
            line = {"group": group, "cell": cell, "settings": settings[cell], "instances": listed}
            lines.append(json.dumps(line, separators=(",", ":")) + "\n")
            count += len(listed)
    write_text(path, "".join(lines))
    return count


def _entry(runs: pd.DataFrame, journal: Journal) -> list[Any]:
    """One instance as a set lists it, from all the runs on it."""
    first = runs.head(1).to_dict("records")[0]
    keys = [key_of(PROOF, name) for name in (first["cell"], *runs["instance"].unique())]
    keys += map(key_of, runs["method"], runs["instance"])
    records = [each for each in map(journal.get, keys) if each and "partition" in each]
    best = min(records, key=lambda record: record["criterion"], default=None)
    entry = [first[name] for name in ("replicate", "instance_seed", "checksum", "best_known")]
    if best is None or not same_but_for_rounding(best["criterion"], first["best_known"]):
        entry.append(None)  # it came from a set without partitions, and no method reached it
    else:
        one_mode = any(each and each.get("one_mode") for each in map(journal.get, keys))
        clusters = [[each + 1 for each in mode] for mode in best["partition"][: 2 - one_mode]]
        entry[-1:] = best["criterion"], clusters
    return [*entry, first["lower_bound"]] if pd.isna(first["optimum"]) else entry


def export(
    instances: Sequence[Instance],
    folder: PathLike,
    certificates: bool = False,
    progress: Callable[[int], None] = lambda _: None,
    jobs: int | None = None,
) -> int:
    """Write each array as NAME.csv, and index.csv with the models and optima; or else nothing.

    certificates: solve each instance again, and keep the evidence.
    progress: told how many are done.
    """
    folder = Path(folder)
    if not instances:
        raise InputError("None of this set's files was found: name their folder with --data.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or an empty folder.")
    make_folder(folder)
    index: list[dict[str, Any]] = []
    with ExitStack() as undo:  # a part of a set would only block the next attempt
        undo.callback(shutil.rmtree, folder / _CERTIFICATES, ignore_errors=True)
        for instance in instances:
            (problem, _, best), path = instance.build(), folder / f"{instance.name}.csv"
            undo.callback(path.unlink, missing_ok=True)
            write_array(problem.network, path)
            entry = {"file": path.name, "optimum": instance.optimum}
            entry |= model_description(problem) | {"checksum": instance.checksum}
            entry |= {"settings": json.dumps(instance.settings)}
            entry |= {"best_known": instance.best_known, "lower_bound": instance.lower_bound}
            for side, name in enumerate(("row_clusters", "column_clusters")):
                entry[name] = " ".join(map(str, best[side] + 1)) if best else None
            index.append(
                entry | (_certified(instance, problem, folder, jobs) if certificates else {})
            )
            progress(len(index))
        write_table(pd.DataFrame(index), folder / "index.csv")
        undo.pop_all()
    return len(index)


def _certified(
    instance: Instance, problem: Problem, folder: Path, jobs: int | None
) -> dict[str, Any]:
    """Beside the certificate goes the array with labels, which its checksum covers."""
    from blockfit.fitting import fit

    method = "auto" if instance.optimum is None else "exact"
    make_folder(folder / _CERTIFICATES)
    name = f"{_CERTIFICATES}/{instance.name}"
    network, start = problem.network, None if instance.rows is None else instance
    with within(instance.name):
        path = folder / f"{name}.cert"
        result = fit(
            network, problem.model, method, seed=1, jobs=jobs, start=start, certificate=path
        )
    if result.stopped == "interrupted":
        raise KeyboardInterrupt
    write(network, folder / f"{name}.csv")
    return {"certificate": f"{name}.cert", "certified_bound": result.lower_bound}
