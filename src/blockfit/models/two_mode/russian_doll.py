"""The branch and bound: Russian doll search over the rows.

Doll `first` is the problem on the rows from `first` on, and the dolls are solved from the last
row outwards. A node has given clusters to the rows before `row`. Its bound lets every column
take its cheapest pattern for those rows, and adds the optimum of doll `row`.
"""

import numpy as np

from blockfit.jit.decorators import jit_inline, kernel
from blockfit.jit.records import record
from blockfit.jit.simd import WIDTH, like, load, minimum, store, total
from blockfit.models.structs import Struct
from blockfit.models.two_mode import medians as choosing
from blockfit.models.two_mode.columns import NEVER, Flow, transport
from blockfit.models.two_mode.medians import Medians

# Why `explore` returns.
PAUSED, LEAF, DOLL_SOLVED, FINISHED = range(4)
# A row's link to an earlier one. A TWIN is an equal row.
TOGETHER, APART, TWIN = range(3)
# The phases of `explore`.
BETWEEN, ARRIVE, CHOOSE, EXPAND, BRANCH, RETREAT = range(6)
STRIDE = 2 * WIDTH


class Cursor(Struct):
    """Where a thread's search stands between two calls."""

    phase: int
    first: int  # the doll holds the rows from `first` to before `end`
    end: int
    row: int
    cutoff: int  # the highest cost of interest in this doll
    goal: int  # and in the outermost one
    kept: int  # the cost of the kept table, which caps the outermost doll too
    part: int  # the thread explores the subtrees of `part` out of `parts`
    parts: int
    nodes: int
    work: int


class Link(Struct):
    earlier: int
    kind: int


@record
class Rows:
    """What the search reads. Tables are padded to a multiple of STRIDE columns."""

    cells: np.ndarray  # (rows, types, width)
    base: np.ndarray  # (patterns, width): prohibitive where a column may not go
    types: np.ndarray  # (clusters, patterns)
    allowed: np.ndarray  # (rows, clusters)
    previous: np.ndarray  # (clusters,): the one before it that it can be exchanged with, or -1
    sizes: np.ndarray  # (clusters,) Size
    link_starts: np.ndarray  # (rows + 1,)
    links: np.ndarray  # (links,) Link
    unit: int  # every cost is a multiple
    ceiling: int  # no entry of a table is higher
    span: int  # so many columns add up in the table's own type; a multiple of STRIDE
    max_cost: int  # no solution costs more
    split_depth: int  # where subtrees are dealt out to threads
    spread: bool  # splitting a cluster is free, so every doll uses as many as it can
    solving: bool  # the outermost doll keeps every rule and hands its leaves to the caller
    repeats: bool  # there, two column clusters may take one pattern


@record
class Walk:
    """What one thread's search writes."""

    tables: np.ndarray  # (rows + 1, patterns, width): each column's cost for the rows before
    kept: np.ndarray  # (patterns, width): the table of the best solution of this doll
    bounds: np.ndarray  # (rows, clusters): of the children not yet visited
    cluster: np.ndarray  # (rows,)
    size: np.ndarray  # (clusters,)
    dolls: np.ndarray  # (rows + 1,)
    cursor: Cursor


@record
class Quotas:
    """Limits on the sizes of the column clusters of a fixed image, and room to apply them."""

    sizes: np.ndarray  # (patterns,) Size
    table: np.ndarray  # (patterns, columns); no columns if there are no limits
    cluster: np.ndarray
    flow: Flow


@kernel
def explore(
    rows: Rows, walk: Walk, medians: Medians | None, quotas: Quotas | None, work_limit: int
) -> int:
    """Carry on until the cursor's work reaches the limit. Pass `medians` for a free image."""
    cursor, tables, bounds, dolls = walk.cursor, walk.tables, walk.bounds, walk.dolls
    phase, first, end, row = cursor.phase, cursor.first, cursor.end, cursor.row
    work, k = cursor.work, len(walk.size)
    table_work = walk.kept.size * walk.kept.itemsize // 60 + 6
    outermost = rows.solving and first == 0
    cutoff = min(cursor.goal, cursor.kept) if outermost else cursor.cutoff
    status = PAUSED
    while work < work_limit and status == PAUSED:
        if phase == BETWEEN:
            if first == 0:
                status = FINISHED
                break
            row = first = first - 1
            outermost = rows.solving and first == 0
            if first + 1 == end:
                _copy(rows.base, walk.kept)
            cursor.kept = _extend(rows, walk.kept, row)
            cutoff = min(cursor.goal, cursor.kept) if outermost else cursor.kept - rows.unit
            if medians is not None and first + 1 == end and not outermost:
                cutoff = cursor.kept = rows.max_cost
            _copy(rows.base, tables[row])
            phase = EXPAND

        if phase == ARRIVE:
            phase = EXPAND
            if row - first == min(rows.split_depth, end - first) and not _is_mine(walk, first, row):
                phase = RETREAT
            elif medians is not None:
                work += table_work
                if row == end or choosing.cost_of_last_found(tables[row], medians) > (
                    cutoff - dolls[row]
                ):
                    repeats = outermost and row == end and rows.repeats
                    contested = choosing.begin_choosing(tables[row], medians, _used(walk), repeats)
                    if contested or row == end:
                        phase = CHOOSE
            if quotas is not None and phase == EXPAND and outermost and quotas.table.size:
                work += (
                    4 * quotas.table.size + 16 * quotas.flow.move.size + 56 * len(quotas.flow.price)
                )
                if _with_quotas(tables[row], quotas, cutoff - dolls[row]) > cutoff - dolls[row]:
                    phase = RETREAT
            if phase == EXPAND and row == end:
                phase = RETREAT
                if outermost:
                    status = LEAF
                    continue
                cursor.kept = _cheapest(tables[row - 1], rows, row - 1, walk.cluster[row - 1])
                cutoff = cursor.kept - rows.unit
                _copy(tables[row], walk.kept)

        if medians is not None and phase == CHOOSE:
            outcome = choosing.choose(tables[row], medians, cutoff - dolls[row], rows.unit)
            work += medians.cursor.work + 20
            medians.cursor.work = 0
            if outcome == choosing.EXHAUSTED:
                phase = RETREAT
            elif row < end:
                # Inside the tree the choice only serves to prune, so a hard one is given up.
                tired = medians.cursor.steps > 4 * len(medians.chosen) + 12
                if outcome == choosing.FOUND or tired:
                    phase = EXPAND
            elif outcome == choosing.FOUND and outermost:
                status = LEAF
            elif outcome == choosing.FOUND:
                cursor.kept = choosing.cost_of_last_found(tables[row], medians)
                cutoff = cursor.kept - rows.unit
                _keep_chosen(tables[row], medians, rows.ceiling, walk.kept)

        if phase == EXPAND:
            _open_children(rows, walk, first, row, outermost)
            for cluster in range(k):
                if bounds[row, cluster] < NEVER:
                    bounds[row, cluster] = _cheapest(tables[row], rows, row, cluster)
                    work += table_work
            cursor.nodes += 1
            phase = BRANCH

        if phase == BRANCH:
            best = 0
            for cluster in range(1, k):
                if bounds[row, cluster] < bounds[row, best]:
                    best = cluster
            bound, bounds[row, best] = bounds[row, best], NEVER
            work += 8
            if bound + dolls[row + 1] > cutoff:
                phase = RETREAT
            else:
                _add(tables[row], rows, row, best, tables[row + 1])
                walk.cluster[row] = best
                walk.size[best] += 1
                work += table_work
                row, phase = row + 1, ARRIVE

        if phase == RETREAT:
            if row > first:
                row, phase = row - 1, BRANCH
                walk.size[walk.cluster[row]] -= 1
            else:
                dolls[first], phase = cutoff + rows.unit, BETWEEN
                if cursor.parts > 1:
                    status = DOLL_SOLVED
    cursor.phase, cursor.first, cursor.row = phase, first, row
    cursor.cutoff, cursor.work = cutoff, work
    return status


@jit_inline
def _open_children(rows: Rows, walk: Walk, first: int, row: int, outermost: bool) -> None:
    """Set the bounds of the clusters that the row may take to 0, and of the others to NEVER."""
    size, bounds, k = walk.size, walk.bounds, len(walk.size)
    end = walk.cursor.end
    missing = 0
    if outermost:
        for cluster in range(k):
            missing += max(rows.sizes[cluster].least - size[cluster], 0)
    unused = min(k, end - first) if rows.spread else 0
    for cluster in range(k):
        unused -= size[cluster] > 0
    for cluster in range(k):
        previous = rows.previous[cluster]
        closed = (
            (not rows.allowed[row, cluster])
            | (size[cluster] >= rows.sizes[cluster].most)
            | (previous >= 0 and size[previous] == 0)
            | ((missing >= end - row) & (size[cluster] >= rows.sizes[cluster].least))
            | ((unused >= end - row) & (size[cluster] > 0))
        )
        bounds[row, cluster] = NEVER if closed else 0
    for link in range(rows.link_starts[row], rows.link_starts[row + 1]):
        earlier, kind = rows.links[link].earlier, rows.links[link].kind
        if earlier >= first:
            # Twins may be merged only where no cluster needs one of them; else they are ordered.
            if kind == TWIN and not (rows.spread or (outermost and rows.sizes[0].least > 0)):
                kind = TOGETHER
            other = walk.cluster[earlier]
            for cluster in range(k):
                if (
                    (kind == TOGETHER and cluster != other)
                    or (kind == APART and cluster == other)
                    or (kind == TWIN and cluster < other)
                ):
                    bounds[row, cluster] = NEVER


@jit_inline
def _cheapest(table: np.ndarray, rows: Rows, row: int, cluster: int) -> int:
    """The sum of each column's cheapest pattern, with the row added to the cluster."""
    cells, types, value, start = rows.cells[row], rows.types[cluster], 0, 0
    while start < table.shape[1]:
        lanes, stop = like(table, 0), min(start + rows.span, table.shape[1])
        for at in range(start, stop, STRIDE):
            left = load(table, (0, at)) + load(cells, (types[0], at))
            right = load(table, (0, at + WIDTH)) + load(cells, (types[0], at + WIDTH))
            for pattern in range(1, len(table)):
                kind = types[np.uintp(pattern)]
                left = minimum(left, load(table, (pattern, at)) + load(cells, (kind, at)))
                right = minimum(
                    right, load(table, (pattern, at + WIDTH)) + load(cells, (kind, at + WIDTH))
                )
            lanes += left + right
        value, start = value + total(lanes), stop
    return value


@jit_inline
def _add(table: np.ndarray, rows: Rows, row: int, cluster: int, target: np.ndarray) -> None:
    for pattern in range(len(table)):
        kind = rows.types[cluster, pattern]
        for at in range(0, table.shape[1], WIDTH):
            cost = load(rows.cells, (row, kind, at))
            store(target, (pattern, at), load(table, (pattern, at)) + cost)


@jit_inline
def _copy(table: np.ndarray, target: np.ndarray) -> None:
    for at in range(0, table.size, WIDTH):
        store(target, (0, at), load(table, (0, at)))


@jit_inline
def _extend(rows: Rows, kept: np.ndarray, row: int) -> int:
    """Add a row to the last doll's solution, as a first solution of the next."""
    best, value = 0, NEVER
    for cluster in range(len(rows.previous)):
        if rows.allowed[row, cluster]:
            cost = _cheapest(kept, rows, row, cluster)
            if cost < value:
                best, value = cluster, cost
    _add(kept, rows, row, best, kept)
    return value


@jit_inline
def _keep_chosen(table: np.ndarray, medians: Medians, ceiling: int, kept: np.ndarray) -> None:
    for at in range(0, kept.size, WIDTH):
        store(kept, (0, at), like(kept, ceiling))
    for place in range(medians.cursor.last_found):
        pattern = medians.found[place]
        for at in range(0, table.shape[1], WIDTH):
            store(kept, (pattern, at), load(table, (pattern, at)))


@jit_inline
def _used(walk: Walk) -> int:
    used = 0
    for cluster in range(min(len(walk.size), 62)):
        used |= (walk.size[cluster] > 0) << cluster
    return used


@jit_inline
def _is_mine(walk: Walk, first: int, row: int) -> bool:
    path = 0
    for earlier in range(first, row):
        path = (path * 48271 + walk.cluster[earlier] + 1) % 2147483647
    return (path * 48271 % 2147483647 >> 8) % walk.cursor.parts == walk.cursor.part


@jit_inline
def _with_quotas(table: np.ndarray, quotas: Quotas, cutoff: int) -> int:
    for pattern in range(len(table)):
        for column in range(quotas.table.shape[1]):
            quotas.table[pattern, column] = table[pattern, column]
    return transport(quotas.table, quotas.sizes, cutoff, quotas.cluster, quotas.flow)
