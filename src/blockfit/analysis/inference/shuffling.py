"""Random arrays in which every row and column holds the same values as in the data.

Missing cells and loops stay in place, and undirected data stay undirected. Dense arrays of few
values trade whole rows (the curveball method); others swap ties two at a time, which costs more
for each tie, but nothing for an empty cell.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import int64, uint64
from scipy import sparse

from blockfit.core.network import Network
from blockfit.core.relation import Relation
from blockfit.errors import InputError
from blockfit.jit.decorators import jit_inline, kernel

MAX_TIES = 5_000_000  # for any number of shuffles, and for swaps
# Beyond that, rows are traded within these limits: of cells, and of ties times shuffles.
MAX_TRADED_CELLS, MAX_SHUFFLED_TIES = 50_000_000, 100 * MAX_TIES
FEWEST_SHUFFLES = 19  # with fewer, p cannot reach 0.05
SWAP_ROUNDS, TRIES_PER_TIE = 8, 4  # in rounds, which bounds the memory for random numbers
# Rows and columns take turns, and an odd number of turns reads the same backwards.
TRADE_ROUNDS = 11
# Beyond these, two rows have too little to trade.
MOST_TRADED_VALUES, MOST_CELLS_A_TIE = 10, 20

# Gives an array, and the share of the ties that have left their cells.
Shuffler = Callable[[np.random.Generator], tuple[Network, float]]


class TooLargeToShuffle(InputError):
    pass


def shuffler(
    relation: Relation, random: np.random.Generator, shuffles: int = FEWEST_SHUFFLES
) -> Shuffler:
    """All its arrays come from one shuffle of the data, by a chain that is the same run backwards.

    That makes a p value exact however slowly the chain mixes (Besag and Clifford).
    """
    network = relation.network
    values, counts = np.unique(np.nan_to_num(network.stored), return_counts=True)
    background = 0.0 if network.is_sparse else float(values[counts.argmax()])
    ties = int(np.count_nonzero(network.stored != background))
    is_dense = math.prod(network.shape) <= min(MOST_CELLS_A_TIE * ties, MAX_TRADED_CELLS)
    method = by_trades if is_dense and len(values) <= MOST_TRADED_VALUES else by_swaps
    if ties > MAX_TIES:
        most = MAX_SHUFFLED_TIES // ties if method is by_trades else 0
        if most < FEWEST_SHUFFLES:
            raise TooLargeToShuffle(
                f"These data have more than {MAX_TIES:,} ties to shuffle, which is the limit. "
                "To have the test, fit a random sample of them."
            )
        if shuffles > most:
            raise TooLargeToShuffle(
                f"These data are too large for {shuffles:,} shuffles. To have the test, ask for "
                f"{FEWEST_SHUFFLES} to {most} of them, as with --shuffles {FEWEST_SHUFFLES}."
            )
    return method(relation, background, random)


def by_trades(relation: Relation, background: float, random: np.random.Generator) -> Shuffler:
    network, undirected = relation.network, relation.undirected
    cells = network.dense()
    held = np.isnan(cells) | relation.is_loop(*np.indices(network.shape, sparse=True))
    values = np.unique(cells[~held])
    kinds = np.where(held, 0, values.searchsorted(cells) + 1).astype(np.uint8, order="C")
    ties, values, held_at = ~held & (cells != background), np.r_[0.0, values], held.nonzero()

    def traded(start: np.ndarray, random: np.random.Generator) -> np.ndarray:
        board, counts = start.copy(), np.zeros((len(values), len(values)), np.int64)
        columns = np.empty(max(board.shape), np.uint32)
        for turn, seed in enumerate(random.integers(2**64, size=TRADE_ROUNDS, dtype=np.uint64)):
            board = board.T.copy() if turn and not undirected else board
            _trade(board, random.permutation(len(board)), undirected, seed, counts, columns)
        return board

    hub = traded(kinds, random)

    def shuffled(random: np.random.Generator) -> tuple[Network, float]:
        board = traded(hub, random)
        array = values.take(board)
        array[held_at] = cells[held_at]
        moved = np.count_nonzero((board != kinds) & ties) / max(int(np.count_nonzero(ties)), 1)
        return network.replace(values=array), float(moved)

    return shuffled


@kernel
def _trade(
    board: np.ndarray,
    order: np.ndarray,
    undirected: bool,
    state: np.uint64,
    counts: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Pair off the rows. Where a pair holds a over b or b over a, deal those out again at random.

    board: kinds of value, and 0 for a cell that stays. counts (all 0) and columns: work space.
    """
    for pair in range(len(order) // 2):
        top, bottom = order[2 * pair], order[2 * pair + 1]
        upper, lower, unlike = board[top], board[bottom], uint64(0)
        for column in range(uint64(len(upper))):
            a, b = upper[column], lower[column]
            columns[unlike] = column
            unlike += uint64((a != b) & (a != 0) & (b != 0))
        for at in range(unlike):
            counts[upper[columns[at]], lower[columns[at]]] += 1
        for at in range(unlike):
            column = columns[at]
            a, b = upper[column], lower[column]
            state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
            draw = int64(state >> uint64(32)) * (counts[a, b] + counts[b, a]) >> 32
            turn = (a ^ b) * uint64(draw >= counts[a, b])  # with no branch to mispredict
            upper[column], lower[column] = a ^ turn, b ^ turn
            counts[a ^ turn, b ^ turn] -= 1
        for at in range(unlike if undirected else uint64(0)):
            column = columns[at]
            board[column, top], board[column, bottom] = upper[column], lower[column]


def by_swaps(relation: Relation, background: float, random: np.random.Generator) -> Shuffler:
    network, undirected = relation.network, relation.undirected
    ends = np.stack(network.shaped(network.stored != background).nonzero(), 1).astype(np.int64)
    values = network.stored[network.stored != background]
    if undirected:
        ends, values = (each[ends[:, 0] <= ends[:, 1]] for each in (ends, values))
    held = np.isnan(values) | relation.is_loop(*ends.T)
    kinds = np.where(held, -1, np.unique(values, return_inverse=True)[1])
    order = np.argsort(kinds, kind="stable")
    values, kinds, ends = values[order], kinds[order], ends[order]
    peers = np.stack([kinds.searchsorted(kinds), kinds.searchsorted(kinds, "right")], 1)
    fixed, buckets = int(held.sum()), 4 << len(kinds).bit_length()

    def swapped(start: np.ndarray, random: np.random.Generator) -> np.ndarray:
        board = _Board(
            places=start.copy(),
            kinds=kinds,
            peers=peers,
            fixed=fixed,
            has_loops=relation.one_mode,
            undirected=undirected,
            keys=np.empty(len(kinds), np.int64),
            chains=np.empty(len(kinds) + buckets, np.int64),
            mask=buckets - 1,
        )
        for _ in range(SWAP_ROUNDS):
            _swap(board, random.random((TRIES_PER_TIE * (len(kinds) - fixed), 2)))
        return board.places

    def keys(places: np.ndarray) -> np.ndarray:
        return (np.sort(places, 1) if undirected else places) @ [network.shape[1], 1]

    hub, homes = swapped(ends, random), pd.Index(keys(ends))
    homes.get_indexer(homes[:1])  # builds its hash table now, before threads share it

    def shuffled(random: np.random.Generator) -> tuple[Network, float]:
        places, cells = swapped(hub, random), values
        former = homes.get_indexer(keys(places))
        moved = ((former < 0) | (kinds[former] != kinds)).sum() / max((~held).sum(), 1)
        if undirected:
            mirrored = places[:, 0] != places[:, 1]
            places, cells = np.r_[places, places[mirrored, ::-1]], np.r_[values, values[mirrored]]
        if network.is_sparse:
            array = sparse.coo_array((cells, tuple(places.T)), network.shape)
        else:
            array = np.full(network.shape, background)
            array[tuple(places.T)] = cells
        return network.replace(values=array), float(moved)

    return shuffled


class _Board(NamedTuple):
    """The ties, with a chained hash table that finds the one in a cell.

    places: (ties, 2) row and column. kinds: equal for equal values, and sorted; the first `fixed`
    ties never move. peers: (ties, 2) the range of the ties of each one's kind.
    """

    places: np.ndarray
    kinds: np.ndarray
    peers: np.ndarray
    fixed: int
    has_loops: bool
    undirected: bool
    keys: np.ndarray
    chains: np.ndarray  # each tie's successor in its bucket, then each bucket's first tie
    mask: int


@kernel
def _swap(board: _Board, draws: np.ndarray) -> None:
    """Try to turn a checkerboard [a b; b a] into [b a; a b], for each pair of uniform draws."""
    places, kinds, peers, fixed = board.places, board.kinds, board.peers, board.fixed
    board.chains[:] = -1
    for tie in range(len(places)):
        _put(board, tie, places[tie, 0], places[tie, 1])
    for draw in range(len(draws)):
        first = fixed + int(draws[draw, 0] * (len(places) - fixed))
        end = int(draws[draw, 1] * 2 * (peers[first, 1] - peers[first, 0]))
        second, turned = peers[first, 0] + end // 2, end % 2 if board.undirected else 0
        top, left = places[first, 0], places[first, 1]
        bottom, right = places[second, turned], places[second, 1 - turned]
        if top == bottom or left == right or (board.has_loops and (top == right or bottom == left)):
            continue
        upper = board.chains[_link(board, _key(board, top, right))]
        lower = board.chains[_link(board, _key(board, bottom, left))]
        if max(upper, lower) >= 0 and (
            min(upper, lower) < fixed or not kinds[upper] == kinds[lower] != kinds[first]
        ):
            continue
        for tie in (first, second, upper, lower):
            if tie >= 0:
                board.chains[_link(board, board.keys[tie])] = board.chains[tie]
        _put(board, first, top, right)
        _put(board, second, bottom, left)
        if upper >= 0:
            _put(board, upper, top, left)
            _put(board, lower, bottom, right)


@jit_inline
def _key(board: _Board, row: int, column: int) -> int:
    return column << 32 | row if board.undirected and column < row else row << 32 | column


@jit_inline
def _link(board: _Board, key: int) -> int:
    """The entry of `chains` that holds the tie with this key, or that ends its bucket."""
    at = len(board.keys) + (((key >> 32) * 2654435761 + key) & board.mask)
    while board.chains[at] >= 0 and board.keys[board.chains[at]] != key:
        at = board.chains[at]
    return at


@jit_inline
def _put(board: _Board, tie: int, row: int, column: int) -> None:
    key = _key(board, row, column)
    board.chains[_link(board, key)], board.chains[tie] = tie, -1
    board.places[tie, 0], board.places[tie, 1], board.keys[tie] = row, column, key
