"""A study: which instances, how they are proved, and which methods are compared on them."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from blockfit.core.checks import whole
from blockfit.core.files import PathLike
from blockfit.errors import InputError
from blockfit.experiments.design import benchmark
from blockfit.experiments.design.instances import (
    CONSTANTS,
    FACTORS,
    Instance,
    cell_checksum,
    cells_of,
    instance_seed,
)
from blockfit.experiments.design.methods import Method, methods_of, proof_of
from blockfit.experiments.design.settings import (
    MAX_ROWS,
    as_json,
    plain_name,
    switch,
    table,
    within,
)
from blockfit.experiments.design.sources import Sources, is_pattern, source_name

BUNDLED = Path(__file__).with_name("studies")
_KEYS = ("instances", "methods", "title", "replicates", "seed", "proof", "jobs", "tables")
_GROUP_KEYS = ("name", "replicates", "optional", "benchmark", *FACTORS, *CONSTANTS)


@dataclass(frozen=True)
class Group:
    """One [[instances]] table. A benchmark set has `known` instances in place of cells."""

    name: str
    replicates: int
    optional: bool
    cells: list[dict[str, Any]]
    known: list[Instance]


class Study:
    """A comparison of methods on planted or sampled arrays.

    It takes the same settings as a study file; docs/internals/studies.md lists those of instances,
    methods and proofs.

    Parameters
    ----------
    instances : dict or list of dict, optional
        The settings of each set of arrays; a study without any is refused. Lists in them are
        crossed.
    methods : dict or sequence of str, default ("search", "relocation")
        The methods to compare: their settings by name, or only their names.
    title : str, default "Study"
        The heading of the summary.
    replicates : int, default 1
        How many arrays to draw for each combination of settings.
    seed : int, default 1
        It decides every instance and run.
    proof : dict, optional
        How each instance's optimum is sought.
    jobs : int, optional
        How many runs at once; all cores by default.
    tables : {"papers"}, optional
        Also make the tables of the source papers.
    folder : str or path, default "."
        Where relative paths and plug-ins are looked for.
    """

    def __init__(
        self,
        instances: Sequence[Mapping[str, Any]] | Mapping[str, Any] = (),
        methods: Mapping[str, Mapping[str, Any]] | Sequence[str] = ("search", "relocation"),
        *,
        title: str = "Study",
        replicates: int = 1,
        seed: int = 1,
        proof: Mapping[str, Any] | None = None,
        jobs: int | None = None,
        tables: str | None = None,
        folder: PathLike = ".",
    ) -> None:
        self.title, self.folder = str(title), Path(folder).resolve()
        self.seed = whole(seed, "seed", 0)
        self.jobs = None if jobs is None else whole(jobs, "jobs", 1)
        if tables not in (None, "papers"):
            raise InputError(f'tables can only be "papers", not {tables!r}.')
        self.tables = tables
        with within("[proof]"):
            self.proof = proof_of({} if proof is None else proof, self.folder)
        self.methods = self._methods(methods)
        given = [instances] if isinstance(instances, Mapping) else instances
        if not isinstance(given, list | tuple) or not given:
            raise InputError("A study needs at least one [[instances]] table.")
        self.groups, replicates = [], whole(replicates, "replicates", 1)
        for number, group in enumerate(given, 1):
            with within(f"[[instances]] number {number}"):
                self.groups.append(self._group(group, number, replicates))
        if replicates > 1 and all(group.keys() & {"replicates", "benchmark"} for group in given):
            raise InputError(
                f"replicates = {replicates} would change nothing: every [[instances]] table has "
                "its own number, or is a benchmark set. Another seed gives new runs on a set."
            )
        names = [group.name for group in self.groups]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"Two [[instances]] tables are named {repeated[0]!r}.")
        count = sum(len(group.cells) * group.replicates + len(group.known) for group in self.groups)
        self._check_size(count)

    def _check_size(self, instances: int) -> None:
        if (rows := instances * len(self.methods)) > MAX_ROWS:
            raise InputError(f"The study would have {rows:,} rows; the limit is {MAX_ROWS:,}.")

    @classmethod
    def load(cls, study: PathLike, proof_effort: float | None = None, **changes: Any) -> Study:
        """Read a study file.

        Parameters
        ----------
        study : str or path
            A TOML file, or the name of a bundled study.
        proof_effort : float, optional
            In place of the budget that the study gives its proofs.
        **changes
            Top-level settings of `Study` to change, such as `seed`.

        Returns
        -------
        Study
            The study, whose `folder` is that of the file.
        """
        path = find_study(study)
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {study} as TOML in UTF-8: {error}") from error
        with within(str(study)):
            settings = {"title": path.stem} | table(settings, _KEYS) | changes
            if proof_effort is not None:
                settings["proof"] = table(settings.get("proof", {})) | {"effort": proof_effort}
                settings["proof"].pop("time_limit", None)
            return cls(**settings, folder=path.parent)

    def instances(self, data: PathLike | None = None) -> list[Instance]:
        """List every instance, with one of each cell built as a check.

        Parameters
        ----------
        data : str or path, optional
            The folder that holds the real files.

        Returns
        -------
        list of Instance
            Each has its `network` and `model`.
        """
        sources = Sources(data, None if self.folder == BUNDLED.resolve() else self.folder)
        instances: list[Instance] = []
        for group in self.groups:
            with within(f"[[instances]] {group.name}"):
                instances += sources.attach(list(self._expand(group, sources)), group.optional)
        if not instances:
            raise InputError("None of this study's files was found: name their folder with --data.")
        self._check_size(len(instances))
        for instance in {instance.cell: instance for instance in instances}.values():
            with within(f"[[instances]] {instance.group}"):
                instance.build()
        return instances

    def design(self, instances: Sequence[Instance]) -> dict[str, Any]:
        """Record everything that decides the results, for comparison with an earlier run.

        Parameters
        ----------
        instances : list of Instance
            What `instances` gave.

        Returns
        -------
        dict
            JSON values.
        """
        files = {source_name(each.settings): each.source for each in instances if each.source}
        return as_json(
            {
                "blockfit version": version("blockfit"),
                "seed": self.seed,
                "proof": self.proof.definition,
                "instances": {group.name: _identity(group, instances) for group in self.groups},
                "replicates": {group.name: group.replicates for group in self.groups},
                "data": {name: cell_checksum(network) for name, network in files.items()},
                "methods": {method.name: method.definition for method in self.methods},
            }
        )

    def _methods(self, given: Any) -> list[Method]:
        if isinstance(given, list | tuple):
            given = {str(name): {} for name in given}
        with within("methods"):
            families = table(given)
        methods = []
        for family, settings in families.items():
            with within(f"[methods.{family}]"):
                methods += methods_of(family, settings, self.folder)
        if not methods:
            raise InputError("A study needs at least one method.")
        return methods

    def _group(self, given: Any, number: int, replicates: int) -> Group:
        settings = table(given, _GROUP_KEYS)
        name = plain_name(settings.pop("name", f"set{number}"))
        if "benchmark" in settings:
            table(settings, ["benchmark"])
            known = benchmark.stored(str(settings["benchmark"]), self.folder)
            return Group(name, 1, True, [], known)
        replicates = whole(settings.pop("replicates", replicates), "replicates", 1)
        optional = switch(settings.pop("optional", False), "optional")
        return Group(name, replicates, optional, cells_of(settings, self.folder), [])

    def _expand(self, group: Group, sources: Sources) -> Iterator[Instance]:
        for known in group.known:
            yield known.borrowed(group.name, self.seed)
        cells = sources.matched(group.cells) if any(map(is_pattern, group.cells)) else group.cells
        for number, cell in enumerate(cells, 1):
            for replicate in range(1, group.replicates + 1):
                seed = instance_seed(self.seed, cell, replicate)
                yield Instance(group.name, f"{group.name}-{number:03d}", replicate, cell, seed)


def _identity(group: Group, instances: Sequence[Instance]) -> list[Any]:
    """Cells are numbered through a pattern's files, so one more file makes another study."""
    named = {cell.get("data", "") for cell in group.cells}
    files = {each.settings.get("data", "") for each in instances if each.group == group.name}
    matched = sorted(files - named) if group.cells else []
    return [*group.cells, *matched, *((each.checksum, each.optimum) for each in group.known)]


def bundled_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.toml"))}


def find_study(study: PathLike) -> Path:
    path = Path(study) if Path(study).is_file() else bundled_studies().get(str(study).lower())
    if path is None:
        names = ", ".join(bundled_studies())
        raise InputError(f"{study} is neither a file nor a bundled study ({names}).")
    return path
