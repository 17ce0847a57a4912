"""Proofs by a Pyomo MIP, solved by HiGHS or by any other solver that Pyomo finds."""

from __future__ import annotations

from pathlib import Path

from blockfit.core.clock import off_the_clock
from blockfit.core.errors import InputError
from blockfit.core.files import PathLike, replacing
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget, Outcome
from blockfit.models.general import catalogue
from blockfit.models.general.catalogue import refusal
from blockfit.models.general.charges import Charges
from blockfit.models.general.clusters import any_partition
from blockfit.models.general.conflicts import find_conflicts
from blockfit.models.general.named import named_solver
from blockfit.models.general.program import Program
from blockfit.models.general.proof import prove

__all__ = ["export", "refusal", "solve"]


def solve(problem: Problem, budget: Budget, start: Partition | None = None) -> Outcome:
    name = str(budget.options.get("solver") or "highs")
    # Pyomo's own interfaces to HiGHS pass on a bound that leaves out the nodes within a gap.
    if name.lower() in ("highs", "appsi_highs"):
        with off_the_clock():
            from blockfit.models.general.highs import Highs
        return prove(problem, budget, start, Highs(budget))
    with named_solver(budget, name) as solver:
        return prove(problem, budget, start, solver)


def export(problem: Problem, path: PathLike, formulation: str | None = None) -> None:
    """Write the model as an .lp or .mps file, whose objective is the criterion."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("lp", "mps"):
        raise InputError(f"Cannot export to {path}: the name must end in .lp or .mps.")
    if reason := refusal(problem):
        raise InputError(f"mip cannot take this model: {reason}.")
    name = catalogue.checked(problem, formulation or catalogue.exhaustive(problem))
    if name == "cycles":
        raise InputError("The cycles formulation grows as it is solved; export triangles instead.")
    from blockfit.models.general import pyomo_model

    with replacing(path) as scratch:
        charges = Charges(problem)
        model = catalogue.FORMULATIONS[name](Program(), charges, any_partition(problem))
        if name == "compact":
            model.add_conflicts(find_conflicts(charges, Budget(effort=5)).cells)
        pyomo_model.write(model.program, model.unit, scratch, kind)
