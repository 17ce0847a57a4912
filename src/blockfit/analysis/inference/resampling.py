"""Refitting a model to resampled data, to see which clusters come back."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.fits import searched
from blockfit.analysis.results import counted
from blockfit.core.matching import overlaps
from blockfit.core.network import Network
from blockfit.core.problem import Problem
from blockfit.data.attributes import attributes_of, by_label
from blockfit.data.options import listing
from blockfit.errors import InputError

# The usual threshold for a cluster's mean Jaccard index over bootstrap samples.
STABLE_JACCARD = 0.75
# Of the search, for each resample. With fewer, its own misses would pass for instability.
# A run grows longer with the number of blocks, and beyond so many a third changes next to nothing.
RUNS, LONG_RUNS, MANY_BLOCKS = 3, 2, 36
FEWEST_RESAMPLES = 20
MOST_RESAMPLED_CELLS = 400_000_000  # in all the resamples of a default, which is under a minute
FEWEST_GROUPS = 5  # with fewer, most resamples are much like the data
NO_GROUPS = "One-mode data have no other mode to draw from, so they take no groups."


class Resampler:
    """The clusters of one mode in resample 0, 1, 2 and so on, each fixed by the seed alone.

    The search knows nothing of the fit and meets the units in a new order each time. A start from
    the fit, or a fixed order, would make a split that the data do not ask for come back.

    groups: for each unit of the other mode, the number of the group that it is drawn with.
    """

    def __init__(
        self, problem: Problem, mode: int, seed: int, groups: np.ndarray | None = None
    ) -> None:
        relation, network = problem.relation, problem.network
        self.relation, self.mode, self.seed = relation, mode, seed
        self.groups = np.arange(network.shape[1 - mode]) if groups is None else groups
        # No unit can be drawn twice if there is no other mode, or if it has constraints.
        self.halves = relation.one_mode or problem.modes[1 - mode].rules.constrained
        if self.halves and network.is_sparse and relation.approach != "signed":
            network = network.replace(values=network.dense())  # empty cells are hidden too
        self.network = network
        self.runs = LONG_RUNS if math.prod(relation.k) > MANY_BLOCKS else RUNS

    def __call__(self, number: int, **options: Any) -> np.ndarray:
        random = np.random.default_rng([self.seed, self.mode, number])
        network = self.network
        labels = [network.row_labels, network.column_labels]
        places = [np.arange(size) for size in network.shape]
        places[self.mode] = order = random.permutation(network.shape[self.mode])
        if self.relation.one_mode:
            places[1] = order
        elif not self.halves:
            places[1 - self.mode] = self._drawn(random)
        values = self._half(random) if self.halves else network.values
        rows, columns = (
            labels[side][places[side]] if self.halves or side == self.mode else None
            for side in (0, 1)
        )
        resample = Network(values[places[0]][:, places[1]], rows, columns, signed=network.signed)
        problem = Problem(resample, self.relation.model, self.relation.alpha)
        seed = int(random.integers(2**31))
        found = searched(problem, None, seed=seed, restarts=self.runs, **options)
        assert found.partition is not None
        cluster = np.empty(len(order), np.int16)
        cluster[order] = found.partition[self.mode]
        return cluster

    def _drawn(self, random: np.random.Generator) -> np.ndarray:
        """Units of the other mode: as many groups as there are, with replacement."""
        count = int(self.groups.max()) + 1
        times = np.bincount(random.integers(count, size=count), minlength=count)[self.groups]
        # A draw of small groups may not fill the clusters. Repeating all of it favours none.
        times *= -(-self.relation.k[1 - self.mode] // times.sum())
        return np.repeat(np.arange(len(times)), times)

    def _half(self, random: np.random.Generator) -> Any:
        """The cells with a random half missing, which varies as much as a bootstrap sample does."""
        network = self.network
        at = np.broadcast_arrays(*(each.astype(np.int64) for each in network.coordinates))
        if self.relation.one_mode:  # the two ties of a pair go together
            pairs = np.minimum(*at) * network.shape[0] + np.maximum(*at)
            group = np.unique(pairs, return_inverse=True)[1].reshape(pairs.shape)
        else:
            group = self.groups[at[1 - self.mode]]
        hidden = random.permutation(group.max(initial=0) + 1) % 2 == 1
        return network.shaped(np.where(hidden[group], np.nan, network.stored))


def resamples_for(network: Network, usual: int) -> int:
    """The default: the usual number, or fewer for data of millions of cells."""
    return min(usual, max(MOST_RESAMPLED_CELLS // max(network.stored_count, 1), FEWEST_RESAMPLES))


def group_numbers(network: Network, mode: int, given: Any) -> np.ndarray | None:
    """From an attribute's name, or each unit's group. A unit without one is a group by itself."""
    if given is None:
        return None
    noun, labels = ("column", network.column_labels) if mode else ("row", network.row_labels)
    if isinstance(given, str):
        known = attributes_of(network, labels, mode)
        if given not in known:
            have = f"They have {listing(known.columns)}." if known.shape[1] else "They have none."
            raise InputError(f"The {noun}s have no attribute {given!r} to group them by. {have}")
        values = known[given]
    elif isinstance(given, pd.Series | Mapping):
        values = by_label(given, labels, noun).iloc[:, 0]
    elif len(values := pd.Series(list(given))) != len(labels):
        raise InputError(f"There are {len(values):,} groups for {counted(len(labels), noun)}.")
    names = values.astype("string").str.casefold().str.split().str.join(" ")
    numbers = pd.factorize(names.mask(names == ""))[0]
    alone = numbers < 0
    numbers[alone] = numbers.max() + 1 + np.arange(alone.sum())
    if (count := numbers.max() + 1) < FEWEST_GROUPS:
        raise InputError(
            f"The {noun}s fall into {counted(count, 'group')}, and resampling needs at least "
            f"{FEWEST_GROUPS}. With fewer, every cluster would look stable."
        )
    return numbers


def best_jaccard(cluster: np.ndarray, refit: np.ndarray) -> np.ndarray:
    """For each cluster, its Jaccard index with the most similar cluster of the refit."""
    shared = overlaps(cluster, refit)
    return (shared / (shared.sum(1)[:, None] + shared.sum(0) - shared)).max(1)
