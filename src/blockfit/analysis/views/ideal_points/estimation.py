"""Poole and Rosenthal's three-step estimation, one dimension at a time.

Each round fits the utility function, then the votes, then the voters, with the others held. The
likelihood would go on creeping up as extremists drift outwards and squeeze everyone else together,
so the number of rounds is part of the method, and not a tolerance.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from blockfit.analysis.views.ideal_points.likelihood import Likelihood, Space, Sums
from blockfit.analysis.views.ideal_points.starts import starting_points
from blockfit.core.checks import within_limit
from blockfit.errors import InputError

FIRST_BETA, FIRST_WEIGHT = 15.0, 0.5
ROUNDS = 3
SCORING_STEPS = 12
# The strides of a search along one line. Together they bound what one round can change.
STRIDES = 0.25 / np.array([1, 1, 2, 4, 8, 16, 32, 64])
# Voters with one-sided records have no best position, and would squeeze all others together. So an
# end of the first dimension stays where it is while its outer voters have a wide gap among them.
OUTER_SHARE, WIDE_GAP = 0.05, 0.05  # of the voters, and of the whole range
MAX_VOTERS, MAX_CELLS = 5000, 10_000_000


def check_size(voters: int, votes: int) -> None:
    within_limit(voters, "W-NOMINATE", MAX_VOTERS)
    if voters * votes > MAX_CELLS:
        raise InputError(
            f"W-NOMINATE is limited to {MAX_CELLS:,} cells, and here there are {voters * votes:,}."
        )


def estimate(votes: np.ndarray, dimensions: int) -> Iterator[Space]:
    """The fit in one dimension, then in two, and so on. votes: 1 yea, -1 nay, 0 neither."""
    likelihood = Likelihood(votes)
    none = np.empty((0, likelihood.votes))
    space = Space(np.empty((0, likelihood.voters)), none, none, np.empty(0), FIRST_BETA)
    for start in starting_points(votes, dimensions):
        space = _with_dimension(likelihood, space, start)
        for number in range(ROUNDS):
            if number:
                space = _fit_utility(likelihood, space)
            space = _fit_voters(likelihood, _fit_votes(likelihood, space))
        yield space


def _with_dimension(likelihood: Likelihood, space: Space, start: np.ndarray) -> Space:
    """One more dimension, on which each vote starts from the best point of a coarse grid."""
    zeros = np.zeros(likelihood.votes)
    space = Space(
        points=np.vstack([space.points, start]),
        midpoints=np.vstack([space.midpoints, zeros]),
        spreads=np.vstack([space.spreads, zeros]),
        weights=np.append(space.weights, FIRST_WEIGHT),
        beta=space.beta,
    )
    # On a later dimension, a midpoint of 0 leaves the earlier cutting point where it was.
    midpoints = (-0.8, -0.4, 0, 0.4, 0.8) if len(space.weights) == 1 else (0,)
    grid = np.array([(z, d) for z in midpoints for d in (-0.5, -0.15, 0.15, 0.5)])
    heights = [likelihood(_with_votes(space, zeros + z, zeros + d)).by_vote for z, d in grid]
    return _with_votes(space, *grid[np.argmax(heights, axis=0)].T)


def _fit_utility(likelihood: Likelihood, space: Space) -> Space:
    """Beta on the first dimension, and on each later one its weight."""

    def scaled(logarithm: np.ndarray) -> Space:
        factor = float(np.exp(logarithm))
        if len(space.weights) == 1:
            return replace(space, beta=space.beta * factor)
        return replace(space, weights=np.append(space.weights[:-1], space.weights[-1] * factor))

    return scaled(_climb(lambda at: likelihood(scaled(at)).by_vote.sum(), np.zeros(())))


def _fit_votes(likelihood: Likelihood, space: Space) -> Space:
    """Damped Fisher scoring, for all votes at once. A vote takes only the steps that help it."""
    sums, damping = likelihood(space), np.ones(likelihood.votes)
    for _ in range(SCORING_STEPS):
        trial = _with_votes(space, *_scoring_step(space, sums, damping))
        found = likelihood(trial)
        better = found.by_vote > sums.by_vote
        space = replace(
            space,
            midpoints=np.where(better, trial.midpoints, space.midpoints),
            spreads=np.where(better, trial.spreads, space.spreads),
        )
        sums = sums._replace(
            by_vote=np.where(better, found.by_vote, sums.by_vote),
            slopes=np.where(better, found.slopes, sums.slopes),
            information=np.where(better, found.information, sums.information),
        )
        damping *= np.where(better, 1 / 3, 8)
    return space


def _scoring_step(space: Space, sums: Sums, damping: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The next midpoints and spreads. A vote that presses on a limit slides along it."""
    midpoint, spread = space.midpoints[-1], space.spreads[-1]
    (a, b, c), (by_midpoint, by_spread) = sums.information, sums.slopes
    a, c = a * 1.0001 + damping, c * 1.0001 + damping  # rounding must not make these singular
    across = (c * by_midpoint - b * by_spread) / (a * c - b * b)
    wider = (a * by_spread - b * by_midpoint) / (a * c - b * b)

    at_end = (abs(midpoint) >= 1) & (across * midpoint > 0)
    widest = (abs(spread) >= 1 + abs(midpoint)) & (wider * spread > 0) & ~at_end
    tilt = np.sign(midpoint * spread)
    along = (by_midpoint + tilt * by_spread) / (a + 2 * tilt * b + tilt**2 * c)
    across = np.where(widest, along, across)
    wider = np.select([at_end, widest], [by_spread / c, 2 * np.sign(spread)], wider)
    return midpoint + across, spread + wider


def _with_votes(space: Space, midpoint: np.ndarray, spread: np.ndarray) -> Space:
    """On the last dimension. The midpoint, and at least one outcome, stay within -1 and 1."""
    midpoints = _in_ball(space.midpoints, midpoint)
    widest = 1 + abs(midpoints[-1])
    spreads = np.vstack([space.spreads[:-1], np.clip(spread, -widest, widest)])
    return replace(space, midpoints=midpoints, spreads=spreads)


def _fit_voters(likelihood: Likelihood, space: Space) -> Space:
    first = len(space.weights) == 1

    def moved(line: np.ndarray) -> Space:
        return replace(space, points=line[None] if first else _in_ball(space.points, line))

    line = _climb(lambda at: likelihood(moved(at)).by_voter, space.points[-1])
    return _rescaled(moved(line)) if first else moved(line)


def _rescaled(space: Space) -> Space:
    """The first dimension, brought back to run from -1 to 1. Its weight takes up the change."""
    line = np.sort(space.points[0])
    wide, outer = np.diff(line) > WIDE_GAP * np.ptp(line), max(int(OUTER_SHARE * len(line)), 1)
    low = max(line[0], -1) if wide[:outer].any() else line[0]
    high = min(line[-1], 1) if wide[-outer:].any() else line[-1]
    centre, half = (low + high) / 2, max((high - low) / 2, 1e-9)
    points = np.clip((space.points - centre) / half, -1, 1)
    scaled = replace(space, points=points, weights=space.weights * half)
    return _with_votes(scaled, (space.midpoints[0] - centre) / half, space.spreads[0] / half)


def _in_ball(points: np.ndarray, last: np.ndarray) -> np.ndarray:
    """With this last coordinate, and the earlier ones drawn in as far as the unit ball requires."""
    last = np.clip(last, -1, 1)
    squares = np.maximum((points[:-1] ** 2).sum(axis=0), 1e-100)
    return np.vstack([points[:-1] * np.sqrt(np.minimum((1 - last**2) / squares, 1)), last])


def _climb(height: Callable[[np.ndarray], np.ndarray], at: np.ndarray) -> np.ndarray:
    """Separate searches along a line, side by side: `height` has one value for each of `at`."""
    best = height(at)
    for stride in STRIDES:
        for trial in (at - stride, at + stride):
            found = height(trial)
            at, best = np.where(found > best, trial, at), np.maximum(found, best)
    return at
