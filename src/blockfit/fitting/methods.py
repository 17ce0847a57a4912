"""What each method does: which heuristic runs first, and which exact solver follows it."""

import dataclasses
import math
import threading
from fractions import Fraction
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple, Protocol

from blockfit import heuristics
from blockfit.clock import clock, off_the_clock
from blockfit.core.criterion import evaluate
from blockfit.core.method_names import EXACT_METHODS, GENERAL_SOLVERS, HEURISTICS
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import GRACE_SECONDS, Budget, Lazy, Outcome
from blockfit.core.threads import start_thread
from blockfit.errors import InputError
from blockfit.fitting.compiling_ahead import compiling_ahead
from blockfit.fitting.linked_proof import LinkedProof


class Solver(Protocol):
    """A module in `models`, or a `LinkedProof`."""

    def solve(self, problem: Problem, budget: Budget, start: Partition | None) -> Outcome: ...


class MethodParameters(NamedTuple):
    # `auto` proves for about a second, which a user at a terminal hardly notices.
    auto_effort: float = 1.2
    # A vast array gets enough for the spectral bound to see all of its cells.
    auto_effort_per_cell: float = 1e-7
    # Whoever asks for all optima needs a whole proof, and will wait longer for it.
    all_optima_factor: int = 20
    # Up to this size a proof is tried after one run of the search, as many end within this effort.
    quick_cells: int = 20_000
    quick_effort: float = 0.03
    # `auto` does not load a general solver for a model that it has no hope of bounding.
    auto_cpsat_cells: int = 1000


METHODS = MethodParameters()


def solve(
    problem: Problem, method: str, budget: Budget, start: Partition | None, cold_start: bool
) -> Outcome:
    """An outcome that has a partition."""
    if budget.options and method not in GENERAL_SOLVERS:
        raise InputError(f"Solver options apply to the methods {' and '.join(GENERAL_SOLVERS)}.")
    if method in HEURISTICS:
        if cold_start:
            raise InputError("A cold start applies to the exact methods.")
        return _heuristic(problem, method, budget, start)
    solver = _solver(problem, method, budget)
    if solver is None:
        return _heuristic(problem, "search", budget, start)
    by_branching = problem.additive and method in ("auto", "exact")
    with compiling_ahead(problem, solver.solve, wanted=by_branching and budget.jobs > 1):
        return _with_a_bound(solver, problem, method, budget, start, cold_start, by_branching)


def _with_a_bound(
    solver: Solver,
    problem: Problem,
    method: str,
    budget: Budget,
    start: Partition | None,
    cold_start: bool,
    by_branching: bool,
) -> Outcome:
    is_small = problem.cells <= METHODS.quick_cells
    # A checkpoint would tie the long proof to the order that a quick one chose.
    if by_branching and is_small and not (cold_start or budget.restarts or budget.checkpoint):
        little = (
            METHODS.quick_effort
            if budget.effort is None
            else min(METHODS.quick_effort, budget.effort)
        )
        outcome = _search_and_prove(
            solver, problem, budget.replace(restarts=1), little, start, False
        )
        if outcome.stopped != "work limit":
            return outcome
    effort = budget.effort
    if method == "auto" and budget.deadline is None and effort is None:
        stored = sum(relation.network.stored_count for relation in problem.relations)
        effort = max(METHODS.auto_effort, METHODS.auto_effort_per_cell * stored)
        effort *= METHODS.all_optima_factor if budget.max_optima else 1
    outcome = _search_and_prove(solver, problem, budget, effort, start, cold_start)
    timed = budget.deadline is not None and effort is None and budget.restarts is None
    if by_branching and timed and outcome.stopped == "converged" and problem.in_whole_numbers:
        # No engine can raise the bound any further, so only a better partition can narrow the gap.
        target = max(budget.target or 0, float(outcome.bound))
        found = _heuristic(problem, "search", budget.replace(target=target), outcome.partition)
        assert found.partition is not None
        value = evaluate(problem, found.partition).criterion
        stopped = "proved" if value == outcome.bound else found.stopped
        return _joined(problem, found, value, dataclasses.replace(outcome, stopped=stopped), budget)
    return outcome


def _search_and_prove(
    solver: Solver,
    problem: Problem,
    budget: Budget,
    effort: float | None,
    start: Partition | None,
    cold_start: bool,
) -> Outcome:
    found, value = Outcome(start, Fraction(0), ""), None
    if not cold_start:
        halfway = None if budget.deadline is None else clock() + budget.seconds_left() / 2
        share = budget.replace(deadline=halfway, options={})
        found = _heuristic(problem, "search", share, start, before_proof=True)
    if found.partition is not None:
        value = evaluate(problem, found.partition).criterion
        budget.monitor.found(found.partition, value)
        reached = float(value) <= (budget.target or 0) and not budget.max_optima
        if reached or budget.monitor.interrupted:
            stopped = budget.must_stop() or "target"
            return dataclasses.replace(found, stopped=stopped, bound=budget.monitor.bound)
    budget.monitor.stage = "proving"
    proof = _supervised(solver, problem, budget.replace(effort=effort), found.partition)
    return _joined(problem, found, value, proof, budget)


def _heuristic(
    problem: Problem,
    method: str,
    budget: Budget,
    start: Partition | None,
    before_proof: bool = False,
) -> Outcome:
    budget.monitor.stage = method
    search = partial(heuristics.search, before_proof=before_proof)
    heuristic = search if method == "search" else heuristics.relocation
    outcome = heuristic(problem, budget, start)
    if outcome.partition is None:
        if budget.monitor.interrupted:
            raise KeyboardInterrupt
        # No run met the constraints: a solver finds a partition that does, or names the conflict.
        from blockfit.models.feasibility import Stopped, feasible_partition

        try:
            feasible = feasible_partition(problem, budget)
        except Stopped as error:
            raise InputError(
                "No partition that meets the constraints was found in time."
            ) from error
        outcome = heuristic(problem, budget, feasible)
        outcome = dataclasses.replace(outcome, partition=outcome.partition or feasible)
    elif start is not None and not problem.in_whole_numbers:
        # The search priced with rounded costs or medians, and so may have misjudged the start.
        best = min(outcome.partition, start, key=lambda each: evaluate(problem, each).criterion)
        outcome = dataclasses.replace(outcome, partition=best)
    return outcome


def _solver(problem: Problem, method: str, budget: Budget) -> Solver | None:
    """None if `auto` has none to give a bound."""
    by_branching = "one_mode" if problem.relations[0].one_mode else "two_mode"
    best = by_branching if problem.additive else "cpsat"
    asked = budget.max_optima or budget.deadline is not None or budget.effort is not None
    most_cells = METHODS.auto_cpsat_cells if method == "auto" and not asked else math.inf

    def load(name: str) -> Any:
        if not problem.plain and name not in GENERAL_SOLVERS:
            return LinkedProof(problem, _bound_alone, most_cells)
        with off_the_clock():
            return import_module(f"blockfit.models.{name if name in GENERAL_SOLVERS else best}")

    solver = load(method)
    if method == "auto" and not problem.plain:
        return solver if any(relation.additive for relation in problem.relations) else None
    reason = solver.refusal(problem)
    if method == "auto":
        hopeless = best == "cpsat" and problem.cells > most_cells
        return None if reason or hopeless else solver
    if reason is not None:
        able = ["auto", "search"] + ["relocation"] * (problem.plain and not problem.free_k)
        able += [name for name in EXACT_METHODS if load(name).refusal(problem) is None]
        raise InputError(
            f"The method {method} cannot take this model: {reason}. These can: {', '.join(able)}."
        )
    return solver


def _bound_alone(problem: Problem, budget: Budget, start: Partition | None) -> Outcome:
    """One relation's own bound. CP-SAT is kept for the proof of all together."""
    if not problem.plain and problem.relation.one_mode:
        return Outcome(start, Fraction(0), "converged")
    return solve(problem, "auto", budget, start, False)


def _supervised(
    solver: Solver, problem: Problem, budget: Budget, start: Partition | None
) -> Outcome:
    """Solve on another thread, since compiled code and native solvers do not see Ctrl-C."""
    results: list[Outcome | BaseException] = []
    done, monitor = threading.Event(), budget.monitor

    def work() -> None:
        try:
            results.append(solver.solve(problem, budget, start))
        except BaseException as error:  # raised again in the caller's thread
            results.append(error)
        done.set()

    try:
        start_thread(work)
        while not done.wait(0.1):
            monitor.tick()
    except KeyboardInterrupt:
        monitor.interrupted = True
        if not done.wait(GRACE_SECONDS):
            return Outcome(monitor.partition, monitor.bound, "interrupted")
    if isinstance(results[0], BaseException):
        raise results[0]
    return results[0]


def _joined(
    problem: Problem, found: Outcome, value: Fraction | None, proof: Outcome, budget: Budget
) -> Outcome:
    """The better partition, the heuristic's if they are equal, with the solver's bound."""
    best, rival = found.partition, None if value == proof.bound else proof.partition
    if rival is not None and (value is None or evaluate(problem, rival).criterion < value):
        best = rival
    if best is None:
        if budget.monitor.interrupted:
            raise KeyboardInterrupt
        raise InputError("No partition was found within the limit. Allow more, or no cold start.")
    statistics = dict(proof.statistics)
    if best is found.partition:
        statistics = {**found.statistics, **statistics}
    stopped = "interrupted" if budget.monitor.interrupted else proof.stopped
    optima = proof.optima if proof.complete else Lazy(partial(chain, proof.optima, found.optima))
    return Outcome(best, proof.bound, stopped, optima, proof.complete, statistics)
