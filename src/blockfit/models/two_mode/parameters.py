"""The tuning of the two-mode engines. No value affects validity."""

from typing import NamedTuple


class SearchParameters(NamedTuple):
    # Threads take over once a doll costs this much work. Below it, meeting them costs more.
    worth_sharing: int = 10_000_000
    # A cluster takes over at this much, and its calls are as long, to be worth their messages.
    worth_sending: int = 1_000_000_000
    # Subtrees are dealt out at the depth that has about this many, so that the shares even out.
    subtrees: int = 1096
    # Prices on the columns of a free image move in steps this much finer than the costs.
    price_fineness: int = 256


class RaceParameters(NamedTuple):
    """For the race among orders of the rows."""

    # Each gives an order and its reverse, in which runs of about 1 / (1 - memory) rows are mixed.
    memories: tuple[float, ...] = (0.8, 0.87, 0.92, 0.95)
    first_round: int = 25_000_000
    # A race takes about a twentieth of this.
    least_work: int = 12_000_000_000
    # If the first order has solved a smaller share of the rows, no other will reach the end.
    least_progress: float = 0.2
    # All the entrants' tables are in memory at once, with a distance for each pair of rows.
    most_rows: int = 1000
    most_entries: int = 2**22


class ImageParameters(NamedTuple):
    """For the subgradient steps that choose a free image. Kernels read them as constants."""

    # Only the first prices of a choice start far off; later ones inherit theirs.
    first_rounds: int = 24
    rounds: int = 6
    # Polyak's step converges for any stride below 2, and a shrinking one stops zigzags.
    stride: float = 1.6
    stride_decay: float = 0.93


class DecompositionParameters(NamedTuple):
    # With more patterns than this a group's nodes cost more than its larger optimum is worth.
    max_patterns: int = 2**10
    # Rows held in memory at once. Sparse rows share few columns, so each one widens the table.
    stretch: int = 320
    sparse_stretch: int = 32
    # Beside a vast array, a longer stretch's tables would raise the fit's peak of memory.
    vast_cells: int = 10_000_000
    vast_stretch: int = 80
    # A group's first work, and so much more for each entry of its table, gives an early bound.
    first_allowance: int = 300_000
    allowance_per_entry: int = 40
    # Each pass costs this many times the last, so that repeated work stays a third of the total.
    growth: int = 4
    # A pass that could grow by less would find much the same groups again.
    least_growth: float = 1.5


class SpectralParameters(NamedTuple):
    # A tile's eigenvectors take the cube of its rows. Wider tiles mix more kinds of absence.
    rows: int = 800
    columns: int = 2048
    # On smaller arrays the semidefinite relaxations are affordable, and tighter.
    fewest_cells: int = 500_000


class Phase(NamedTuple):
    """Some updates of the multipliers. Penalties are for costs whose typical size is 1."""

    updates: int
    steps: int  # of descent, before each update
    sign_penalty: float
    angle_penalty: float
    size_penalty: float = 0.5
    over_relaxation: float = 1.0
    jolt: float = 0.1  # the length of the noise that keeps unused dimensions alive
    damping: float = 4.0  # the curvature that the costs add to the penalties'

    @property
    def total_steps(self) -> int:
        """An update itself takes about as long as two."""
        return self.updates * (self.steps + 2)


class TreeParameters(NamedTuple):
    """For the branch and bound on the semidefinite relaxation."""

    # High penalties move the multipliers fast but leave them noisy, so each visit ends with a
    # descent under low ones, from which only the exact bound is taken.
    tuning: Phase = Phase(
        updates=5, steps=25, sign_penalty=2.5, angle_penalty=16, over_relaxation=1.7
    )
    settling: Phase = Phase(
        updates=1, steps=60, sign_penalty=0.4, angle_penalty=3, size_penalty=0.1
    )
    # From a random point the multipliers have far to go, so they move more often.
    opening: Phase = Phase(
        updates=12, steps=12, sign_penalty=4, angle_penalty=16, over_relaxation=1.7
    )
    # Too low a rank leaves the exact bound far below the relaxation's value.
    rank_per_cluster: int = 28  # beyond two
    min_rank: int = 32
    max_rank: int = 160
    # A node is visited again while its bound rises by this share of the gap, up to so many times.
    rise: float = 1 / 6
    most_visits: int = 12
    most_child_visits: int = 2
    # A shorter visit is not worth its exact bound.
    fewest_steps: int = 40
    # A node with no more row partitions than this goes to the Russian doll search.
    small_node: int = 20_000
    # Points are kept for this many pairs of labels in all; further nodes start afresh.
    max_kept_pairs: int = 200_000_000
    # A checkpoint holds the points of the lowest nodes, up to so many pairs, at 4 bytes each.
    max_saved_pairs: int = 25_000_000
    # A visit under way is lost with its process, so beside a checkpoint it is no more work.
    longest_unsaved_visit: int = 30_000_000_000


SEARCH, IMAGE, DECOMPOSITION = SearchParameters(), ImageParameters(), DecompositionParameters()
RACE, SPECTRAL, TREE = RaceParameters(), SpectralParameters(), TreeParameters()
