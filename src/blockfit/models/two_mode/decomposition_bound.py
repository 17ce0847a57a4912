"""A bound at any size: cut the rows into groups, solve each exactly, and add the optima."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from blockfit.core.threads import WorkerPool
from blockfit.models.incumbent import Incumbent
from blockfit.models.scheduler import SLICE
from blockfit.models.two_mode import russian_doll
from blockfit.models.two_mode.model import Model
from blockfit.models.two_mode.ordering import evenly_mixed
from blockfit.models.two_mode.parameters import DECOMPOSITION
from blockfit.models.two_mode.search import RussianDoll, fits, setup_work
from blockfit.models.two_mode.ties import Ties

_RESTART_WORK = 30_000
_SPARSE_SETUP_WORK = 1_500_000


@dataclass
class _Plan:
    """One mode, in stretches of rows that are held in memory at once."""

    model: Model
    ties: Ties
    stretches: list[np.ndarray]
    bounds: list[int]
    longest: int  # the most rows for which the model is a relaxation
    allowance: int
    bound: int = 0
    work: int = 0  # in the latest pass
    was_cut: bool = False  # in that pass, a stretch took more than one group

    def can_grow(self) -> bool:
        """Where whole stretches were solved, this joins them in pairs."""
        rows = 2 * len(self.stretches[0])
        if self.was_cut or len(self.stretches) == 1 or rows > self.longest:
            return self.was_cut
        if not fits(self.model, rows, self.ties.widest(rows)):
            return False
        starts = range(0, len(self.stretches), 2)
        self.stretches = [np.concatenate(self.stretches[at : at + 2]) for at in starts]
        self.bounds = [sum(self.bounds[at : at + 2]) for at in starts]
        return True


class DecompositionBound:
    """Each pass allows every group more work, so groups grow. A stretch keeps its best bound."""

    name = "decomposition_bound"

    def __init__(self, sides: list[tuple[Model, Ties]], incumbent: Incumbent) -> None:
        self.incumbent = incumbent
        self.bound = self.root_bound = self.work = self.nodes = 0
        self.spent = False
        self._plans = []
        for model, ties in sides:
            order = evenly_mixed(ties, incumbent.partition)
            if plan := _plan(model.relaxed(ties.shape), ties, order):
                self._plans.append(plan)
        self._plans.sort(key=lambda plan: plan.allowance)
        self._passes = 1
        self._list_tasks()

    def advance(self, work: float, pool: WorkerPool, work_left: float = math.inf) -> None:
        began = self.work
        while self.work - began < work and not self.incumbent.must_stop():
            if not self._tasks and not self._begin_pass(work_left - self.work + began, pool.jobs):
                self.spent = True
                return
            tasks = [self._tasks.pop() for _ in range(min(pool.jobs, len(self._tasks)))]
            results = pool.map(partial(self._solve, work_left - self.work + began), tasks)
            for (plan, at), (bound, spent, nodes) in zip(tasks, results, strict=True):
                plan.bound += max(bound - plan.bounds[at], 0)
                plan.bounds[at] = max(bound, plan.bounds[at])
                plan.work += spent
                self.bound = self.root_bound = max(self.bound, plan.bound)
                self.work += spent
                self.nodes += nodes

    def _begin_pass(self, work_left: float, jobs: int) -> bool:
        """Drop the weaker plan, and let groups grow as far as the work that is left allows."""
        self._plans = sorted(filter(_Plan.can_grow, self._plans), key=lambda plan: -plan.bound)
        if not self._plans:
            return False
        idle = jobs > len(self._plans[0].stretches)
        if (self._passes > 2 or work_left * jobs < 8 * self.work) and not idle:
            del self._plans[1:]
        threads = min(jobs, sum(len(plan.stretches) for plan in self._plans))
        growth = 0.8 * work_left * threads / sum(plan.work for plan in self._plans)
        too_little = growth < DECOMPOSITION.least_growth
        # Under a deadline, time that is not used is lost, and part of a pass raises the bound.
        if too_little and self.incumbent.budget.effort is not None:
            return False
        if too_little or growth >= 2 * DECOMPOSITION.growth:
            growth = DECOMPOSITION.growth
        for plan in self._plans:
            plan.allowance = int(plan.allowance * growth)
        self._passes += 1
        self._list_tasks()
        return True

    def _list_tasks(self) -> None:
        self._tasks = [(plan, at) for plan in self._plans for at in range(len(plan.stretches))][
            ::-1
        ]
        for plan in self._plans:
            plan.work, plan.was_cut = 0, False

    def _solve(self, work_left: float, task: tuple[_Plan, int]) -> tuple[int, int, int]:
        """Grow a group until its allowance is spent, then begin the next. (bound, work, nodes)"""
        plan, at = task
        rows = plan.stretches[at]
        cells = plan.ties.part(rows)
        search = RussianDoll(plan.model, cells, np.arange(len(rows)))
        end, bound = len(rows), 0
        setup = setup_work(*cells.shape[1:]) + _SPARSE_SETUP_WORK * plan.ties.sparse
        while end and not self.incumbent.must_stop():
            setup += _RESTART_WORK
            left = int(min(plan.allowance, work_left - search.kernel_work))
            if left <= 0:
                break
            search.restart(end)
            while left > 0 and not self.incumbent.must_stop():
                if search.run(min(left, SLICE)) == russian_doll.FINISHED:
                    break
                left -= SLICE
            first, value = search.solved()
            if first > 0:
                plan.was_cut = True
            end, bound = min(first, end - 1), bound + value
        return bound, setup + search.kernel_work, search.nodes


def _plan(model: Model, ties: Ties, order: np.ndarray) -> _Plan | None:
    longest = len(order)
    if model.pattern_count() > DECOMPOSITION.max_patterns and not model.fixed:
        # Let any block take any type. A group then needs no more clusters than it has rows.
        k = max(min(model.k[0], int(math.log(DECOMPOSITION.max_patterns, len(model.rates)))), 1)
        longest = k if k < model.k[0] else longest
        permitted = np.ones((k, model.k[1], len(model.rates)), bool)
        model = model._replace(permitted=permitted).relaxed(ties.shape)
    rows = min(longest, DECOMPOSITION.sparse_stretch if ties.sparse else DECOMPOSITION.stretch)
    if math.prod(ties.shape) > DECOMPOSITION.vast_cells:
        rows = min(rows, DECOMPOSITION.vast_stretch)
    while rows and not fits(model, rows, ties.widest(rows)):
        rows //= 2
    if not rows:
        return None
    stretches = np.array_split(order, -(-len(order) // rows))
    entries = model.pattern_count() * ties.widest(rows)
    allowance = DECOMPOSITION.first_allowance + DECOMPOSITION.allowance_per_entry * entries
    return _Plan(
        model=model,
        ties=ties,
        stretches=stretches,
        bounds=[0] * len(stretches),
        longest=longest,
        allowance=allowance,
    )
