"""Reassigning a whole mode at once.

With the image (or the block centres) held still, a unit's cost in a cluster is linear in its
features, so sixteen units are priced at a time. Choosing the image afresh can only lower the
criterion further, so every such move is an improvement.
"""

from numba import int64, uint64

from blockfit.heuristics.costs.blocks import counted, loop_rule, loop_sum
from blockfit.heuristics.costs.medians import hold_centres
from blockfit.heuristics.moves.noise import PLACES
from blockfit.heuristics.moves.single import move
from blockfit.heuristics.rng import below
from blockfit.heuristics.state.kinds import EVEN, HIGH, IGNORE, LINEAR, LOW, SEEN, SEPARATE, TIES
from blockfit.heuristics.state.nonlinear import Medians, Reading
from blockfit.heuristics.state.tables import STRETCH, Prices, Tables
from blockfit.jit.decorators import jit_inline, jit_noinline
from blockfit.jit.simd import WIDTH, bits, like, load, lowest_bit, minimum, store, where

NO_CLUSTER = -1
SlotPrices = tuple[float, float, float, float]


@jit_inline
def _about(centre: float, weight: float) -> SlotPrices:
    """weight * (tie - centre) ** 2, as a price for each slot."""
    return 0.0, weight, -2 * weight * centre, weight * centre * centre


@jit_inline
def _slot_prices(
    reading: Reading | None, tables: Tables, row: int, column: int, loops: bool
) -> SlotPrices:
    """What the block's chosen type charges for each slot of a cell, or of a loop.

    Models that have no such prices get those of k-means, which is only a guide to starts.
    """
    i, j, factors = uint64(row), uint64(column), tables.costs.factors
    choice = uint64(tables.scratch.chosen[i, j])
    first, second = factors[i, j, choice, 2 * loops], factors[i, j, choice, 2 * loops + 1]
    if reading is not None:
        kind, rule = tables.costs.kinds[i, j, choice], loop_rule(tables, row, column)
        if kind != LINEAR or not tables.traits.priced:
            weight = factors[i, j, choice, 0] if tables.traits.priced else 1.0
            ties = counted(tables, row, column, TIES)
            centre = ties / max(counted(tables, row, column, SEEN), 1.0)
            if tables.traits.priced and kind != EVEN:
                centre = 0.0
            elif tables.traits.priced and reading.level == reading.level:
                centre = reading.level
            if loops and rule == SEPARATE:
                cells = max(loop_sum(tables, row, column, SEEN), 1.0)
                centre = loop_sum(tables, row, column, TIES) / cells
            return _about(centre, 0.0 if loops and rule == IGNORE else weight)
    return first, second, 0.0, 0.0


@jit_noinline
def set_prices(tables: Tables, side: int) -> None:
    """From the choices in `tables.scratch.chosen`."""
    mode = tables.modes[side]
    if tables.costs.rates.shape[1]:
        _price_by_rates(tables, side)
    elif not _price_distances(tables.medians, tables, side):
        _price_tables(tables, side)
        tables.progress.work += 5 * mode.prices.price.size
    _list_steps(mode.prices)
    tables.scratch.stale &= ~(1 << side)
    tables.progress.work += 3 * mode.prices.price.size // 2


@jit_inline
def _price_by_rates(tables: Tables, side: int) -> None:
    price, rates = tables.modes[side].prices.price, tables.costs.rates
    (k, far_k), chosen = price.shape, tables.scratch.chosen
    along, across = (k, 1) if side else (1, far_k)
    for cluster in range(k):
        for other in range(far_k):
            block = uint64(other * along + cluster * across)
            price[uint64(cluster), uint64(other)] = rates[uint64(chosen.flat[block]), block]


@jit_inline
def _price_distances(medians: Medians | None, tables: Tables, side: int) -> bool:
    if medians is not None:  # noqa: SIM102  (numba drops the branch only if it stands alone)
        if tables.traits.priced:
            hold_centres(medians, tables, side)
            price = tables.modes[side].prices.price
            for cluster in range(len(price)):
                price[cluster, price.shape[1] - len(price) + cluster] = 1
            return True
    return False


@jit_inline
def _price_tables(tables: Tables, side: int) -> None:
    mode, slots, zeros = tables.modes[side], tables.costs.slots, tables.costs.zeros
    price, others = mode.prices.price, tables.modes[1 - side]
    width = len(slots) * others.k
    for cluster in range(mode.k):
        offset = 0.0
        for other in range(others.k):
            per_cell = 0.0
            for each in range(3 - tables.mode_count):
                row, column = (other, cluster) if side + each else (cluster, other)
                prices = _slot_prices(tables.reading, tables, row, column, False)
                per_cell += prices[HIGH] * zeros[HIGH] + prices[SEEN]
                for layer in range(len(slots)):
                    feature = uint64(each * width + layer * others.k + other)
                    price[uint64(cluster), feature] = prices[slots[layer]]
            offset += per_cell * others.state.size[uint64(other)]
            if tables.mode_count == 1:
                price[cluster, 2 * width + other] = -per_cell
        mode.prices.offset[cluster] = offset
        if tables.mode_count == 1:
            prices = _slot_prices(tables.reading, tables, cluster, cluster, True)
            for slot in (HIGH, LOW, TIES, SEEN):
                price[cluster, 2 * width + mode.k + slot] = prices[slot]


@jit_inline
def _list_steps(prices: Prices) -> None:
    """Neighbouring clusters of an image differ in few blocks: in a staircase, in one."""
    price, features, changes = prices.price, prices.step_feature, prices.step_price
    count = uint64(0)
    for cluster in range(uint64(len(price))):
        for feature in range(uint64(price.shape[1])):
            change = price[cluster, feature]
            if cluster:
                change -= price[cluster - uint64(1), feature]
            features[count], changes[count] = feature, change
            count += uint64(change != 0)
        prices.step_ends[cluster] = count


@jit_noinline
def reassign(tables: Tables, side: int, closed: int, heat: int) -> int:
    """Move each loose unit to its cheapest cluster, and return the number of moves.

    Given a `closed` cluster, empty it whatever the size limits. Otherwise respect them.
    With `heat`, noise is added to each cost.
    """
    mode = tables.modes[side]
    costs, choice = mode.prices.costs, tables.scratch.choice
    ceiling, tolerance = like(costs, tables.costs.ceiling), like(costs, tables.costs.tolerance)
    moved, priced = 0, 0
    noise_step, draw = like(costs, tables.costs.cost_scale), below(tables.rng, PLACES)
    for first in range(0, mode.units, WIDTH):
        waiting = mode.limits.loose[uint64(first // WIDTH)]
        while True:
            if first >= priced:
                priced = first + _price_units(tables, side, first)
            homes = load(mode.state.cluster, first)
            least, own, best, cluster = ceiling, ceiling, homes, like(homes, 0)
            for at in range(mode.k):
                if at != closed:
                    cost = load(costs, (at, first))
                    if heat:
                        draw = (draw * 5 + 77) & (PLACES - 1)
                        cost += like(costs, load(tables.noise, (heat - 1, draw))) * noise_step
                    own = where(homes == cluster, cost, own)
                    best, least = where(cost < least, cluster, best), minimum(cost, least)
                cluster += 1
            waiting &= bits(least + tolerance < own)
            store(choice, 0, best)
            while waiting and first < priced:
                lane = lowest_bit(waiting)
                waiting &= waiting - 1
                if _accept(tables, side, first + lane, int64(choice[uint64(lane)]), closed):
                    moved += 1
                    if tables.mode_count == 1:  # a move changes the prices of the units beside it
                        priced = first
            if not waiting:
                break
    return moved


@jit_noinline
def _price_units(tables: Tables, side: int, first: int) -> int:
    """Fill in the costs of some units from `first` on, and return how many.

    Two-mode costs stay true while their own mode moves, so a whole stretch shares the loops.
    What lies beyond the end of a line of features only reaches the padding of `costs`.
    """
    features, prices = tables.modes[side].state.features, tables.modes[side].prices
    costs, ends, whole = prices.costs, prices.step_ends, tables.mode_count == 2
    step_feature, step_price = prices.step_feature, prices.step_price
    a = b = c = d = like(costs, 0)
    at = uint64(0)
    for cluster in range(uint64(len(costs))):
        end = uint64(ends[cluster])
        while at < end:
            feature, price = step_feature[at], step_price[at]
            a += load(features, (feature, first)) * price
            if whole:
                b += load(features, (feature, first + WIDTH)) * price
                c += load(features, (feature, first + 2 * WIDTH)) * price
                d += load(features, (feature, first + 3 * WIDTH)) * price
            at += uint64(1)
        offset = prices.offset[cluster]
        store(costs, (cluster, first), a + offset)
        if whole:
            store(costs, (cluster, first + WIDTH), b + offset)
            store(costs, (cluster, first + 2 * WIDTH), c + offset)
            store(costs, (cluster, first + 3 * WIDTH), d + offset)
    work = (10 + int64(at) + 2 * len(costs)) * (costs.itemsize + 1) // 3
    tables.progress.work += work * (1 + whole)
    return STRETCH if whole else WIDTH


@jit_inline
def _accept(tables: Tables, side: int, unit: int, target: int, closed: int) -> bool:
    mode = tables.modes[side]
    home = int64(mode.state.cluster[uint64(unit)])
    if closed < 0 and (
        mode.state.size[uint64(home)] <= mode.limits.min_size[uint64(home)]
        or mode.state.size[uint64(target)] >= mode.limits.max_size[uint64(target)]
    ):
        tables.scratch.blocked = True
        return False
    move(tables, side, unit, target)
    if tables.mode_count == 1:
        own, price = 2 * len(mode.state.table), mode.prices.price
        for cluster in range(mode.k):
            mode.prices.offset[cluster] += price[cluster, own + home] - price[cluster, own + target]
    return True
