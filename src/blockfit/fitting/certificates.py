"""Writes the evidence for a fit's lower bound, in the format of docs/internals/certificates.md."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import math
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from blockfit.core.cells import decimal
from blockfit.core.criterion import evaluate
from blockfit.core.files import PathLike, replacing
from blockfit.core.mode import Mode
from blockfit.core.network import narrowest
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget, Outcome
from blockfit.core.symmetry import canonical
from blockfit.errors import InputError
from blockfit.models.evidence import EvidenceMonitor, keeper_of
from blockfit.verify import checker

# Arrays up to this size are written as text, where a reader can see them.
_LONGEST_LIST = 1000


def prepared(
    problem: Problem, method: str, budget: Budget, path: PathLike, checkpoint: PathLike | None
) -> Budget:
    """A budget under which solvers keep their evidence, or a refusal before any work."""
    if checkpoint is not None:
        raise InputError(
            "A checkpoint does not keep the evidence that a certificate needs. Ask for only one."
        )
    if reason := _refusal(problem, method):
        raise InputError(f"A certificate needs {reason}.")
    if Path(path).is_dir() or not Path(path).resolve().parent.is_dir():
        raise InputError(f"Cannot write {path}: it must be a file in a folder that exists.")
    source = problem.network.provenance.get("path")
    if source and Path(source).resolve() == Path(path).resolve():
        raise InputError(f"Writing {path} would replace the data.")
    return budget.replace(monitor=EvidenceMonitor(budget.monitor))


def _refusal(problem: Problem, method: str) -> str | None:
    if method not in ("auto", "exact"):
        return f"the method exact or auto, not {method}"
    if len(problem.relations) > 1 or problem.relation.weight != 1:
        return "a model with one relation, and no weight on it"
    relation = problem.relation
    if relation.approach not in ("signed", "binary", "valued", "squares", "absolute"):
        return f"another approach than {relation.approach}"
    if not problem.additive:
        return "block types that charge cell by cell: P, N, nul, com or dnc, with a fixed centre"
    (rows, columns), options = problem.network.shape, relation.costs.options
    if problem.free_k and rows > checker.MAX_CLUSTERS:
        return f"a given k for more than {checker.MAX_CLUSTERS} units"
    if max(problem.k) > checker.MAX_CLUSTERS:
        return f"at most {checker.MAX_CLUSTERS} clusters in a mode"
    # The checker holds every cell's cost in every type, and treats loops alike in all blocks.
    types = len({*map(tuple, options[..., :2].reshape(-1, 2).tolist())})
    types *= 2 if relation.diagonal == "separate" else 1
    entries = max(rows * columns, math.prod(problem.k) * rows * relation.one_mode)
    if entries * types > checker.MAX_ENTRIES:
        return f"smaller data: at most {checker.MAX_ENTRIES // types:,} cells with this model"
    return None


def certified(problem: Problem, outcome: Outcome, budget: Budget, path: PathLike) -> Outcome:
    """Write the certificate, and return the outcome with the bound that it supports."""
    monitor = keeper_of(budget)
    assert monitor and outcome.partition is not None
    sized, costs = problem.sized_for(outcome.partition), problem.relation.costs
    partition = canonical(sized, outcome.partition)
    in_floats = problem.relation.ties.cells.dtype.kind == "f"
    criterion = evaluate(sized, partition, exact=in_floats).criterion
    bound, proof = monitor.best(criterion // costs.unit)
    content = {
        "checksum": problem.network.checksum,
        "model": _model(problem),
        "partition": [partition[mode.number] for mode in problem.modes],
        "criterion": str(criterion),
        "unit": str(costs.unit),
        "bound": bound,
        "proof": proof,
    }
    write(path, content)
    return dataclasses.replace(outcome, bound=bound * costs.unit)


def _model(problem: Problem) -> dict[str, Any]:
    relation, model = problem.relation, problem.model

    def block(row: int, column: int) -> dict[str, str]:
        penalty = decimal(model.block_penalties[row][column]) if model.block_penalties else 1
        names = relation.types[row][column]
        return {name: str(penalty * decimal(model.penalties.get(name, 1))) for name in names}

    level = model.sufficient if relation.approach == "valued" else model.centre
    return {
        "one_mode": relation.one_mode,
        "free_k": problem.free_k,
        "approach": relation.approach,
        "alpha": str(relation.alpha),
        "level": str(decimal(level) if level else Fraction(0)),
        "diagonal": relation.diagonal,
        "blocks": [[block(a, b) for b in range(problem.k[1])] for a in range(problem.k[0])],
        "constraints": list(map(_constraints, problem.modes)),
    }


def _constraints(mode: Mode) -> dict[str, Any]:
    rules = mode.rules
    sizes = np.stack([rules.min_size, rules.max_size])
    always = {"sizes": sizes, "together": rules.together, "apart": rules.apart}
    return always if rules.allowed is None else always | {"allowed": rules.allowed.astype(np.int8)}


def write(path: PathLike, content: dict[str, Any]) -> None:
    """content: JSON values and integer arrays."""
    arrays: list[np.ndarray] = []
    end = 0

    def stored(array: Any) -> Any:
        nonlocal end
        if 0 < array.size <= _LONGEST_LIST:
            return array.tolist()
        largest = max(int(array.max(initial=0)), -int(array.min(initial=0)))
        kind = np.dtype(narrowest(largest)).newbyteorder("<")
        arrays.append(np.ascontiguousarray(array, kind).ravel())
        start, end = end, end + arrays[-1].nbytes
        return {"offset": start, "bytes": kind.itemsize, "shape": array.shape}

    text = json.dumps(content, default=stored, separators=(",", ":")).encode() + b"\n"
    digest = hashlib.sha256(text)
    for array in arrays:
        digest.update(array.data)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(checker.FIRST_LINE + digest.hexdigest().encode() + b"\n" + text)
        file.writelines(array.data for array in arrays)
