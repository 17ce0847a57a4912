"""Sets of instances, stored as settings, seeds, checksums and best partitions.

A set is a file of JSON lines, one for each cell, whose `instances` lists
[replicate, seed, checksum, best criterion, clusters from 1 for each mode, lower bound].
A proved instance leaves out the bound, and may leave out the clusters.
"""

import json
from pathlib import Path
from typing import Any

from blockfit.core.checks import whole
from blockfit.core.files import PathLike
from blockfit.errors import InputError
from blockfit.experiments.design.instances import Instance, Known
from blockfit.experiments.design.settings import plain_name
from blockfit.experiments.design.sources import Sources

BUNDLED = Path(__file__).with_name("sets")


def bundled_sets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.jsonl"))}


def benchmark_set(name: PathLike, data: PathLike | None = None) -> list[Instance]:
    """Load instances whose optima or best known values are stored.

    Parameters
    ----------
    name : str or path
        A bundled set, or a file. docs/internals/studies.md lists the sets.
    data : str or path, optional
        The folder of real data. Samples of files that are not bundled are included only with it.

    Returns
    -------
    list of Instance
        Each has `network` and `model`, `optimum` (None for an open problem), `best_known`,
        `lower_bound`, and the `rows` and `columns` of a partition that has the best known value.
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
                known=_known(*best),
            )
            for cell in cells
            for replicate, seed, checksum, *best in cell["instances"]
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name} is not a benchmark set: {error!r}.") from error


def _known(criterion: Any, clusters: Any = None, bound: Any = None) -> Known:
    if clusters is not None:
        clusters = [[whole(each, "a cluster", 1) for each in mode] for mode in clusters]
    known = Known(float(criterion), float(criterion if bound is None else bound), clusters)
    if not known.lower_bound <= known.criterion:
        raise ValueError(f"a bound of {bound} is above its criterion")
    return known
