"""What the types that do not charge cell by cell keep beside the tables."""

import numpy as np

from blockfit.jit.records import record

STANDING = np.dtype([("moves", np.int64), ("cost", np.float64)], align=True)


@record
class Reading:
    approach: int
    level: float  # a full tie, or the fixed centre; NaN if each block has its own
    threshold: float
    summary: int
    scaled: bool


@record
class Side:
    cells: np.ndarray  # (units, others padded) NaN if missing, or a loop
    # State
    members: np.ndarray  # (k, units)
    position: np.ndarray  # (units,) in `members`
    peak: np.ndarray  # (other k, padded) the largest tie, without loops; empty if not needed
    peak_count: np.ndarray  # (other k, padded) how many ties are that large
    # Work space, for each observed line of a block
    summaries: np.ndarray  # what stands for it
    lengths: np.ndarray  # its observed cells
    units: np.ndarray  # whose line it is


@record
class Lines:
    sides: tuple[Side, Side]
    reading: Reading
    layer: np.ndarray  # (4,) which layer holds each slot, or -1
    loops: np.ndarray  # (units,) NaN where missing; empty for two-mode data
    complete: bool  # no cell is missing
    # State
    moves: np.ndarray  # (1,) made so far
    standing: np.ndarray  # (2, most k) of STANDING: `moves` + 1 when a cluster was priced
    # Work space
    pairs: np.ndarray  # (most units, 2) value and weight, for a median


@record
class Medians:
    """A column of blocks after the last stands for the loops of each cluster.

    The last bin takes the cells that are not counted. Arrays are empty if no median is needed.
    """

    cells: tuple[np.ndarray, np.ndarray]  # by row and by column; NaN if missing, or a loop
    bins: tuple[np.ndarray, np.ndarray]
    loops: np.ndarray  # (1, padded) NaN if missing or ignored
    loop_bins: np.ndarray
    edges: np.ndarray  # (2, bins - 1) the least value in each bin: of blocks, and of separate loops
    outliers: np.ndarray  # (cells, 2) row and column, the farthest first
    # State
    histogram: np.ndarray  # (k, l + 1, bins, 2) COUNT and TOTAL
    held: np.ndarray  # (2, k, l + 1, 2) the WEIGHT and CENTRE in each mode's distances
    # Work space
    found: np.ndarray  # (k, l + 1) the median when the block was last priced


@record
class Counts:
    scaled: bool
    # State
    covered: np.ndarray  # (k, l, 2) the block's rows, and its columns, that have a tie or a loop
    fullest: np.ndarray  # (k, l, 2) the most ties in a row, and in a column; empty if not needed
    # Work space
    gains: np.ndarray  # (2, most k, most k) the lines that a unit would give a first tie
    raised: np.ndarray  # like `gains`: the most that a line with a tie to the unit would have
    maxima: np.ndarray  # (WIDTH,)


@record
class LevelSide:
    starts: np.ndarray  # (units + 1,) each unit's ties, without its loop
    others: np.ndarray
    levels: np.ndarray
    gap_starts: np.ndarray  # (units + 1,) its missing cells
    gaps: np.ndarray
    # State
    home: np.ndarray  # (units,) its cluster + 1, or 0 while it is in none
    held: np.ndarray  # (units, other k, levels) its ties into each cluster
    peak: np.ndarray  # (units, other k) the level of its line: the highest that it holds
    # Work space: what one unit would change by entering each cluster
    raised: np.ndarray  # (k, other k, levels) in the other side's `lines`
    spared: np.ndarray  # (k, other k, 3)
    filled: np.ndarray  # (other k,)


@record
class Levels:
    sides: tuple[LevelSide, LevelSide]
    shortfall: np.ndarray  # (levels,) from a full tie; level 0 is no tie
    scaled: bool
    loops: np.ndarray  # (units,) their levels; empty for two-mode data
    loop_is_missing: np.ndarray
    # State
    lines: np.ndarray  # (k, l, 2, levels) the block's rows, and its columns, at each level
    spared: np.ndarray  # (k, l, 3) what its missing cells would pay in rre, cre and reg
    filled: np.ndarray  # (k, l) its cells, each up to a full tie; a missing one counts as full
    # Work space
    sent: np.ndarray  # (units,) the levels of one unit's row; for one mode with missing cells


@record
class Cover:
    """Each block's cost, kept up to date by one of two means."""

    cost: np.ndarray  # (k, l) state
    counts: Counts | None = None
    levels: Levels | None = None
