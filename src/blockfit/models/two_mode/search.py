"""Sets up the doll search, runs it in slices and on threads, and completes its leaves."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from blockfit.core.checkpoint import State
from blockfit.core.cluster import Calls, Cluster
from blockfit.core.constraints import groups
from blockfit.core.threads import WorkerPool
from blockfit.models.groupings import predecessors
from blockfit.models.incumbent import Incumbent
from blockfit.models.scheduler import SLICE
from blockfit.models.two_mode import russian_doll
from blockfit.models.two_mode.columns import Size, assignments, new_flow
from blockfit.models.two_mode.medians import new_medians
from blockfit.models.two_mode.model import Model, patterns_of
from blockfit.models.two_mode.parameters import SEARCH
from blockfit.models.two_mode.russian_doll import Cursor, Link, Quotas, Rows, Walk
from blockfit.models.two_mode.ties import first_equal, merged_columns
from blockfit.models.two_mode.worker import Worker, explore_elsewhere, restore_worker, worker_state

MAX_TABLE_ENTRIES = 2**26
MAX_PATTERNS = 2**13
_STEP_WORK = 100_000  # of one step in completing a leaf


def fits(model: Model, rows: int, columns: int) -> bool:
    patterns = model.pattern_count()
    entries = (rows + 1) * max(patterns, len(model.rates), 2) * columns
    return patterns <= MAX_PATTERNS and entries <= MAX_TABLE_ENTRIES


def name_of(model: Model) -> str:
    return "russian_doll_columns" if model.flipped else "russian_doll_rows"


def setup_work(rows: int, columns: int) -> int:
    return 500_000 + 40 * rows * columns


class RussianDoll:
    """The kernel's arrays for `cells` (2, rows, columns), with the rows taken in `order`.

    With no `incumbent` the search only finds the optimum of a relaxed model.
    """

    def __init__(
        self, model: Model, cells: np.ndarray, order: np.ndarray, incumbent: Incumbent | None = None
    ) -> None:
        self.patterns = patterns = patterns_of(model)
        rules, column_rules = model.rules
        count, fixed = len(order), model.fixed
        cells = cells[:, order]
        twins = not rules.constrained and not (incumbent and incumbent.budget.max_optima)
        links = _twins(cells) if twins else _pairs(model, order)
        sized = fixed and not model.is_loose(1)
        weight = np.ones(cells.shape[2], np.int64)
        if not sized and column_rules.allowed is None:
            cells, weight = merged_columns(cells)
        columns = len(weight)
        width = -(-columns // russian_doll.STRIDE) * russian_doll.STRIDE
        costs = model.rates @ cells.swapaxes(0, 1)
        max_cost = costs.max(1).sum(0)
        dtype, unit, strides = _integers(max_cost, fixed)
        barrier = (max_cost + 1) * unit

        def padded(array: np.ndarray) -> np.ndarray:
            wide = np.zeros((*array.shape[:-1], width), dtype)
            wide[..., :columns] = array
            return wide

        classes = model.classes(0)
        self.rows = Rows(
            cells=padded(costs * unit),
            base=padded(~model.allowed(1, columns).T[patterns.cluster] * barrier),
            types=patterns.types,
            allowed=np.ascontiguousarray(model.allowed(0, cells.shape[1])[order]),
            previous=predecessors(classes),
            sizes=Size.array(model.k[0], least=rules.min_size, most=rules.max_size),
            link_starts=np.searchsorted(links[:, 0], np.arange(count + 1)),
            links=Link.array(len(links), earlier=links[:, 1], kind=links[:, 2]),
            unit=unit,
            ceiling=2 * int(barrier.max()),
            span=min(strides * russian_doll.STRIDE, width),
            max_cost=2 * int(barrier.sum()),
            split_depth=math.ceil(math.log(SEARCH.subtrees, max(model.k[0], 2))),
            spread=not classes.any() and not rules.constrained,
            solving=incumbent is not None,
            repeats=not model.is_loose(1),
        )
        table = self.rows.base.shape
        walk = Walk(
            tables=np.empty((count + 1, *table), dtype),
            kept=np.empty(table, dtype),
            bounds=np.zeros((count, model.k[0]), np.int64),
            cluster=np.zeros(count, np.intp),
            size=np.zeros(model.k[0], np.intp),
            dolls=np.zeros(count + 1, np.int64),
            cursor=Cursor.new(parts=1),
        )
        choice, quotas = None, None
        if fixed:
            least, most = (np.bincount(patterns.classes, limit) for limit in column_rules[:2])
            quotas = Quotas(
                sizes=Size.array(table[0], least=least, most=most),
                table=np.zeros((table[0], columns * sized), np.int64),
                cluster=np.zeros(columns, np.intp),
                flow=new_flow(table[0]),
            )
        else:
            choice = new_medians(patterns, padded(weight))
        self.workers = [Worker(walk, choice, quotas)]
        self.restart(count)

    def restart(self, end: int) -> None:
        """Begin again, on the rows before `end`."""
        walk = self.walks[0]
        walk.cursor.phase, walk.cursor.first, walk.cursor.end = russian_doll.BETWEEN, end, end
        walk.size[:] = walk.dolls[end] = 0

    def run(self, work: int, thread: int = 0) -> int:
        worker = self.workers[thread]
        return russian_doll.explore(self.rows, *worker, worker.walk.cursor.work + work)

    @property
    def walks(self) -> list[Walk]:
        return [worker.walk for worker in self.workers]

    @property
    def kernel_work(self) -> int:
        return sum([int(worker.walk.cursor.work) for worker in self.workers])

    @property
    def nodes(self) -> int:
        return sum(int(walk.cursor.nodes) for walk in self.walks)

    def solved(self) -> tuple[int, int]:
        """(the first row of the largest solved doll, its optimum)"""
        walks = self.walks
        first = max(
            int(w.cursor.first) + int(w.cursor.phase != russian_doll.BETWEEN) for w in walks
        )
        return first, min(int(walk.dolls[first]) for walk in walks) // self.rows.unit


class RussianDollSearch(RussianDoll):
    """The complete search. When `done`, the incumbent has been offered all it could want."""

    spent = False
    may_spread = False  # over the budget's cluster
    lost_work = 0  # by searches in other orders, which this one has beaten

    def __init__(
        self, model: Model, cells: np.ndarray, order: np.ndarray, incumbent: Incumbent
    ) -> None:
        super().__init__(model, cells, order, incumbent)
        self.model, self.cells, self.order, self.incumbent = model, cells, order, incumbent
        self.done, self.unsolved = False, len(order)
        self.root_bound = self._bound = 0
        self.name = name_of(model)
        self._other_work = setup_work(*cells.shape[1:])
        self._history = [(0, self.unsolved)]  # (work, unsolved)
        unsure = incumbent.partition is None and model.rules[1].constrained
        self._leaves = self._check_columns() if unsure else None
        self._running = [0]
        self._at_leaf: list[int] = []  # the threads whose leaves are being completed
        self._earlier_work = 0  # in the calls before a checkpoint; the history counts it

    @property
    def work(self) -> int:
        return self.kernel_work + self._other_work + self.lost_work

    @property
    def bound(self) -> int:
        return russian_doll.NEVER if self.done else self._bound

    @property
    def promising(self) -> bool:
        """Whether the rows that are left look few, beside those that the latest work has added."""
        since = self._total_work / 4
        before = min(unsolved for work, unsolved in self._history if work <= since)
        return self.unsolved <= 3 * (before - self.unsolved) + 2

    @property
    def _total_work(self) -> int:
        return self._earlier_work + self.work - self.lost_work

    @property
    def _doll_work(self) -> int:
        return self._total_work - self._history[-1][0]

    @property
    def cluster(self) -> Cluster | None:
        return self.incumbent.budget.spreading if self.may_spread else None

    def state(self) -> State:
        return {
            "order": self.order,
            "workers": [worker_state(worker) for worker in self.workers],
            "running": self._running,
            "at_leaf": self._at_leaf,
            "history": self._history,
            "work": self._total_work,
            "bounds": (self.root_bound, self._bound),
            "done": self.done,
        }

    def resume(self, state: State) -> None:
        """For a new search in the saved order. A leaf that was being completed is begun again."""
        self._recruit(len(state["workers"]))
        for worker, saved in zip(self.workers, state["workers"], strict=True):
            restore_worker(worker, self.rows, saved)
            worker.walk.cursor.work = 0
        self._running, self._at_leaf = list(state["running"]), list(state["at_leaf"])
        self._history, self._earlier_work = list(state["history"]), state["work"]
        self.unsolved, self.done = self._history[-1][1], state["done"]
        self.root_bound, self._bound = state["bounds"]
        if self._at_leaf:
            self._leaves = self._complete(self._at_leaf)

    def advance(self, work: float, pool: WorkerPool, _work_left: float = math.inf) -> None:
        limit = self.work + work
        while not self.done and self.work < limit and not self.incumbent.must_stop():
            if self._leaves is not None:
                self._other_work += _STEP_WORK
                if next(self._leaves, True):
                    self._leaves, self._at_leaf = None, []
            else:
                self._slice(int(min(limit - self.work, SLICE, self.work + SLICE / 10)) + 1, pool)

    def _slice(self, work: int, pool: WorkerPool) -> None:
        rows, walks = self.rows, self.walks
        goal = min(self.incumbent.cutoff * rows.unit, rows.max_cost)
        cutoff = min(walk.cursor.cutoff for walk in walks)
        for walk in walks:
            walk.cursor.goal, walk.cursor.cutoff = goal, cutoff
        running = self._running
        statuses = dict(zip(running, self._explore(work, pool), strict=True))
        if at_leaf := [thread for thread in running if statuses[thread] == russian_doll.LEAF]:
            self._leaves, self._at_leaf = self._complete(at_leaf), at_leaf
        self._running = [thread for thread in running if statuses[thread] <= russian_doll.LEAF]
        if not self._running:
            self._share(len(walks))
        first, value = self.solved()
        if first == 0:
            # The first pass looks no higher than a solution that may break the rules.
            self.done = value > self.incumbent.cutoff or value * rows.unit > rows.max_cost
            self._bound = max(value, self._bound)
            for walk in walks:
                walk.cursor.phase, walk.cursor.kept = russian_doll.EXPAND, rows.max_cost
        elif first < self.unsolved:
            self.root_bound = self._bound = max(value, self._bound)
            self.unsolved = first
            self._history.append((self._total_work, first))
            if self.cluster or len(walks) != pool.jobs:
                self._rejoin()
        elif len(walks) == 1 < self._threads(pool) and self._doll_work > SEARCH.worth_sharing:
            self._recruit(self._threads(pool))

    def _threads(self, pool: WorkerPool) -> int:
        """How many parts the search should have."""
        if self.cluster and self._doll_work > SEARCH.worth_sending:
            return self.cluster.threads
        return 1 if self.cluster else pool.jobs

    def _explore(self, work: int, pool: WorkerPool) -> list[int]:
        """Carry on each running part, and say why it returned."""
        if not self.cluster or self._doll_work <= SEARCH.worth_sending:
            return pool.map(lambda thread: self.run(work, thread), self._running)
        workers = [self.workers[thread] for thread in self._running]
        calls = [partial(explore_elsewhere, self.rows, w, SEARCH.worth_sending) for w in workers]
        results = Calls(self.cluster).all_of(calls, self.incumbent.must_stop)
        if results is None:
            return [russian_doll.PAUSED] * len(workers)
        for worker, (_, state) in zip(workers, results, strict=True):
            restore_worker(worker, self.rows, state)
        return [status for status, _ in results]

    def _share(self, threads: int) -> None:
        """After a doll, give every thread its optimum and its best solution."""
        walks = self.walks
        first, value = self.solved()
        best = min(walks, key=lambda walk: walk.cursor.kept)
        for walk in walks:
            walk.dolls[first], walk.kept[...] = value * self.rows.unit, best.kept
        self._running = list(range(threads))

    def _recruit(self, threads: int) -> None:
        """Copy the search in mid-walk. From here on each copy skips the others' subtrees."""
        self.workers += [copy.deepcopy(self.workers[0]) for _ in range(threads - 1)]
        for part, walk in enumerate(self.walks):
            walk.cursor.part, walk.cursor.parts = part, threads
            if part:
                walk.cursor.nodes = walk.cursor.work = 0
        self._running = list(range(threads))

    def _rejoin(self) -> None:
        """Between two dolls the parts are alike, so the next can be split among other threads."""
        if all(walk.cursor.phase == russian_doll.BETWEEN for walk in self.walks):
            cursor = self.walks[0].cursor
            cursor.nodes, cursor.work, cursor.parts = self.nodes, self.kernel_work, 1
            self.workers, self._running = self.workers[:1], [0]

    def _check_columns(self) -> Iterator[None]:
        """Rules that no columns can keep would otherwise be found out anew at every leaf."""
        table = np.zeros((self.model.k[1], self.cells.shape[2]), np.int64)
        for columns in assignments(table, self.model.rules[1], self.patterns.classes, lambda: 0):
            if columns is not None:
                return
            yield None
        self.done = True

    def _complete(self, threads: list[int]) -> Iterator[None]:
        """Offer the columns' clusters for the leaves at which these threads stand."""
        model, patterns, incumbent = self.model, self.patterns, self.incumbent
        for walk, choice, _ in (self.workers[thread] for thread in threads):
            cluster = np.empty_like(walk.cluster)
            cluster[self.order] = walk.cluster
            pattern = patterns.classes.copy()
            if choice is not None:
                found = choice.found[: choice.cursor.last_found]
                for owner, quota in enumerate(choice.quota):
                    own = found[choice.owner[found] == owner]
                    pattern[patterns.classes == owner] = np.resize(own, quota)
            rates = model.rates[patterns.types[:, pattern]][cluster]
            table = np.einsum("rct,trj->cj", rates, self.cells)
            for columns in assignments(
                table, model.rules[1], patterns.classes, lambda: incumbent.cutoff
            ):
                if columns is not None:
                    incumbent.offer(model.partition(cluster, columns))
                yield None


def _integers(max_cost: np.ndarray, fixed: bool) -> tuple[type[np.signedinteger], int, int]:
    """(the tables' type, the factor for the costs, the strides that add up without wrapping)

    Each type is compiled for, so that of a fixed image does not depend on the number of columns.
    """
    largest, overall = int(max_cost.max()) + 1, int(max_cost.sum()) + len(max_cost)
    if not fixed:
        # Steps on the prices need some headroom.
        dtype, bits = (np.int32, 27) if overall < 2**23 else (np.int64, 58)
        return dtype, min(SEARCH.price_fineness, 2**bits // overall), len(max_cost)
    # An entry holds a cost and a barrier, and a stride adds two costs to each lane.
    widest = 2 * largest
    kind = np.int16 if widest < 2**15 else np.int32 if widest < 2**31 else np.int64
    return kind, 1, np.iinfo(kind).max // widest


def _twins(cells: np.ndarray) -> np.ndarray:
    """(row, the last equal row before it, TWIN), by row."""
    first = first_equal(cells.swapaxes(0, 1).reshape(cells.shape[1], -1))
    return _chained(first, russian_doll.TWIN)


def _pairs(model: Model, order: np.ndarray) -> np.ndarray:
    rules = model.rules[0]
    apart = np.sort(np.argsort(order)[rules.apart])[:, ::-1]
    links = np.vstack(
        [
            _chained(groups(rules, len(order))[order], russian_doll.TOGETHER),
            np.column_stack([apart, np.full(len(apart), russian_doll.APART)]),
        ]
    )
    return links[np.argsort(links[:, 0], kind="stable")]


def _chained(group: np.ndarray, kind: int) -> np.ndarray:
    before = predecessors(group)
    rows = np.flatnonzero(before >= 0)
    return np.column_stack([rows, before[rows], np.full(len(rows), kind)])
