"""Sets of proved instances, stored as settings, seeds, checksums and optima.

A set is a file of JSON lines, one for each cell, whose `instances` lists
[replicate, seed, checksum, optimum].
"""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from blockfit.core.checks import whole
from blockfit.core.errors import InputError
from blockfit.core.files import PathLike, write_text
from blockfit.data import write_table
from blockfit.experiments.instances import Instance
from blockfit.experiments.journal import Journal
from blockfit.experiments.plugins import model_description, write_array
from blockfit.experiments.results import make_folder, read_results
from blockfit.experiments.settings import plain_name
from blockfit.experiments.sources import Sources

BUNDLED = Path(__file__).with_name("sets")


def bundled_sets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.jsonl"))}


def benchmark_set(name: PathLike, data: PathLike | None = None) -> list[Instance]:
    """The instances of a bundled set or a file, each with `network`, `model` and `optimum`.

    Samples of files that are not bundled are included only if `data` names their folder.
    """
    return Sources(data, None).attach(stored(name, Path()), optional=True)


def stored(name: PathLike, folder: Path) -> list[Instance]:
    """The instances, without the real data that some of them need."""
    path = folder / name if (folder / name).is_file() else bundled_sets().get(str(name).lower())
    if path is None:
        names = ", ".join(bundled_sets())
        raise InputError(f"{name} is neither a file nor a bundled benchmark set ({names}).")
    try:
        cells = map(json.loads, filter(None, path.read_text(encoding="utf-8").splitlines()))
        return [
            Instance(
                plain_name(cell["group"]),
                plain_name(cell["cell"]),
                whole(replicate, "replicate", 1),
                dict(cell["settings"]),
                seed,
                checksum=checksum,
                optimum=float(optimum),
            )
            for cell in cells
            for replicate, seed, checksum, optimum in cell["instances"]
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name} is not a benchmark set: {error!r}.") from error


def pack(folder: PathLike, path: PathLike) -> int:
    """Save the instances that a study proved as a set, and return how many there are."""
    results = read_results(folder).dropna(subset="optimum").drop_duplicates("instance")
    if results.empty:
        raise InputError(f"The study in {folder} has proved no instance.")
    if Path(path).suffix != ".jsonl":
        raise InputError(f"The name of a benchmark set ends in .jsonl, and {path} does not.")
    with Journal(Path(folder)) as journal:
        settings = journal.get("cells")
    lines = []
    for (group, cell), rows in results.groupby(["group", "cell"], sort=False):
        listed = rows[["replicate", "instance_seed", "checksum", "optimum"]].to_numpy().tolist()
        line = {"group": group, "cell": cell, "settings": settings[cell], "instances": listed}
        lines.append(json.dumps(line, separators=(",", ":")) + "\n")
    write_text(path, "".join(lines))
    return len(results)


def export(instances: Sequence[Instance], folder: PathLike) -> int:
    """Write each array as NAME.csv, and index.csv with the models and optima; or else nothing."""
    folder = Path(folder)
    if not instances:
        raise InputError("None of this set's files was found: name their folder with --data.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or an empty folder.")
    make_folder(folder)
    index: list[dict[str, Any]] = []
    with ExitStack() as undo:  # a part of a set would only block the next attempt
        for instance in instances:
            problem, path = instance.build().problem, folder / f"{instance.name}.csv"
            undo.callback(path.unlink, missing_ok=True)
            write_array(problem.network, path)
            entry = {"file": path.name, "optimum": instance.optimum}
            entry |= model_description(problem) | {"checksum": instance.checksum}
            index.append(entry | {"settings": json.dumps(instance.settings)})
        write_table(pd.DataFrame(index), folder / "index.csv")
        undo.pop_all()
    return len(index)
