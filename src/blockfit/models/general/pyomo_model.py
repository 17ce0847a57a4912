"""A program as a Pyomo model: writing it to a file, and solving it with a named solver."""

from __future__ import annotations

import contextlib
import logging
import math
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError
from pyomo.common.log import LoggingIntercept
from pyomo.common.tempfiles import TempfileManager
from pyomo.core.expr import LinearExpression, MonomialTermExpression
from pyomo.opt import WriterFactory

from blockfit.core.errors import InputError
from blockfit.core.solver import Budget
from blockfit.models.general.backend import MipBackend, Run, Task, whole_bound
from blockfit.models.general.program import TRUE, Program, Terms, linear

# Each solver's name for the relative gap, whose default is not a proof.
_GAP_OPTIONS = {
    "cbc": "ratioGap",
    "cplex": "mip_tolerances_mipgap",
    "glpk": "mipgap",
    "gurobi": "MIPGap",
    "highs": "mip_rel_gap",
    "scip": "limits/gap",
    "xpress": "miprelstop",
}
# Pyomo does not pass its `timelimit` on to every interface of these.
_TIME_OPTIONS = {"cplex": "timelimit", "gurobi": "TimeLimit"}


def pyomo_model(program: Program, terms: Terms, scale: float = 1) -> Any:
    """`x` holds the variables. Constants ride on x[TRUE], which every file format can express."""
    model = pyo.ConcreteModel("blockfit")
    model.x = pyo.Var(range(len(program.start)))
    x = list(model.x.values())
    for at, variable in enumerate(x):
        program.poll()
        variable.bounds = program.lower[at], program.upper[at]
        if at in program.decisions:
            variable.domain = pyo.Integers

    def expression(coefficients: dict[int, Any]) -> Any:
        return LinearExpression(
            [MonomialTermExpression((c, x[at])) for at, c in coefficients.items()]
        )

    model.rows = pyo.ConstraintList()
    model.rows.add(x[TRUE] == 1)
    for row, lower, upper in program.linear_rows():
        program.poll()
        coefficients, constant = linear(row)
        if not any(coefficients.values()):
            coefficients, constant = {TRUE: constant + 1}, -1
        lower, upper = (None if end is None else end - constant for end in (lower, upper))
        model.rows.add((lower, expression(coefficients), upper))
    coefficients, constant = linear(terms)
    costs = {at: cost * scale for at, cost in (coefficients | {TRUE: constant}).items()}
    model.criterion = pyo.Objective(expr=expression(costs))
    return model


def model_of(task: Task) -> Any:
    assert task.objective is not None
    return pyomo_model(task.program, task.objective.terms)


def write(program: Program, unit: Fraction, path: Path, kind: str) -> None:
    model = pyomo_model(program, [*program.costs.items(), (TRUE, program.constant)], float(unit))

    def label(part: Any) -> str:
        if part.ctype is pyo.Var:
            return program.names.get(part.index(), f"x{part.index()}")
        return f"r{part.index()}" if part.ctype is pyo.Constraint else "criterion"

    options = {"labeler": label} | ({"skip_objective_sense": True} if kind == "mps" else {})
    WriterFactory(kind)(model, str(path), lambda _: True, options)


class NamedSolver(MipBackend):
    """Pyomo has no common way to watch or interrupt a solver, so this one reports at its end."""

    # Pyomo may read CBC's bound from a line with six digits, and GLPK prunes at 1e-7 of the value.
    room = 10**6

    def __init__(self, budget: Budget, name: str) -> None:
        super().__init__(budget, name)
        with LoggingIntercept(module="pyomo", level=logging.CRITICAL):
            if not pyo.SolverFactory(name).available(exception_flag=False):
                raise InputError(f"Pyomo finds no solver {name!r}. Install it, or use highs.")

    def run(self, task: Task) -> Run:
        # Pyomo writes its warnings, and the solver's log, to standard output.
        with (
            LoggingIntercept(sys.stderr if self.log else None, "pyomo"),
            contextlib.redirect_stdout(sys.stderr) if self.log else contextlib.nullcontext(),
            TempfileManager,  # removes the files of a solver that failed or was killed
        ):
            return self._run(task)

    def _run(self, task: Task) -> Run:
        model = model_of(task)
        solver = pyo.SolverFactory(self.name)
        gap = {option: 0 for name, option in _GAP_OPTIONS.items() if name in self.name}
        options = gap | {name: _number(value) for name, value in self.parameters.items()}
        settings: dict[str, Any] = {"options": options, "tee": self.log, "load_solutions": False}
        if task.warm and getattr(solver, "warm_start_capable", bool)():
            model.x.set_values(dict(enumerate(task.program.start)))
            settings["warmstart"] = True
        seconds = min(self.budget.seconds_left(), math.inf if task.effort is None else task.effort)
        if math.isfinite(seconds):
            settings["timelimit"] = seconds = max(math.ceil(seconds), 1)  # 0 means no limit
            for name, option in _TIME_OPTIONS.items():
                if name in self.name:
                    options.setdefault(option, seconds)
        started = time.perf_counter()
        try:
            results = solver.solve(model, **settings)
        except subprocess.TimeoutExpired:  # Pyomo kills a solver that overruns its limit
            return Run("stopped", None, time.perf_counter() - started, {})
        except (ApplicationError, RuntimeError, ValueError) as error:
            if task.must_stop():
                return Run("stopped", None, 0, {})
            raise InputError(f"The solver {self.name} failed: {error}") from error
        effort = time.perf_counter() - started
        if results.solver.termination_condition == pyo.TerminationCondition.infeasible:
            # Pyomo also says this of a CBC that was stopped before it found a solution.
            cut_short = effort >= seconds or task.must_stop() in ("interrupted", "time limit")
            return Run("stopped" if cut_short else "infeasible", None, effort, {})
        values = None
        if len(results.solution):
            results.solver.status = pyo.SolverStatus.ok  # or Pyomo may refuse a stopped solve
            model.solutions.load_from(results)
            levels = np.array([variable.value or 0 for variable in model.x.values()])
            # A solver that stops with no solution may hand back that of the relaxation.
            decisions = levels[list(task.program.decisions)]
            if np.allclose(decisions, decisions.round(), rtol=0, atol=1e-3):
                task.found(values := levels)
        optimal = False
        if isinstance(bound := results.problem.lower_bound, int | float):
            task.proved(whole_bound(bound))
            # "Optimal" also means "within a gap that the parameters allow", so read the bound.
            optimal = values is not None and bound > pyo.value(model.criterion) - 1
        return Run("optimal" if optimal else "stopped", values, effort, {})


def _number(value: Any) -> Any:
    """Text from the command line, as the number that it spells."""
    for kind in (int, float) if isinstance(value, str) else ():
        with contextlib.suppress(ValueError):
            return kind(value)
    return value
