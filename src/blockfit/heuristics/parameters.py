"""Every tuning value of the search, with its reason.

Kernels read the values at run time, so a change compiles nothing. They decide how well the search
does, never what a partition costs. Work is counted in the kernels, and a unit is about 1 ns.
"""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np


class Mix(NamedTuple):
    """How often each perturbation is drawn, as weights. One that cannot apply is left out."""

    resplit: float = 2
    seed: float = 3
    block: float = 2
    step: float = 0
    swap: float = 3
    flip: float = 0
    border: float = 0
    scatter: float = 1
    heat: float = 1
    transfer: float = 0.5


# The image is most of what a free model gets wrong.
_PRICED = Mix(resplit=2.3, seed=7, block=7, flip=9, border=1.1, heat=1.3, scatter=2)
_ZEROS = Mix(flip=5.2, border=5, heat=3.5, transfer=14)  # tied units must move together
# Most changes of clusters break a staircase's order.
_STAIRCASE = Mix(
    resplit=1.1, seed=3.4, block=0.8, step=9.4, swap=0.2, border=3.7, heat=0.55, transfer=0.34
)
_UNPRICED = Mix(resplit=4, block=4, heat=2, transfer=3)  # descents are slow, so changes are large
_SMALL_UNPRICED = Mix(scatter=6, transfer=12)  # single units are worth moving


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Whole numbers are at least 1, and the others at least 0."""

    # ---- When the search stops
    hits_wanted: int = 8  # runs that reach the best value; fewer can agree by luck
    # The default limit on work, at the size of the UN array (141 x 276). It grows as the root of
    # the size, since large arrays have clearer structure, up to what a user will wait for.
    work: float = 3e8
    reference_size: int = 2_500
    most_work: float = 1.2e10
    target_work: float = 20.0  # times the limit, for a user who has named a target
    # A poor optimum can be easy to hit, so hits count only after this share of the limit has found
    # nothing better. It grows with the number of blocks, as the number of local optima does.
    fair_look: float = 0.1
    blocks_for_full_look: int = 100
    run_share: float = 0.25  # of the limit, at most, for one run, so that there are some to compare
    # At the limit a default search goes on, unless this many runs lie within `agreement`.
    runs_to_agree: int = 3
    agreement: float = 0.0005  # as a share of the criterion
    longer_look: float = 8.0  # times the limit, without a better value, after which it gives up
    longer_work: float = 12.0  # times the limit, at most,
    most_longer_work: float = 1.5e10  # and no more than a user will wait for

    # ---- What counts as which kind of array
    # Below this share of non-zero cells many units are tied, and a plain descent ends in patches.
    many_zeros: float = 0.7
    small_cells: int = 2_000  # up to here, one unit can decide a regular block
    # Below this share of ties, following them one by one beats adding rows sixteen at a time.
    sparse_density: float = 0.04
    sparse_cells: int = 100_000  # smaller arrays are quick either way
    median_bins: int = 256  # more are exact on more data, but slow each block's price
    outlying: float = 10.0  # a cell this many mean distances from the median may need its own block
    most_outliers: int = 32

    # ---- One run
    # Iterations without a record that end the shortest run. More blocks take more to try.
    patience: int = 40
    bred_patience: int = 75  # in its place, in a search that has children
    patience_per_block: float = 2.0
    zeros_patience: float = 4.0  # times as long with many zeros, to cross their plateaus
    staircase_patience: float = 2.8  # times `patience`, for a staircase that has children
    annealing_work: float = 0.5  # the share of a run's work that annealing may take
    cold_run_every: int = 4  # runs that do not anneal are quicker, and keep a faint structure
    # The chance that noise grows by one more tie, at the start and the end of annealing.
    first_climb: float = 0.7
    last_climb: float = 0.1
    k_means_start: float = 0.7  # chance, without prices, to begin by k-means, which is far quicker
    # A partition is accepted this many roots of (record x typical tie) above the record.
    slack: float = 0.24
    bred_slack: float = 0.085  # for two modes with prices, where children do the wandering
    zeros_slack: float = 0.3  # for two modes with many zeros, unless ties are followed one by one
    staircase_slack: float = 0.03  # its steps leave less room to wander in
    unpriced_slack: float = 0.07  # large arrays without prices afford too few iterations to wander
    persistence: float = 3.0  # a descent goes on while this many times its last gain would do
    chain_below: int = 1  # chains of moves are slow, so they wait for a sweep with fewer moves
    most_sweeps: int = 400  # rounding could make two partitions each look better than the other
    # Starting threads costs more than a quick fit, so the caller makes small runs itself at first.
    quick_work: float = 5e6
    inline_seconds: float = 0.004

    # ---- Recombination, and runs on groups of units
    least_bred_work: float = 2e7  # if a run may take less, numpy's share of it would be too large
    founders: int = 4  # runs from random starts before the first child
    founder_every: int = 3  # later runs, of which one starts at random and brings new clusters
    population: int = 10  # the partitions kept as parents
    parent_bias: float = 1.5  # above 1, better partitions are drawn more often
    children_at_once: int = 4  # more could use more threads, but would draw on older parents
    child_patience: float = 0.6  # of a founder's, since a child starts near a good partition
    child_work: float = 0.4  # of a founder's, likewise
    coarse_units: int = 2_000  # in the longer mode; with fewer, groups are hardly quicker
    refining_share: float = 0.3  # of a run's work and patience, for the units after their groups
    # Units with ties of one sign only are merged if they are this share of all, as in ratings.
    one_sided_share: float = 0.6

    # ---- Which perturbation
    priced_mix: Mix = _PRICED
    zeros_mix: Mix = _ZEROS
    unpriced_mix: Mix = _UNPRICED
    small_unpriced_mix: Mix = _SMALL_UNPRICED
    staircase_mix: Mix = _STAIRCASE

    # ---- Within a perturbation
    vacate_alike: float = 0.9  # chance, with two types, to empty a cluster into one that is like it
    alike_rivals: int = 8  # clusters compared for that; all would always give the same pair
    vacate_as_dense: float = 0.5  # the same chance without prices, where densities are compared
    vacate_rivals: int = 3  # otherwise, further clusters drawn, of which the smallest is emptied
    vacate_by_price: float = 0.7  # chance to send members where each fits best, not all to one
    renumber: float = 0.3  # chance to refill another cluster, where the numbers matter
    any_block: float = 0.2  # chance to draw a cluster and not a unit, so that small ones are split
    split_rivals: int = 7  # most members compared for the farthest; more would always pick one
    misfit_chance: float = 0.8  # to refill a cluster with a unit that its own cluster serves badly
    misfit_block: float = 0.63  # the same for a new block, where that unit fits worst
    misfit_rivals: int = 40  # units compared for that; more would always pick the same few
    block_rivals: int = 8  # the same for a new block, which more units can begin
    block_bar: float = 0.75  # of the average member's ties; a unit below it may hide a new block
    flip_rivals: int = 4  # most blocks compared for the one whose type is least clear
    neighbours_chance: float = 0.5  # to refill it with a cluster's neighbours, for regular types
    outlier_chance: float = 0.5  # to start from an outlier, which no price leads to
    same_mode_first: float = 0.4  # chance to let a new cluster grow before the other mode follows
    runner_up: float = 0.8  # chance to move to the next best cluster, which loses least
    scatter_units: int = 12  # the most; beyond that it is a new start
    scatter_swaps: float = 0.5  # chance to swap in pairs, which keeps within size limits
    heat_sweeps: int = 6  # 2 to this many + 1: enough to cross a ridge, too few to melt a cluster
    step_rivals: int = 41  # `split_rivals` in a staircase, where few units can begin a new step
    step_candidates: int = 12  # steps compared for the cheapest to remove; all would repeat one
    step_places: int = 6  # corners compared for the most mixed, where a new step can gain
    step_from_below: float = 0.23  # chance to cut a new step from the emptier of its two neighbours
    step_from_afar: float = 0.66  # chance to seed it from any cluster, where a misfit may be

    # ---- Balance on a graph, where an iteration touches only a few units
    graph_patience: int = 100
    graph_patience_per_unit: float = 2.0  # so that most units get a turn
    graph_work: float = 5e7
    graph_work_per_tie: float = 1_000.0  # some tens of descents over the whole graph
    graph_fair_look: float = 0.25
    graph_run_share: float = 0.5  # long runs do better here than many
    graph_spread_start: float = 0.5  # chance to start apart, which suits factions, and not as one
    graph_mend: float = 0.5  # chance to look for a frustrated tie, where a gain must come from
    graph_tries: int = 20  # draws to find one, since there may be none
    graph_skip: float = 0.7  # chance to pass over a used cluster on the way to an empty one
    graph_group_tail: float = 0.8  # mostly a unit or two move; now and then a whole faction
    graph_small_cluster: float = 0.25  # of the units; a cluster under this is cheap to move whole
    graph_whole_cluster: float = 0.2  # and this is the chance of it

    def __post_init__(self) -> None:
        for each in fields(self):
            value, least = getattr(self, each.name), int(each.type is int)
            if not all(least <= number < math.inf for number in np.ravel(value)):
                raise ValueError(f"{each.name} must be finite and at least {least}, not {value}.")
            if each.type is int and value != int(value):
                raise ValueError(f"{each.name} must be a whole number, not {value}.")
        if max(self.first_climb, self.last_climb) >= 1 or not self.first_climb * self.last_climb:
            raise ValueError("first_climb and last_climb must lie between 0 and 1.")
        if not 2 <= self.median_bins < 2**15:
            raise ValueError(f"median_bins must be from 2 to {2**15 - 1}.")

    @cached_property
    def packed(self) -> "Parameters":
        """The numbers as one numpy record, which reads the same and has one type for kernels."""
        numbers = tuple(getattr(self, name) for name in _NUMBERS.names or ())
        return cast(Parameters, np.array([numbers], _NUMBERS)[0])


_NUMBERS = np.dtype(
    [(each.name, each.type) for each in fields(Parameters) if each.type is not Mix], align=True
)
DEFAULTS = Parameters()
