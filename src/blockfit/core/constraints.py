"""What users may demand of one mode's partition, and the same as arrays for the solvers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blockfit.core.checks import is_whole
from blockfit.core.network import positions
from blockfit.errors import ImpossibleModel, InputError


@dataclass(frozen=True)
class Constraints:
    """Hard constraints on the clusters of the rows or of the columns.

    Units go by label, and clusters count from 1.

    Parameters
    ----------
    min_size : int or sequence of int, default 1
        The fewest members: one number for every cluster, or one for each.
    max_size : int or sequence of int, optional
        The most members, given in the same way. By default there is no limit.
    inside : dict, optional
        A unit's label, and the clusters that it must be in one of, such as `{"Cuba": [1, 2]}`.
    outside : dict, optional
        A unit's label, and the clusters that it must be in none of.
    together : sequence of pairs, optional
        Labels that must share a cluster. A longer group stands for all of its pairs.
    apart : sequence of pairs, optional
        Labels that must be in different clusters, given in the same way.
    """

    min_size: int | Sequence[int] = 1
    max_size: int | Sequence[int] | None = None
    inside: Mapping[Any, Any] = field(default_factory=dict, hash=False)
    outside: Mapping[Any, Any] = field(default_factory=dict, hash=False)
    together: Sequence[Sequence[Any]] = ()
    apart: Sequence[Sequence[Any]] = ()

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        for name in ("min_size", "max_size"):
            if (size := getattr(self, name)) is not None:
                numbers = _counts(size, name)
                put(name, numbers if isinstance(size, Iterable) else numbers[0])
        for name in ("inside", "outside"):
            units = dict(getattr(self, name)).items()
            put(name, {str(unit): _counts(clusters, name) for unit, clusters in units})
        for name in ("together", "apart"):
            groups = tuple(getattr(self, name))
            if any(isinstance(group, str | int) or len(group) < 2 for group in groups):
                raise InputError(f"`{name}` takes pairs of labels, such as [('A', 'B')].")
            put(name, tuple(tuple(map(str, group)) for group in groups))

    def to_dict(self) -> dict[str, Any]:
        """Give the arguments that differ from no constraint, as a dict."""
        given = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in given.items() if value != getattr(NONE, name)}

    def fixing(self, clusters: Mapping[Any, int]) -> Constraints:
        """Hold some units in given clusters, besides these constraints.

        Parameters
        ----------
        clusters : dict
            Each unit's cluster by label.

        Returns
        -------
        Constraints
            A copy with those units added to `inside`.
        """
        inside = dict(self.inside)
        for unit, cluster in clusters.items():
            if cluster not in inside.get(str(unit), (cluster,)):
                raise ImpossibleModel(
                    f"{unit!r} is held in cluster {cluster}, but must be inside "
                    f"{list(inside[str(unit)])}."
                )
            inside[str(unit)] = cluster
        return replace(self, inside=inside)


def _counts(value: Any, name: str) -> tuple[int, ...]:
    numbers = list(value) if isinstance(value, Iterable) else [value]
    if not numbers or not all(is_whole(number) and number >= 1 for number in numbers):
        raise InputError(f"`{name}` takes whole numbers from 1 up, not {value!r}.")
    return tuple(map(int, numbers))


NONE = Constraints()


class Rules(NamedTuple):
    """One mode's constraints, with units and clusters counted from 0."""

    min_size: np.ndarray  # (clusters,), at least 1
    max_size: np.ndarray  # (clusters,)
    allowed: np.ndarray | None  # (units, clusters) bool; None allows everything
    together: np.ndarray  # (pairs, 2)
    apart: np.ndarray  # (pairs, 2)
    constrained: bool  # whether anything is asked beyond non-empty clusters

    def broken_by(self, cluster: np.ndarray) -> str | None:
        """The kind of rule that a partition breaks, if any."""
        size = np.bincount(cluster, minlength=len(self.min_size))
        if np.count_nonzero(size) < len(size):
            return f"cluster {size.argmin() + 1} is empty"
        if not self.constrained:
            return None
        if (wrong := (size < self.min_size) | (size > self.max_size)).any():
            return f"cluster {wrong.argmax() + 1} breaks its size limits"
        if self.allowed is not None and not self.allowed[np.arange(len(cluster)), cluster].all():
            return "a unit is in a cluster that `inside` or `outside` forbids"
        if np.diff(cluster[self.together]).any():
            return "a pair that must be together is apart"
        if not np.diff(cluster[self.apart]).all():
            return "a pair that must be apart is together"
        return None


_NO_PAIRS = np.zeros((0, 2), np.intp)


@lru_cache(maxsize=64)
def _no_rules(count: int, k: int) -> Rules:
    return Rules(np.ones(k, np.intp), np.full(k, count), None, _NO_PAIRS, _NO_PAIRS, False)


def resolve(constraints: Constraints, labels: pd.Index, k: int, mode: str) -> Rules:
    """Rules for these units. Plain contradictions are named here; subtle ones need a solver."""
    count = len(labels)
    if constraints is NONE or constraints == NONE:
        return _no_rules(count, k)
    together = [(group[0], other) for group in constraints.together for other in group[1:]]
    apart = [
        (a, b) for group in constraints.apart for at, a in enumerate(group) for b in group[:at]
    ]
    rules = Rules(
        _sizes(constraints.min_size, k, count + 1, "min_size"),
        _sizes(constraints.max_size or count, k, count, "max_size"),
        _allowed(constraints, labels, k, mode),
        positions(labels, (unit for pair in together for unit in pair), mode).reshape(-1, 2),
        positions(labels, (unit for pair in apart for unit in pair), mode).reshape(-1, 2),
        True,
    )
    _check_sizes(rules, count, mode)
    _check_groups(rules, labels)
    return rules


def joined(parts: Sequence[Rules], sizes: Sequence[int], exclusive: bool) -> Rules:
    """The rules of several modes as those of one, with units and clusters numbered through.

    exclusive: also close to each unit the clusters of the other modes.
    """
    firsts = np.cumsum([0, *sizes])
    least, most = map(np.concatenate, zip(*(rules[:2] for rules in parts), strict=True))
    pairs = [
        (rules.together + at, rules.apart + at) for rules, at in zip(parts, firsts, strict=False)
    ]
    together, apart = map(np.concatenate, zip(*pairs, strict=True))
    allowed = None
    if exclusive or any(rules.allowed is not None for rules in parts):
        allowed, cluster = np.full((firsts[-1], len(least)), not exclusive), 0
        for at, rules in enumerate(parts):
            own = slice(cluster, cluster := cluster + len(rules.min_size))
            allowed[firsts[at] : firsts[at + 1], own] = rules.allowed is None or rules.allowed
    constrained = exclusive or any(rules.constrained for rules in parts)
    return Rules(least, most, allowed, together, apart, constrained)


def groups(rules: Rules, count: int) -> np.ndarray:
    """For each unit, the number of the set of units that must stay together with it."""
    if not len(rules.together):
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(rules.together)), tuple(rules.together.T)), (count, count))
    return csgraph.connected_components(links, directed=False)[1]


def _sizes(size: int | Sequence[int], k: int, cap: int, name: str) -> np.ndarray:
    sizes = [size] * k if isinstance(size, int) else size
    if len(sizes) != k:
        raise InputError(f"`{name}` lists {len(sizes)} sizes for {k} clusters.")
    return np.array([min(size, cap) for size in sizes], np.intp)


def _allowed(constraints: Constraints, labels: pd.Index, k: int, mode: str) -> np.ndarray | None:
    if not constraints.inside and not constraints.outside:
        return None
    allowed = np.ones((len(labels), k), bool)
    for name, listed in (("inside", constraints.inside), ("outside", constraints.outside)):
        for unit, (label, clusters) in zip(
            positions(labels, listed, mode), listed.items(), strict=True
        ):
            if max(clusters) > k:
                raise InputError(
                    f"`{name}` names cluster {max(clusters)} for {label!r}, "
                    f"but there are {k} {mode} clusters."
                )
            named = np.zeros(k, bool)
            named[[cluster - 1 for cluster in clusters]] = True
            allowed[unit] &= named if name == "inside" else ~named
    return allowed


def _check_sizes(rules: Rules, count: int, mode: str) -> None:
    if (crossed := rules.min_size > rules.max_size).any() and rules.min_size.max() <= count:
        raise ImpossibleModel(
            f"min_size exceeds max_size for {mode} cluster {crossed.argmax() + 1}."
        )
    if rules.min_size.sum() > count:
        raise ImpossibleModel(f"min_size asks for more than the {count} {mode}s that there are.")
    if rules.max_size.sum() < count:
        raise ImpossibleModel(
            f"max_size leaves room for {rules.max_size.sum()} of the {count} {mode}s."
        )
    if rules.allowed is not None and (short := rules.allowed.sum(0) < rules.min_size).any():
        cluster = int(short.argmax())
        raise ImpossibleModel(
            f"`inside` and `outside` leave {rules.allowed[:, cluster].sum()} {mode}s for cluster "
            f"{cluster + 1}, but its min_size is {rules.min_size[cluster]}."
        )


def _check_groups(rules: Rules, labels: pd.Index) -> None:
    group = groups(rules, len(labels))
    for first, second in rules.apart[group[rules.apart[:, 0]] == group[rules.apart[:, 1]]]:
        raise ImpossibleModel(
            f"{str(labels[second])!r} and {str(labels[first])!r} must be both together and apart."
        )
    size = np.bincount(group)
    fits = size[:, None] <= rules.max_size
    if rules.allowed is not None:
        np.logical_and.at(fits, group, rules.allowed)
    for stuck in np.flatnonzero(~fits.any(1)):
        members = ", ".join(repr(str(label)) for label in labels[group == stuck])
        causes = ["`together`"] * int(size[stuck] > 1)
        causes += ["`inside`", "`outside`"] * (rules.allowed is not None)
        causes += ["max_size"] * int(size[stuck] > rules.max_size.min())
        raise ImpossibleModel(f"No cluster can hold {members}, given {', '.join(causes)}.")
