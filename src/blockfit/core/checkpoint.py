"""The file in which a long proof keeps its place. docs/internals/long-proofs.md has its format."""

from __future__ import annotations

import hashlib
import io
import json
import logging
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from blockfit.core.files import PathLike, replacing
from blockfit.core.problem import Problem
from blockfit.errors import InputError

# JSON values, and arrays of numbers.
State = dict[str, Any]

FILE_NAME = "proof.checkpoint"
# A change in what any engine's state means needs a new version.
FORMAT_VERSION = 1
_SIGNATURE = b"blockfit checkpoint "
# Saves come as often as they can while they take a small share of the time.
MIN_SECONDS, MAX_SECONDS, _SHARE = 1.0, 20.0, 0.01


class Checkpoint:
    """Opening it refuses a folder that cannot be written, or that holds any other proof.

    state: what was saved last; empty for a new proof.
    """

    def __init__(self, folder: PathLike, problem: Problem, max_optima: int) -> None:
        self.path = Path(folder) / FILE_NAME
        self._about = {
            "data": problem.network.checksum,
            "model": _model_digest(problem),
            "max_optima": max_optima,
            "release": version("blockfit"),
        }
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.state = self._read() if self.path.exists() else {}
            for unfinished in self.path.parent.glob(f".*-{FILE_NAME}"):
                unfinished.unlink()
        except OSError as error:
            raise InputError(f"Cannot keep a checkpoint in {folder}: {error.strerror}.") from error
        self._write()
        self._next_save = time.monotonic() + MIN_SECONDS

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next_save

    def save(self, state: State) -> None:
        """A full disk must not end the proof, so a failure is only a warning."""
        self.state, began = state, time.monotonic()
        try:
            self._write()
        except InputError as error:
            logging.getLogger("blockfit").warning(f"{error} The last checkpoint is kept.")
        now = time.monotonic()
        self._next_save = now + min(max((now - began) / _SHARE, MIN_SECONDS), MAX_SECONDS)

    def damaged(self) -> InputError:
        return InputError(f"The checkpoint {self.path} is damaged. Remove it to start again.")

    def _write(self) -> None:
        arrays: dict[str, Any] = {}

        def set_aside(value: np.ndarray | np.generic) -> Any:
            if not isinstance(value, np.ndarray):
                return value.item()
            arrays[name := str(len(arrays))] = value
            return {"array": name}

        text = json.dumps({"about": self._about, "state": self.state}, default=set_aside)
        archive = io.BytesIO()
        np.savez(archive, json=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **arrays)
        digest = hashlib.sha256(archive.getbuffer()).hexdigest()
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            file.write(_SIGNATURE + f"{FORMAT_VERSION} {digest}\n".encode())
            file.write(archive.getbuffer())

    def _read(self) -> State:
        about, state = self._contents()
        for name, other in (
            ("data", "other data"),
            ("model", "another model, or other constraints"),
            ("max_optima", "another number of optimal partitions to list"),
        ):
            if about[name] != self._about[name]:
                raise InputError(
                    f"The checkpoint in {self.path.parent} was made with {other}. "
                    "Repeat the call that made it, or give another folder."
                )
        if state and about["release"] != self._about["release"]:
            logging.getLogger("blockfit").warning(
                f"The checkpoint was made by blockfit {about['release']}. Its best partition and "
                "its bound are kept, but the search starts again."
            )
            state["engines"] = {}
        return state

    def _contents(self) -> tuple[State, State]:
        with self.path.open("rb") as file:
            line = file.readline(200)
            number, _, digest = line.removeprefix(_SIGNATURE).strip().partition(b" ")
            if not line.startswith(_SIGNATURE) or not number.isdigit():
                raise self.damaged()
            if int(number) != FORMAT_VERSION:
                raise InputError(
                    f"The checkpoint {self.path} has format version {int(number)}, and this "
                    f"release reads version {FORMAT_VERSION}. Resume with the release that made it."
                )
            if hashlib.file_digest(file, "sha256").hexdigest().encode() != digest:
                raise self.damaged()
            file.seek(len(line))
            try:
                with np.load(file, allow_pickle=False) as archive:
                    whole = json.loads(
                        archive["json"].tobytes(),
                        object_hook=lambda each: (
                            archive[each["array"]] if "array" in each else each
                        ),
                    )
                return {name: whole["about"][name] for name in self._about}, whole["state"]
            except (ValueError, KeyError, TypeError, EOFError) as error:
                raise self.damaged() from error


def _model_digest(problem: Problem) -> str:
    """Of all that a solver sees, so that two spellings of one model are the same."""
    digest = hashlib.sha256(f"{problem.free_k} {problem.relation.costs.unit}".encode())
    for part in _model_parts(problem):
        array = np.asarray(-1 if part is None else part).astype("<i8")
        digest.update(str(array.shape).encode() + array.tobytes())
    return digest.hexdigest()


def _model_parts(problem: Problem) -> Iterator[Any]:
    costs = problem.relation.costs
    yield from (costs.options, costs.option_counts, costs.kinds, costs.has_loops, costs.exact)
    for layer in costs.layers:
        cells = sparse.csr_array(layer.deviations, copy=True)
        cells.sum_duplicates()
        cells.eliminate_zeros()
        yield from (layer.zero, cells.indptr, cells.indices, cells.data)
    for mode in problem.modes:
        yield from mode.rules
