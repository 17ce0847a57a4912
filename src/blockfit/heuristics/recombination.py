"""Runs that start from a mixture of two good partitions.

Good partitions of a rugged problem are wrong in different places. The first runs, the founders,
start at random, and so does one in every few later on. The others are children.
"""

from typing import NamedTuple

import numpy as np

from blockfit.heuristics.coarsening import Coarsener, can_coarsen
from blockfit.heuristics.driver import Run, search_tables
from blockfit.heuristics.packing.tables import Allocator, replaced
from blockfit.heuristics.stages import search_groups_first
from blockfit.heuristics.state.tables import Tables

_MIXING_WORK, _MERGING_WORK = 200_000, 1_000_000  # of the calls to numpy


class Member(NamedTuple):
    value: float
    clusters: np.ndarray  # rows, then columns


class Population:
    """A child draws on the runs that ended a fixed number before it, whatever the threads did.

    Unless the search is `repeatable`, it draws on all that have ended, and waits for none.
    """

    def __init__(self, allocator: Allocator, repeatable: bool) -> None:
        self.allocator, self.parameters = allocator, allocator.parameters
        self.repeatable, self.runs = repeatable, 0
        self.members_after: dict[int, list[Member]] = {0: []}  # so many runs
        self.rivals: dict[int, Member] = {}  # of each child that is not yet taken in
        is_long = max(allocator.shape) >= self.parameters.coarse_units
        self.coarsener = Coarsener(allocator) if is_long and can_coarsen(allocator) else None

    def founders_before(self, index: int) -> int:
        first, every = self.parameters.founders, self.parameters.founder_every
        return min(index, first) + max(index - first, 0) // every

    def is_child(self, index: int) -> bool:
        return self.founders_before(index + 1) == self.founders_before(index)

    def runs_needed(self, index: int) -> int:
        """How many runs must have been taken in before this child begins."""
        latest = index + 1 - self.parameters.children_at_once if self.repeatable else self.runs
        return max(latest, self.parameters.founders)

    def members_for(self, index: int) -> list[Member]:
        return self.members_after[self.runs_needed(index)]

    def make_child(self, index: int, members: list[Member], tables: Tables, run: Run) -> None:
        random = np.random.default_rng(run.seed)
        draws = random.random(2) ** self.parameters.parent_bias
        first = int(draws[0] * len(members))
        second = int(draws[1] * (len(members) - 1))
        parents = members[first], members[(second + (second >= first)) % len(members)]
        run = replaced(run, start=self._mixture(*parents, random))
        if self.coarsener is None:
            search_tables(tables, run)
        else:
            coarse = self.coarsener.agreed([parent.clusters for parent in parents])
            search_groups_first(coarse, tables, run)
            run.result["work"] += _MERGING_WORK + 8 * self.allocator.size
        run.result["work"] += _MIXING_WORK
        # It can only displace the parent that it resembles, so that the members stay unlike.
        self.rivals[index] = min(parents, key=lambda each: self._distance(each, run.best[0]))

    def take_in(self, run: Run) -> None:
        """The next run, in order."""
        new = Member(float(run.result[0]["value"]), run.best[0])
        members, rival = self.members_after[self.runs], self.rivals.pop(self.runs, None)
        others = [each for each in members if each is not rival]
        is_new = all(each.value != new.value for each in others)
        if is_new and (rival is None or new.value <= rival.value):
            members = sorted([*others, new], key=lambda each: each.value)
        self.runs += 1
        self.members_after[self.runs] = members[: self.parameters.population]
        self.members_after.pop(self.runs - self.parameters.children_at_once, None)

    def _overlaps(self, first: np.ndarray, second: np.ndarray) -> list[tuple[np.ndarray, ...]]:
        """For each mode: the two partitions, and how many units each pair of clusters shares."""
        rows = self.allocator.shape[0]
        modes: list[tuple[np.ndarray, ...]] = []
        for part, k in zip((np.s_[:rows], np.s_[rows:]), self.allocator.relation.k, strict=True):
            shared = np.bincount(first[part] * k + second[part], minlength=k * k).reshape(k, k)
            modes.append((first[part], second[part], shared))
        return modes

    def _mixture(self, first: Member, second: Member, random: np.random.Generator) -> np.ndarray:
        """Units that both parents keep together follow the same one of them, drawn at random."""
        is_free, mixed = not self.allocator.relation.costs.kinds.any(), []
        for ours, theirs, shared in self._overlaps(first.clusters, second.clusters):
            numbers = _matching(shared)[theirs] if is_free else theirs
            mixed.append(np.where((random.random(shared.shape) < 0.5)[ours, theirs], ours, numbers))
        return np.concatenate(mixed, dtype=np.int32)

    def _distance(self, member: Member, clusters: np.ndarray) -> float:
        """The share of pairs that only one of the two keeps together, summed over the modes."""
        distance = 0.0
        for ours, _, shared in self._overlaps(member.clusters, clusters):
            in_either = (shared.sum(0) ** 2 + shared.sum(1) ** 2).sum()
            distance += (in_either - 2 * (shared**2).sum()) / len(ours) ** 2
        return distance


def _matching(shared: np.ndarray) -> np.ndarray:
    """For each cluster of the second partition, one of the first: the most alike pairs first."""
    likeness = shared / np.maximum(shared.sum(0) + shared.sum(1)[:, None] - shared, 1)
    numbers = np.empty(len(shared), np.int32)
    for _ in shared:
        ours, theirs = divmod(int(likeness.argmax()), len(shared))
        numbers[theirs], likeness[ours], likeness[:, theirs] = ours, -1, -1
    return numbers
