"""The records of a search on tables: data that never change, state, and work space.

Each unit has a line in a table: its total weight into every cluster of the other mode. A move
changes the other mode's table by one row of the matrix and the block sums by one line of the
table, so nothing is ever rescanned. One-mode data are two sides that move together: the first
holds the ties that units send, and the second those that they receive.

Axes of units are padded for `simd`. k and l are the numbers of row and column clusters.
"""

import math

import numpy as np

from blockfit.heuristics.parameters import Parameters
from blockfit.heuristics.rng import Generator
from blockfit.heuristics.state.nonlinear import Cover, Lines, Medians, Reading
from blockfit.jit.records import record
from blockfit.jit.simd import WIDTH

STRETCH = 4 * WIDTH  # units that are priced together
FAULT = np.dtype([("row", np.int64), ("column", np.int64), ("cost", np.float64)], align=True)

# ---- Data, which all threads share


@record
class PackedCosts:
    """A block costs the least, over its choices, of the choice's factors times the block's sums."""

    slots: np.ndarray  # (layers,) HIGH, LOW, TIES or SEEN
    zeros: np.ndarray  # (4,) each slot's value in a cell without a tie
    loops: np.ndarray  # (4, units) the diagonal, which the layers leave out; empty for two modes
    loop_rule: int
    choices: np.ndarray  # (k, l) how many
    kinds: np.ndarray  # (k, l, choices)
    factors: np.ndarray  # (k, l, choices, 4) multipliers; the first is a non-linear kind's weight
    constant: float
    tolerance: float
    violation: float  # the cost of breaking a constraint: more than any criterion
    ceiling: float  # above any unit's cost in a cluster
    cost_scale: float  # what one typical tie costs
    interplay: float  # the most by which two units that swap differ from two that move
    # (2, padded blocks) the factor of each block's first and last choice, where that is all that
    # a block's cost takes: two modes, one layer, no `zeros`, and two choices at most. Else empty.
    rates: np.ndarray = np.zeros((2, 0))


@record
class Traits:
    """The model's structure, by which the search chooses its moves."""

    priced: bool  # whether prices bound the true change, so that whole modes can be reassigned
    drifting: bool  # whether prices depend on the partition, and not just on the chosen types
    by_sums: bool  # whether block costs follow from the sums and the sizes alone
    simple: bool  # dense, two-mode and `by_sums`, so that `transfer` can make a move
    two_types: bool  # two-mode, and every block has the cheaper of the same two linear types
    symmetric: bool  # whether the numbers of the clusters make no difference
    steps: np.ndarray  # (2, k) a staircase's row and column clusters in order; else empty


@record
class Sparse:
    starts: np.ndarray  # (units + 1,)
    others: np.ndarray  # (ties,) the unit at the other end
    cells: np.ndarray  # (layers, ties)


@record
class Limits:
    """No move breaks `allowed` or parts a ring; sizes and `apart` are kept by a penalty."""

    min_size: np.ndarray
    max_size: np.ndarray
    loose: np.ndarray  # (padded / WIDTH,) a bit for each unit that has no constraint of its own
    on_units: bool = False  # whether the arrays below hold anything
    allowed: np.ndarray = np.zeros((0, 0), bool)  # (units, k)
    ring: np.ndarray = np.zeros(0, np.int64)  # the next of the units that stay together, or itself
    apart_starts: np.ndarray = ring  # (units + 1,)
    apart: np.ndarray = ring
    bound: np.ndarray = ring  # one unit of each ring that has a constraint and a choice of clusters


# ---- State, which a move changes. Every array is a view of `State.memory`.


@record
class ModeState:
    cluster: np.ndarray  # (padded,) int16
    size: np.ndarray  # (k,)
    table: np.ndarray  # (layers * other k, padded); a row is layer * other k + cluster
    features: np.ndarray  # what a price depends on: the tables, then `own`, then see `medians`


@record
class State:
    memory: np.ndarray  # (2, words): in use, and saved, so that one copy saves or restores all
    sums: np.ndarray  # (k, l, 4) of the layers, without `zeros`
    flat_sums: np.ndarray  # (4, padded blocks) the same numbers, as they lie in memory
    loop_sums: np.ndarray  # (k, 4)
    own: np.ndarray  # (k + 4, padded) 1 in a unit's cluster, lest it count itself; then its loop


# ---- Work space


@record
class Prices:
    price: np.ndarray  # (k, features): a unit in a cluster costs price @ features + offset
    offset: np.ndarray  # (k,)
    step_ends: np.ndarray  # (k,) `price` again, as each cluster's differences from the last
    step_feature: np.ndarray
    step_price: np.ndarray
    costs: np.ndarray  # (k, whole stretches) each unit's cost in each cluster at the last sweep


@record
class Scratch:
    chosen: np.ndarray  # (k, l) each block's choice when it was last priced; padded at its end
    choice: np.ndarray  # (WIDTH,)
    order: np.ndarray  # (most units + 1,)
    block_lines: np.ndarray  # (most k + 1, padded most k)
    faults: np.ndarray  # (blocks + 1,) of FAULT
    arcs: np.ndarray  # (most k + 2, most k + 1)
    arc_units: np.ndarray  # like `arcs`
    swap_bounds: np.ndarray  # (most units, most k); empty unless exchanges can use it
    stale: int = 3  # a bit for each mode whose prices are for other choices than `chosen`
    blocked: bool = False  # a size limit stopped a move in the last sweep


@record
class Progress:
    """How far a run has come. Like every number in a record, it starts afresh with each run."""

    halt: np.ndarray  # (1,) set by another thread
    work: int = 0
    bar: float = math.inf  # a descent may give up on getting below this
    accepted: float = math.inf  # the value of the saved partition


# ---- All of it


@record
class Mode:
    units: int
    k: int
    dense: np.ndarray  # (layers, padded, other mode padded); empty if `sparse` is used
    sparse: Sparse
    limits: Limits
    state: ModeState
    prices: Prices


@record
class Tables:
    modes: tuple[Mode, Mode]
    mode_count: int  # 1 for one-mode data
    costs: PackedCosts
    traits: Traits
    parameters: Parameters
    noise: np.ndarray  # (heats, places)
    state: State
    scratch: Scratch
    progress: Progress
    rng: Generator
    # What is None is not compiled.
    reading: Reading | None = None  # unless every kind is linear
    lines: Lines | None = None
    medians: Medians | None = None
    cover: Cover | None = None
