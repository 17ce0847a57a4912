"""Checks a blockfit certificate. This file stands alone: python checker.py CERTIFICATE DATA.csv

A certificate claims that a partition has a criterion, and that none is below a bound. Nothing in
it is trusted: costs are rebuilt from the data, and its proof only suggests inequalities to try.
Numbers are Python's unlimited integers, or numpy's where a check rules out overflow. Floating
point only steers, except in `product`. blockfit's docs/internals/certificates.md has the format.
"""

from __future__ import annotations

import csv
import hashlib
import itertools
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FIRST_LINE = b"blockfit certificate 1\n"
NO_CERTIFICATE = "the file is not a certificate"
MAX_BYTES, MAX_TEXT_BYTES, MAX_CLUSTERS, MAX_ENTRIES = 2**31, 2**25, 250, 2**26
# All costs together stay below the first. A few numbers below the second add up in int64.
MAX_TOTAL, MAX_NUMBER = 2**52, 2**60
# These three affect only speed.
BATCH_ENTRIES, PRICE_STEPS, TYPE_PASSES = 2**20, 9, 3
Array = np.ndarray
Nodes = dict[str, Array]  # many nodes of a search at once, along each array's last axis


class Verdict(NamedTuple):
    """What `check` found. It is true if the certificate is valid.

    Attributes
    ----------
    valid : bool
        Whether the certificate holds for these data.
    reason : str
        If not, why not. The other fields are then empty.
    criterion : float or None
        That of the certificate's partition, computed again from the data.
    lower_bound : float or None
        It is proved that no partition is below this under `model`.
    optimal : bool
        Whether the two are exactly equal.
    model : str
        The model that was checked, in words.
    checksum : str
        The SHA-256 of the data.
    clusters : sequence
        For each mode, the labels in each cluster.
    """

    valid: bool
    reason: str = ""
    criterion: float | None = None
    lower_bound: float | None = None
    optimal: bool = False
    model: str = ""
    checksum: str = ""
    clusters: Sequence[list[list[str]]] = ()  # of each mode: the labels in each cluster

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        if self.reason == NO_CERTIFICATE:
            return (
                "This file is not a certificate, so nothing was checked. To get one, fit with\n"
                "`blockfit fit ... --certificate FILE`. A saved fit is not one, and a tracking has "
                "none."
            )
        if not self.valid:
            return f"The certificate is NOT valid: {self.reason}."
        return self.told()

    def told(self, nouns: Sequence[str] = ("Row cluster", "Column cluster")) -> str:
        """Put a valid verdict into words.

        Parameters
        ----------
        nouns : sequence of str, default ("Row cluster", "Column cluster")
            What to call a cluster of each mode.

        Returns
        -------
        str
            The finding, the partition, the checksum and the model.
        """
        assert self.criterion is not None and self.lower_bound is not None
        lines = [f"The certificate is valid. Its partition has criterion {self.criterion:.15g}."]
        if self.optimal:
            lines.append("It is proved to be optimal: under this model no partition does better.")
        else:
            lines.append(f"It is proved that no partition is below {self.lower_bound:.15g}.")
            lines.append("That does not prove this one optimal: the best lies between the two.")
        lines += ["", "The partition that was checked, with members in the order of the data:"]
        names = nouns if len(self.clusters) > 1 else ["Cluster"]
        for noun, clusters in zip(names, self.clusters, strict=False):
            for number, labels in enumerate(clusters, 1):
                first = ", ".join(text if text.isprintable() else repr(text) for text in labels[:4])
                more = f" and {len(labels) - 4} more" * (len(labels) > 4)
                lines.append(f"  {noun} {number} ({len(labels)}): {first}{more}")
        return "\n".join([*lines, "", f"Data: SHA-256 {self.checksum}", self.model])


def check(path: str | os.PathLike[str], data: Any) -> Verdict:
    """Check a certificate against the data, without any of the solvers' code.

    Parameters
    ----------
    path : str or path
        The file that `blockfit.fit(..., certificate=path)` wrote.
    data : str, path, Network, DataFrame or array
        The data that were fitted. A file must be plain CSV.

    Returns
    -------
    Verdict
        A false or malformed certificate gives one that is not `valid`, with the reason.

    Raises
    ------
    OSError
        If a file cannot be opened.

    See Also
    --------
    blockfit.fit : Write a certificate.

    Examples
    --------
    >>> import blockfit
    >>> court = blockfit.read("example:supreme-court")
    >>> fit = blockfit.fit(court, blockfit.Blockmodel(k=(2, 2)), "exact", certificate="court.cert")
    >>> verdict = blockfit.verify.check("court.cert", court)
    >>> verdict.valid, verdict.optimal, verdict.criterion == fit.criterion
    (True, True, True)
    """
    try:
        claim = read_certificate(Path(path))
        one_mode = claim["model"]["one_mode"] is True
        cells, labels, checksum = read_data(data, one_mode)
        require(claim["checksum"] == checksum, "it was made for other data")
        unit, goal = fraction(claim["unit"]), int(whole(claim["bound"], (), 0, MAX_TOTAL))
        require(unit > 0, "its unit is not positive")
        model, criterion = read_model(claim["model"], cells, unit, claim["partition"])
        require(criterion == fraction(claim["criterion"]), "its partition has another criterion")
        require(goal * unit <= criterion, "its bound is above its own partition")
        if goal > 0:  # no cost is negative
            prove(model, claim["proof"], goal)
        optimal, text = goal * unit == criterion, described(claim["model"], model, labels)
        figures = float(criterion), float(goal * unit), optimal
        clusters = list(map(grouped, labels, claim["partition"][: len(model.rules)]))
        return Verdict(True, "", *figures, text, checksum, clusters)
    except Invalid as error:
        return Verdict(False, str(error))
    except MemoryError:
        return Verdict(False, "checking it takes more memory than there is")
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
        return Verdict(False, "it does not follow the format")


class Invalid(Exception):
    pass


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Invalid(otherwise)


# Reading


def read_certificate(path: Path) -> Any:
    require((size := path.stat().st_size) <= MAX_BYTES, "the file is larger than 2 GiB")
    with path.open("rb") as file:
        require((first := file.readline(99)).startswith(b"blockfit certificate"), NO_CERTIFICATE)
        require(first == FIRST_LINE, "the file is not a certificate of version 1")
        seal, text = file.readline(99), file.readline(MAX_TEXT_BYTES)
        require(text.endswith(b"\n"), "the file is cut short, or its text is too long")
        arrays = file.read(size)
    digest = hashlib.sha256(text)
    digest.update(arrays)
    require(seal.strip() == digest.hexdigest().encode(), "the file is damaged or cut short")
    unused = len(arrays)  # or a small file could name the same bytes until memory is full

    def with_arrays(item: dict[str, Any]) -> Any:
        nonlocal unused
        if "offset" not in item:
            return item
        kind, shape = {1: "<i1", 2: "<i2", 4: "<i4", 8: "<i8"}[item["bytes"]], item["shape"]
        require(len(shape) <= 3, "an array has the wrong form")
        count = math.prod(whole(shape, (None,), 0, MAX_BYTES).tolist())
        array = np.frombuffer(arrays, kind, count, item["offset"]).reshape(shape)
        require((unused := unused - array.nbytes) >= 0, "its arrays overlap")
        return array

    return json.loads(text, object_hook=with_arrays)


def whole(value: Any, shape: tuple, low: int = -MAX_NUMBER, high: int = MAX_NUMBER) -> Array:
    """Integers from `low` to below `high`, in this shape. None stands for any length."""
    array = np.asarray(value)
    fits = all(want in (None, has) for want, has in zip(shape, array.shape, strict=True))
    require(fits and (array.dtype.kind == "i" or not array.size), "an array has the wrong form")
    array = array.astype(np.int64)
    require(not array.size or low <= array.min() <= array.max() < high, "a number is out of range")
    return array


def fraction(text: str) -> Fraction:
    require(re.fullmatch(r"-?[0-9]{1,999}(/[0-9]{1,999})?", text), "a fraction has the wrong form")
    return Fraction(text)


def read_data(data: Any, one_mode: bool) -> tuple[Array, list[list[str]], str]:
    """The cells, with NaN where one is missing; the labels of rows and columns; the checksum."""
    try:
        if isinstance(data, str | os.PathLike):
            with Path(data).open(encoding="utf-8-sig", newline="") as file:
                head, *lines = filter(None, csv.reader(file))
            names: Any = [line[0] for line in lines], head[1:]
            data = [["nan" if cell in ("", "NA") else cell for cell in line[1:]] for line in lines]
        else:
            data = data.to_frame() if hasattr(data, "to_frame") else data
            data = data.toarray() if hasattr(data, "toarray") else data
            names = data.axes if hasattr(data, "axes") else map(range, np.shape(data))
        cells, (rows, columns) = np.array(data, float), [list(map(str, each)) for each in names]
    except (ValueError, csv.Error):
        raise Invalid("the data are not a plain table of labelled numbers") from None
    require(cells.shape == (len(rows), len(columns)), "the data lack some labels")
    require(not np.isinf(cells).any(), "the data hold an infinite number")
    if one_mode:
        require(sorted(rows) == sorted(columns), "it was made for other data")
        place = {label: at for at, label in enumerate(columns)}
        require(len(place) == len(columns), "two units of the data have the same label")
        cells, columns = cells[:, [place[label] for label in rows]], rows
    digest, filled = hashlib.sha256(json.dumps([rows, columns]).encode()), cells != 0
    digest.update(np.append(0, filled.sum(1).cumsum()).astype("<i8").tobytes())
    digest.update(filled.nonzero()[1].astype("<i8").tobytes())
    digest.update(np.where(np.isnan(cells), np.inf, cells)[filled].astype("<f8").tobytes())
    return cells, [rows, columns], digest.hexdigest()


# The model


class Rules(NamedTuple):
    """One mode's constraints."""

    least: Array  # (clusters,): limits on sizes
    most: Array
    allowed: Array  # (units, clusters)
    together: Array  # (pairs, 2)
    apart: Array

    def hold(self, cluster: Array) -> bool:
        sizes = np.bincount(cluster, minlength=len(self.least))
        fits = (self.least <= sizes).all() and (sizes <= self.most).all()
        fits = fits and self.allowed[np.arange(len(cluster)), cluster].all()
        return bool(fits and self.pairs_hold(cluster))

    def pairs_hold(self, cluster: Array) -> bool:
        """Among the units that have a cluster; the others have -1."""
        same, other = (cluster[p[(cluster[p] >= 0).all(1)]] for p in (self.together, self.apart))
        return bool(not np.diff(same).any() and np.diff(other).all())

    def plain(self, least: int = 1) -> bool:
        """Whether they ask for nothing but this many units in every cluster."""
        free = self.allowed.all() and not self.together.size and not self.apart.size
        return bool(free and (self.least <= least).all() and self.most.min() >= len(self.allowed))

    def groups(self) -> Array:
        """For each unit, the first of those that must be together with it."""
        first = np.arange(len(self.allowed))
        for pair in self.together:
            first[first == first[pair].max()] = first[pair].min()
        return first

    def traits(self, cluster: int) -> tuple:
        return self.least[cluster], self.most[cluster], self.allowed[:, cluster].tobytes()


class Model(NamedTuple):
    """A block costs the least, over its permitted types, of the sum of its cells' costs."""

    costs: Array  # (types, rows, columns), in whole units, rounded down
    permitted: Array  # (row clusters, column clusters, types)
    rules: list[Rules]  # one for each mode
    types: Array  # (row clusters, column clusters): each block's types by name

    def flipped(self) -> Model:
        permitted = self.permitted.swapaxes(0, 1)
        return Model(self.costs.swapaxes(1, 2), permitted, self.rules[::-1], self.types.T)

    def alike(self) -> list[list[int]]:
        """Classes of row clusters. Exchanging two of a class changes no cost and breaks no rule."""
        classes: list[list[int]] = []
        for cluster in range(len(self.permitted)):
            for members in classes:
                order, other = np.arange(len(self.permitted)), members[0]
                order[[cluster, other]] = other, cluster
                swapped = self.permitted[order][:, order if len(self.rules) == 1 else slice(None)]
                same_rules = self.rules[0].traits(cluster) == self.rules[0].traits(other)
                if same_rules and (swapped == self.permitted).all():
                    members.append(cluster)
                    break
            else:
                classes.append([cluster])
        return classes

    def patterns(self, cluster: int) -> list[tuple[int, ...]]:
        """Every column of an image that this column cluster may have."""
        choices = [np.flatnonzero(block).tolist() for block in self.permitted[:, cluster]]
        require(math.prod(map(len, choices)) <= 2**13, "the image has too many patterns")
        return list(itertools.product(*choices))


def cell_costs(value: float, approach: str, level: Fraction) -> tuple[Any, Any]:
    """What a cell pays in a full or positive block, and in an empty or negative one."""
    if math.isnan(value):
        return 0, 0
    tie = Fraction(repr(value))  # the shortest decimal, so that 0.1 is one tenth
    if approach == "signed":
        return max(-tie, 0), max(tie, 0)
    if approach == "binary":
        return int(tie == 0), int(tie != 0)
    if approach == "valued":
        return max(level - tie, 0), tie
    power = {"absolute": 1, "squares": 2}[approach]
    return abs(tie - level) ** power, abs(tie) ** power


def rates_of(name: str, penalty: str, given: Any) -> list[tuple]:
    """The multiples of a cell's two costs, and then of a loop's, that a type may charge."""
    high = low = fraction(penalty) * (name != "dnc")
    rates = {"com": (high, 0), "nul": (0, low)}
    if given["approach"] == "signed":
        high, low = high * fraction(given["alpha"]), low * (1 - fraction(given["alpha"]))
        rates = {"P": (high, 0), "N": (0, low), "nul": (high, low)}
    require(min(high, low) >= 0, "a weight is negative")
    own = (0, 0) if name == "dnc" else rates[name]
    loops: Any = {"ignore": [(0, 0)], "ordinary": [own], "separate": [(high, 0), (0, low)]}
    return [
        own + each for each in loops[given["diagonal"] if given["one_mode"] is True else "ignore"]
    ]


def read_model(given: Any, cells: Array, unit: Fraction, partition: Any) -> tuple[Model, Fraction]:
    """The model, and the exact criterion of the partition."""
    one_mode, free_k, blocks = given["one_mode"] is True, given["free_k"] is True, given["blocks"]
    if free_k:  # as many clusters as units, which may be empty
        (within, between), units = blocks[0], range(len(cells))
        require(one_mode and len(cells) <= MAX_CLUSTERS, "k cannot be free for these data")
        blocks = [[within if a == b else between for b in units] for a in units]
    k = len(blocks), len(blocks[0])
    require(max(k) <= MAX_CLUSTERS and (k[0] == k[1] or not one_mode), "k is out of range")
    rules, clusters = [], []
    for mode in range(2 - one_mode):
        count, asked = cells.shape[mode], given["constraints"][mode]
        least, most = np.zeros(k[mode], int), np.full(k[mode], count)
        if not free_k:
            least, most = whole(asked["sizes"], (2, k[mode]), 1, count + 1)
        allowed = whole(asked.get("allowed", np.ones((count, k[mode]), int)), (count, k[mode]))
        pairs = (whole(asked[name], (None, 2), 0, count) for name in ("together", "apart"))
        rules.append(Rules(least, most, allowed > 0, *pairs))
        clusters.append(whole(partition[mode], (count,), 0, k[mode]))
        require(rules[mode].hold(clusters[mode]), "its partition breaks the constraints")

    # A cell's kind is its value and whether it is a loop. Each kind is priced once, in fractions.
    values, kind = np.unique(cells, return_inverse=True)
    kind = kind.reshape(cells.shape)
    if one_mode:
        kind[np.diag_indices(len(kind))] += len(values)
    level = fraction(given["level"])
    pays = np.array([cell_costs(v, given["approach"], level) for v in values.tolist()], object)
    require(pays.min() >= 0, "a cost is negative")
    pays = np.block([[pays, 0 * pays], [0 * pays, pays]])
    used = np.unique(kind)
    pays, kind = pays[used], np.searchsorted(used, kind)
    # Where no loop pays one of the two costs, its rate is of no account.
    matters = np.append([True, True], pays[:, 2:].any(0))

    texts = np.array([list(map(json.dumps, row)) for row in blocks], object)
    texts, place = np.unique(texts, return_inverse=True)
    numbers: dict[tuple, int] = {}
    named = np.empty(len(texts), object)
    for at, text in enumerate(texts):
        options = {
            tuple(rate if matter else 0 for rate, matter in zip(rates, matters, strict=True)): name
            for name, penalty in reversed(json.loads(text).items())
            for rates in rates_of(name, penalty, given)
        }
        # A type that charges no less for anything than another is never needed.
        kept = [r for r in options if sum(all(np.less_equal(o, r)) for o in options) == 1]
        named[at] = {numbers.setdefault(rates, len(numbers)): options[rates] for rates in kept}
    require(all(named), "a block has no type")
    require(len(numbers) * cells.size <= MAX_ENTRIES, "the model is too large")
    permitted = np.array([[t in block for t in range(len(numbers))] for block in named])
    permitted, prices = permitted[place.reshape(k)], np.array(list(numbers), object) @ pays.T
    floors = prices // unit
    require(floors.max(0) @ np.bincount(kind.ravel()) < MAX_TOTAL, "the costs are too large")

    block = clusters[0][:, None] * k[1] + clusters[-1]
    found, counts = np.unique(block * len(pays) + kind, return_counts=True)
    sums = np.zeros((k[0] * k[1], len(numbers)), object)
    np.add.at(sums, found // len(pays), (prices[:, found % len(pays)] * counts.astype(object)).T)
    criterion = sum(min(s[p]) for s, p in zip(sums, permitted.reshape(sums.shape), strict=True))
    costs = floors.astype(np.int64)[:, kind]
    return Model(costs, permitted, rules, named[place.reshape(k)]), Fraction(criterion)


def grouped(labels: list[str], cluster: Any) -> list[list[str]]:
    return [
        [label for label, own in zip(labels, cluster, strict=True) if own == number]
        for number in range(max(cluster) + 1)
    ]


def described_blocks(blocks: list[list[dict[str, str]]], free_k: bool) -> list[str]:
    words = {"P": "positive", "N": "negative", "nul": "empty", "com": "full", "dnc": "left free"}

    def types(block: dict[str, str]) -> str:
        return " or ".join(words[t] + f" (penalty {w})" * (w != "1") for t, w in block.items())

    texts = [[types(block) for block in row] for row in blocks]
    if len({text for row in texts for text in row}) == 1:
        return [f"Each block may be {texts[0][0]}."]
    if free_k:
        return [f"Blocks are {texts[0][0]} within clusters, and {texts[0][1]} between them."]
    return ["What each block may be:", *(f"  {', '.join(row)}" for row in texts)]


def described(given: Any, model: Model, labels: list[list[str]]) -> str:
    one_mode, approach = len(model.rules) == 1, given["approach"]
    k = "free" if given["free_k"] is True else ",".join(str(len(r.least)) for r in model.rules)
    terms = [f"{len(labels[0])} x {len(labels[1])}", "one-mode" if one_mode else "two-mode"]
    terms += [f"k = {k}", approach] + [f"diagonal {given['diagonal']}"] * one_mode
    if approach != "binary":
        name = "alpha" if approach == "signed" else "level"
        terms.append(f"{name} {given[name]}")
    lines = [f"Model: {', '.join(terms)}", *described_blocks(given["blocks"], k == "free")]
    nouns = ["units"] if one_mode else ["rows", "columns"]
    for noun, rules, names in zip(nouns, model.rules, labels, strict=False):
        sizes = f"cluster sizes from {rules.least.tolist()} to {rules.most.tolist()}"
        plain = "none" if k == "free" else "no cluster is empty"
        lines.append(f"Constraints on the {noun}: {plain if rules.plain() else sizes}")
        for at in np.flatnonzero(~rules.allowed.all(1)):
            lines.append(f"  {names[at]!r} in {(np.flatnonzero(rules.allowed[at]) + 1).tolist()}")
        for word, pairs in (("together", rules.together), ("apart", rules.apart)):
            lines += [f"  {names[a]!r} and {names[b]!r} {word}" for a, b in pairs]
    return "\n".join(lines)


def prove(model: Model, proof: Any, goal: int) -> None:
    """Raise Invalid unless no partition that keeps the rules costs less than `goal`."""
    if len(model.rules) == 1:
        return search(model, proof, goal)
    model = model.flipped() if proof["flipped"] is True else model
    if proof["reason"] == "medians":
        return medians(model, proof, goal)
    # Columns that stay together meet the same types, so the first of them can pay for all.
    costs = np.zeros_like(model.costs)
    np.add.at(costs.T, model.rules[1].groups(), model.costs.T)
    reason = {"search": search, "tree": tree}[proof["reason"]]
    return reason(model._replace(costs=costs), proof, goal)


# Reason 1: a search, guided by claims about the last units alone


def search(model: Model, proof: Any, goal: int) -> None:
    """`values[d]` claims a bound on the units `order[d:]` alone, whose clusters may be too small.

    Each claim is proved by trying every cluster for one unit after another, until the cells of the
    units placed so far, and the claim about the units after them, reach it. A claim thus rests
    only on shorter ones. The first is the goal, and units left out can only add to it.
    """
    rules, (count, k) = model.rules[0], model.rules[0].allowed.shape
    order = whole(proof["order"], (None,), 0, count)
    require(0 < len(order) == len(set(order.tolist())), "a search lists a unit twice, or none")
    last, fixed = len(order), (model.permitted.sum(2) == 1).all()
    values = [goal, *whole(proof["values"], (last - 1,), 0, MAX_TOTAL).tolist(), 0]
    kind = TwoMode if len(model.rules) == 2 else FixedOneMode if fixed else FreeOneMode
    space: Any = kind(model, order)

    # Relabelling alike clusters, and exchanging equal rows, keeps a partition's cost. Of all that
    # this gives, only the first in dictionary order is tried.
    before = [pair for members in model.alike() for pair in itertools.pairwise(members)]
    opens_first, opens_later = np.array(before, int).reshape(-1, 2).T
    links: list[list[tuple[int, Any]]] = [[] for _ in order]  # (an earlier place, a test)
    group, seen = rules.groups(), dict[bytes, int]()
    for test, pairs in ((np.equal, rules.together), (np.not_equal, rules.apart)):
        for a, b in np.unique(group[pairs], axis=0):
            places = (np.flatnonzero(group[order] == each).tolist() for each in (a, b))
            for one, other in itertools.product(*places):
                links[max(one, other)] += [(min(one, other), test)] * (one != other)
    for depth in range(last if kind is TwoMode and rules.plain() else 0):
        if (line := model.costs[:, order[depth]].tobytes()) in seen:
            links[depth].append((seen[line], np.greater_equal))
        seen[line] = depth

    waiting: list[list[Nodes]] = [[] for _ in range(last + 1)]
    counts, each = np.zeros(last + 1, int), np.arange(k)[:, None]

    def branch(nodes: Nodes, depth: int, wanted: Array) -> None:
        sizes, short = nodes["sizes"], np.maximum(nodes["short"], 0)
        wanted = wanted & rules.allowed[order[depth], :, None] & (sizes < rules.most[:, None])
        wanted &= short - (sizes < rules.least[:, None]) < last - depth
        wanted[opens_later] &= sizes[opens_first] > 0
        for earlier, test in links[depth]:
            other = nodes["path"][earlier]
            wanted &= test(each, other) | (other < 0)
            if test is np.greater_equal:  # with no sizes to keep, equal rows have one best cluster
                wanted &= (each == other) | (other < 0) | nodes["sized"]
        for cluster in np.flatnonzero(wanted.any(1)).tolist():
            child = taken(nodes, wanted[cluster])
            child["short"] -= child["sizes"][cluster] < rules.least[cluster]
            child["sizes"][cluster] += 1
            child["path"][depth : depth + 1] = cluster
            space.place(child, depth, cluster)
            waiting[depth + 1].append(child)
            counts[depth + 1] += len(child["goal"])

    batch = max(BATCH_ENTRIES // sum(array.size for array in space.root(0).values()), 16)
    started = 0
    while started < last or counts.any():
        # Full batches are quick, and taking the deepest first keeps their number small.
        full, some = np.flatnonzero(counts >= batch), np.flatnonzero(counts)
        depth = int(full[-1] if len(full) else some[0] if len(some) else last)
        if started < min(depth + 1, last) and not len(full):
            sized = started == 0 and last == count and rules.least.any()
            root = space.root(started) | {
                "goal": np.array([values[started]]),
                "sized": np.array([sized]),
                "short": np.array([rules.least.sum() * sized]),
                "sizes": np.zeros((k, 1), np.int32),
                "path": np.full((last * any(links), 1), -1, np.int16),
            }
            branch(root, started, np.ones((k, 1), bool))
            started += 1
            continue
        parts, left = [], max(counts[depth] - batch, 0)
        while counts[depth] > left:
            parts.append(waiting[depth].pop())
            counts[depth] -= len(parts[-1]["goal"])
        nodes = {name: np.concatenate([part[name] for part in parts], -1) for name in parts[0]}
        if depth < last:
            limits = (nodes["goal"] - 1 - value for value in values[depth : depth + 2])
            branch(nodes, depth, space.promising(nodes, depth, *limits))
        else:
            require(not space.beats(nodes, nodes["goal"] - 1), "a search finds a lower cost")


def holding(largest: int) -> Any:
    """The narrowest integer type for numbers of this size."""
    return next((t for t in (np.int16, np.int32, np.int64) if largest <= np.iinfo(t).max), object)


class TwoMode:
    """table[p, j]: what column j costs, for the rows placed so far, if its cluster has pattern p.

    In this class and the next two, `promising` says which clusters for the next unit may keep the
    cost of the placed units within `limit` now, and within `next_limit` afterwards. `beats` says
    whether some node with all units placed is within its limit.
    """

    def __init__(self, model: Model, order: Array) -> None:
        self.rules, self.classes = model.rules[1], model.flipped().alike()
        patterns = [model.patterns(members[0]) for members in self.classes]
        self.types, self.quotas = np.concatenate(patterns).T, list(map(len, self.classes))
        self.owner = np.repeat(np.arange(len(patterns)), list(map(len, patterns)))
        self.fixed, dearest = len(self.owner) == len(patterns), model.costs.max(0).sum(0) + 1
        require(len(self.owner) * len(dearest) <= MAX_ENTRIES, "the model is too large")
        self.fine = 1 if self.fixed or dearest.sum() > 2**40 else 16  # prices need finer steps
        dtype, self.sums = (holding(2 * self.fine * int(n)) for n in (dearest.max(), dearest.sum()))
        self.costs = (model.costs[:, order] * self.fine).astype(dtype).swapaxes(0, 1)[..., None]
        barred = ~self.rules.allowed.T[[members[0] for members in self.classes]][self.owner]
        self.empty = (barred * dearest * self.fine).astype(dtype)[..., None]

    def root(self, depth: int) -> Nodes:
        margin = 0 * self.empty[0]  # of each column's price over its cheapest cost
        return {"table": self.empty, "margin": margin[:0] if self.fixed else margin}

    def place(self, nodes: Nodes, depth: int, cluster: int) -> None:
        nodes["table"] += self.costs[depth, self.types[cluster]]

    def promising(self, nodes: Nodes, depth: int, limit: Array, next_limit: Array) -> Array:
        table = nodes["table"]
        costs = [(table + self.costs[depth, t]).min(0).sum(0, self.sums) for t in self.types]
        wanted = np.array(costs) <= next_limit * self.fine
        return wanted & self.alive(nodes, limit * self.fine, self.quotas, wanted.any(0))

    def alive(self, nodes: Nodes, limit: Array, quotas: Any, unsure: Array) -> Array:
        """False for nodes that cost more than their limit, and perhaps for those not `unsure`."""
        table, lowest = nodes["table"], nodes["table"].min(0)
        if self.fixed and not self.rules.plain() and len(table) > 1:
            return unsure & (self.with_sizes(table) <= limit)
        if self.fixed:  # a cluster that cannot be empty draws some column from its cheapest
            needed = [self.rules.least[members].any() for members in self.classes]
            return lowest.sum(0) + (table - lowest).min(1)[needed].sum(0) <= limit
        # For any price on each column, an image costs at least the sum of the prices less what
        # each of its patterns saves on them. Subgradient steps look for prices that prune.
        alive, at, highest = unsure.copy(), np.arange(len(limit)), table.max(0)
        price, dtype = lowest + np.minimum(nodes["margin"], highest - lowest), table.dtype
        for step in range(PRICE_STEPS):
            paid = price.sum(0, self.sums)
            saving = paid - np.minimum(price, table).sum(1, self.sums)
            picked = self.best_patterns(saving, quotas)
            gap = limit - paid + (saving * picked).sum(0)
            alive[at[gap < 0]] = False
            unsure = unsure & (gap >= 0)
            if step % 4 == 0:  # no prices can prune a node with an image within its limit
                image = np.maximum(table, highest * ~picked[:, None])
                unsure &= image.min(0).sum(0, self.sums) > limit
            if 3 * unsure.sum() <= 2 * len(at) or step == PRICE_STEPS - 1:
                nodes["margin"][:, at] = price - lowest
                if step == PRICE_STEPS - 1 or not unsure.any():
                    break
                parts = table, price, lowest, highest, picked, gap, limit, at, unsure
                table, price, lowest, highest, picked, gap, limit, at, unsure = (
                    part.compress(parts[-1], -1) for part in parts
                )
            takers = ((table < price) & picked[:, None]).view(np.uint8).sum(0, np.uint8)
            slope = 1 - takers.astype(dtype)
            norm = np.maximum((slope * slope).sum(0, dtype), 1)
            length = 1.6 * 0.93**step * (gap + self.fine) / norm
            price += slope * (np.maximum(length, 1) * unsure).astype(np.int64).astype(dtype)
            price = np.minimum(np.maximum(price, lowest), highest)  # any such prices will do
        return alive

    def with_sizes(self, table: Array) -> Array:
        """A bound by prices on the clusters, as in `assignable`. Each is set in turn, twice."""
        count, dearest = table.shape[1], int(table.max())
        costs = table.astype(holding(4 * len(table) * count * dearest))
        limits = [[[sizes[members].sum()] for members in self.classes] for sizes in self.rules[:2]]
        price, (least, most) = 0 * costs[:, 0], np.minimum(limits, count)
        for at in 2 * list(range(len(costs))):
            rises = np.sort(costs[at] - np.delete(costs - price[:, None], at, 0).min(0), 0)
            low = rises[least[at, 0] - 1] if least[at, 0] else -dearest
            high = rises[most[at, 0]] if most[at, 0] < count else dearest
            price[at] = np.clip(np.clip(0, low, high), -dearest, dearest)
        taken_back = np.minimum(price * least, price * most).sum(0)
        return (costs - price[:, None]).min(0).sum(0) + taken_back

    def best_patterns(self, saving: Array, quotas: list[int]) -> Array:
        """Marks, in each class, its quota of the patterns that save most."""
        count, starts = len(saving), np.searchsorted(self.owner, range(1, len(quotas)))
        rank = saving.astype(holding(count * (int(saving.max()) + 1))) * count
        rank += np.arange(1, count + 1, dtype=rank.dtype)[:, None]
        for own, quota in zip(np.split(rank, starts), quotas, strict=True):
            for _ in range(quota):
                own *= own != own.max(0)
        return rank == 0

    def beats(self, nodes: Nodes, limit: Array) -> bool:
        table, places = nodes["table"], np.argsort(np.concatenate(self.classes))
        start = {"table": table, "margin": nodes["margin"], "limit": limit * self.fine}
        start |= {"whole": table, "open": np.ones_like(table[:, 0], bool), "image": table[:0]}
        return any(
            assignable(found["image"][places, :, at].astype(np.int64), self.rules, most)
            for found in self.images(start, self.quotas)
            for at, most in enumerate(found["limit"].tolist())
        )

    def images(self, nodes: Nodes, quotas: Any) -> Iterator[Nodes]:
        """Every way to fill the quotas with open patterns that may keep a node within its limit.

        Each node takes its best open pattern, which caps every column's cost, or else closes it.
        """
        if self.fixed:
            nodes = taken(nodes, self.alive(nodes, nodes["limit"], quotas, nodes["limit"] >= 0))
            yield nodes | {"image": nodes["table"][self.owner.repeat(quotas)]}
        elif not any(quotas):
            yield taken(nodes, nodes["image"].min(0).sum(0) <= nodes["limit"])
        while not self.fixed and any(quotas):
            owner = np.flatnonzero(quotas)[0]
            choices = nodes["open"] & (self.owner == owner)[:, None]
            alive = self.alive(nodes, nodes["limit"], quotas, choices.any(0))
            if not alive.any():
                return
            nodes = taken(nodes, alive)
            table, whole = nodes["table"], nodes["whole"]
            paid = np.minimum(table.min(0) + nodes["margin"], table).sum(1)
            best = np.where(choices[:, alive], paid, paid.max() + 1).argmin(0)
            line = np.take_along_axis(whole, best[None, None], 0)
            image, fewer = (
                np.vstack([nodes["image"], line]),
                quotas - np.eye(len(quotas), dtype=int)[owner],
            )
            yield from self.images(
                nodes | {"table": np.minimum(table, line), "image": image}, fewer
            )
            nodes["open"] = nodes["open"] & ~(choices[:, alive] & (whole == line).all(1))
            nodes["table"] = np.where(nodes["open"][:, None], table, table.max(0))


def taken(nodes: Nodes, wanted: Array) -> Nodes:
    at = np.flatnonzero(wanted)
    return {name: array.take(at, -1) for name, array in nodes.items()}


def assignable(table: Array, rules: Rules, limit: int) -> bool:
    """Whether the columns can keep their rules within `limit`. table: (clusters, columns)."""
    k, dtype = len(table), np.int64 if 4 * table.size * (limit + 1) < MAX_NUMBER else object
    moves = np.array(list(itertools.product((0, 1), repeat=k))) if k <= 8 else np.eye(k, dtype=int)
    moves, stack = np.vstack([0 * moves[0], moves, -moves]).astype(dtype), [rules.allowed]
    linked = np.isin(np.arange(table.shape[1]), [*rules.together.flat, *rules.apart.flat])
    while stack:
        allowed = stack.pop()
        undecided = allowed.sum(1) > 1
        costs = np.where(allowed.T, np.minimum(table, limit + 1), limit + 1).astype(dtype)
        # Pay each column a price for joining a cluster, and take back the least that this can
        # come to within the limits on sizes. Any prices give a bound.
        price, step, bound = moves[0], limit + 1, 0
        while step and bound <= limit:
            tried = np.clip(price + step * moves, -limit - 1, limit + 1)
            bounds = (costs - tried[:, :, None]).min(1).sum(1)
            bounds += np.minimum(tried * rules.least, tried * rules.most).sum(1)
            best = bounds.argmax()
            price, step, bound = tried[best], step if best else step // 2, bounds[best]
        if bound > limit or not rules.pairs_hold(np.where(undecided, -1, allowed.argmax(1))):
            continue
        if undecided.any():
            column = (undecided * (1 + linked)).argmax()
            stack += [only(allowed, column, each) for each in np.flatnonzero(allowed[column])]
        elif rules.hold(allowed.argmax(1)):
            return True
    return False


def only(allowed: Array, unit: Any, cluster: Any, inside: bool = True) -> Array:
    """With the unit held in the cluster, or else kept out of it."""
    allowed = allowed.copy()
    allowed[unit] &= (np.arange(allowed.shape[1]) == cluster) == inside
    return allowed


class FixedOneMode:
    """paid: the cells among placed units. table[c, u]: those between them and u, if it joins c."""

    def __init__(self, model: Model, order: Array) -> None:
        self.image, beyond = model.permitted.argmax(2), int(model.costs.max(0).sum()) + 1
        self.costs = model.costs[:, order][:, :, order].astype(holding(2 * beyond))[..., None]
        self.barred = (~model.rules[0].allowed[order].T * beyond).astype(self.costs.dtype)

    def root(self, depth: int) -> Nodes:
        return {"table": self.barred[:, depth:, None], "paid": np.zeros(1, np.int64)}

    def place(self, nodes: Nodes, depth: int, cluster: int) -> None:
        sent, received = self.costs[:, depth, depth:], self.costs[:, depth:, depth]
        nodes["paid"] += nodes["table"][cluster, 0] + sent[self.image[cluster, cluster], 0]
        nodes["table"] = nodes["table"][:, 1:]
        nodes["table"] += sent[self.image[cluster], 1:] + received[self.image[:, cluster], 1:]

    def promising(self, nodes: Nodes, depth: int, limit: Array, next_limit: Array) -> Array:
        table = nodes["table"]
        return table[:, 0] <= limit - nodes["paid"] - table[:, 1:].min(0).sum(0, table.dtype)

    def beats(self, nodes: Nodes, limit: Array) -> bool:
        return bool((nodes["paid"] <= limit).any())


class FreeOneMode(FixedOneMode):
    """blocks[a, b, t]: the cells among placed units, as type t. ties[0, a, t, u]: those from the
    later unit u to the placed units of cluster a. ties[1]: those that it receives from them.
    """

    def __init__(self, model: Model, order: Array) -> None:
        super().__init__(model, order)
        self.beyond = self.costs.dtype.type(model.costs.max(0).sum() + 1)
        self.empty = (~model.permitted * self.beyond)[..., None]
        require(self.empty.size * len(order) <= MAX_ENTRIES, "the model is too large")

    def root(self, depth: int) -> Nodes:
        shape = 2, len(self.empty), len(self.costs), self.costs.shape[1] - depth, 1
        return {"blocks": self.empty, "ties": np.zeros(shape, self.costs.dtype)}

    def place(self, nodes: Nodes, depth: int, cluster: int) -> None:
        blocks, ties = nodes["blocks"], nodes["ties"]
        blocks[cluster] += ties[0, :, :, 0]
        blocks[:, cluster] += ties[1, :, :, 0]
        blocks[cluster, cluster] += self.costs[:, depth, depth]
        ties[0, cluster] += self.costs[:, depth:, depth]
        ties[1, cluster] += self.costs[:, depth, depth:]
        nodes["ties"] = ties[:, :, :, 1:]

    def promising(self, nodes: Nodes, depth: int, limit: Array, next_limit: Array) -> Array:
        blocks, ties, dtype = nodes["blocks"], nodes["ties"], self.costs.dtype
        cheapest = blocks.min(2, keepdims=True)
        extra, room = blocks - cheapest, limit - cheapest.sum((0, 1, 2), dtype)
        slack = room - ties.min(2).sum((0, 1, 2), dtype)
        wanted, at = np.zeros((len(blocks), len(limit)), bool), np.arange(len(limit))
        for _ in range(TYPE_PASSES):
            kept = np.flatnonzero(slack >= 0)
            extra, ties, room, slack, at = (
                a.take(kept, -1) for a in (extra, ties, room, slack, at)
            )
            # A type whose extra cost passes the limit is out, so later units cannot use it either.
            out = ((extra > slack) * self.beyond)[:, :, :, None]
            table = np.stack([
                (ties + np.stack([out[c], out[:, c]])).min(2).sum((0, 1), dtype)
                for c in range(len(blocks))
            ]) + self.barred[:, depth:, None]  # fmt: skip
            least = table.min(0)
            slack = room - least.sum(0, dtype)
            wanted[:, at] = table[:, 0] - least[0] <= slack
        return wanted

    def beats(self, nodes: Nodes, limit: Array) -> bool:
        return bool((nodes["blocks"].min(2).sum((0, 1)) <= limit).any())


# Exact arithmetic on the witnesses


def product(left: Array, right: Array) -> Array:
    """The matrix product. No partial sum exceeds the length of a row times that of a column, and
    float64 holds every whole number below 2**53. The margin covers the lengths' own rounding.
    """
    left, right = left.astype(float), right.astype(float)
    longest = (left**2).sum(-1).max(initial=0) * (right**2).sum(-2).max(initial=0)
    require(math.sqrt(longest) < 0.75 * 2**53, "a witness is too large to multiply exactly")
    require(math.prod(left.shape[:-1]) * right.shape[-1] <= MAX_ENTRIES, "a witness is too large")
    return (left @ right).astype(np.int64)


def times(matrix: Array, vector: Array) -> Array:
    """The product with a vector of any size, taken 12 bits at a time, in Python's integers."""
    shifts = np.arange(0, 61, 12)
    digits = np.sign(vector)[..., None] * (np.abs(vector)[..., None] >> shifts & 4095)
    return product(matrix, digits).astype(object) @ (1 << shifts).astype(object)


def total(array: Array, axis: Any = None) -> Any:
    """The sum in Python's integers. Halves of 32 bits cannot overflow in fewer than 2**31 terms."""
    high, low = (
        np.array(half.sum(axis)).astype(object) for half in (array >> 32, array & 2**32 - 1)
    )
    return high * 2**32 + low


def scaled(costs: Array, shift: int) -> Array:
    """Times 2**shift, with sizes rounded down."""
    require(int(np.abs(costs).max(initial=0)) * 2.0**shift < 2 * MAX_NUMBER, "a scale is too large")
    return np.sign(costs) * (np.abs(costs) << shift if shift >= 0 else np.abs(costs) >> -shift)


# Reason 2: a tree for each image, whose leaves are sums of squares or searches


def tree(model: Model, proof: Any, goal: int) -> None:
    # Allowing empty clusters can only lower the optimum.
    kept = 1 - whole(proof["may_be_empty"], (2,), 0, 2)
    rules = [
        each._replace(least=each.least * keep) for each, keep in zip(model.rules, kept, strict=True)
    ]
    model, images = model._replace(rules=rules), []
    for root in proof["roots"]:
        numbers = [
            {name: number for number, name in types.items()}[name]
            for types, name in zip(model.types.flat, itertools.chain(*root["image"]), strict=True)
        ]
        images.append(np.reshape(numbers, model.types.shape))
    if len(model.types) <= len(model.types.T):
        cover(model, images)
    else:
        cover(model.flipped(), [image.T for image in images])
    for root, image in zip(proof["roots"], images, strict=True):
        permitted = image[:, :, None] == np.arange(len(model.costs))
        stack = [rules[0].allowed]  # the nodes that still need a reason
        for at, step in enumerate(root["steps"]):
            allowed = stack.pop()
            node = model._replace(
                permitted=permitted, rules=[rules[0]._replace(allowed=allowed), rules[1]]
            )
            if step["reason"] == "search":
                search(node, step, goal)
            elif step["reason"] == "squares":
                stack += squares(node, step, goal)
            else:
                row = int(whole(step["row"], (), 0, len(allowed)))
                cluster = int(whole(step["cluster"], (), 0, len(image)))
                stack.append(only(allowed, row, cluster, inside=False))
                if step["reason"] == "branch":
                    stack.append(only(allowed, row, cluster))
                else:
                    first = all(each["reason"] == "symmetry" for each in root["steps"][: at + 1])
                    same_row = root["steps"][0]["row"] == row
                    valid = first and same_row and mirrored(model, image, cluster, stack[-1][row])
                    require(valid, "a symmetry does not hold")
        require(not stack, "a branch of the tree has no leaf")


def mirrored(model: Model, image: Array, cluster: int, others: Array) -> bool:
    """Whether a relabelling keeps the image and turns this row cluster into one of the others."""
    if len(image) > 6 or not all(
        each.plain() and len(set(each.least)) == 1 for each in model.rules
    ):
        return False
    orders = (list(each) for each in itertools.permutations(range(len(image))))
    columns = sorted(image.T.tolist())
    return any(others[o[cluster]] and sorted(image[o].T.tolist()) == columns for o in orders)


def cover(model: Model, images: list[Array]) -> None:
    """Every image must become a listed one when clusters are renamed as the rules allow.

    Clusters may be merged too where a mode has no rules at all. For the columns it is then enough
    to consider images with as many different patterns as possible.
    """
    merges, classes, columns = (
        [r.plain(0) for r in model.rules],
        model.alike(),
        model.flipped().alike(),
    )
    needed = []
    for members in columns:
        patterns = model.patterns(members[0])
        size = min(len(members), len(patterns)) if merges[1] else len(members)
        count = math.comb(len(patterns) + (0 if merges[1] else size - 1), size)
        choose = itertools.combinations if merges[1] else itertools.combinations_with_replacement
        needed.append((count, choose(patterns, size)))
    maps = math.prod(len(c) ** len(c) if merges[0] else math.factorial(len(c)) for c in classes)
    require(max(math.prod(n for n, _ in needed), maps * len(images)) < 2**22, "too many images")
    place, covered = np.argsort(np.concatenate(classes)), set()
    renamings = (
        itertools.product(c, repeat=len(c)) if merges[0] else itertools.permutations(c)
        for c in classes
    )
    for renaming in itertools.product(*renamings):
        for image in images:
            lines = list(map(tuple, image[np.concatenate(renaming)[place]].T.tolist()))
            chosen = ([lines[at] for at in members] for members in columns)
            covered.add(tuple(tuple(sorted(set(each) if merges[1] else each)) for each in chosen))
    every = itertools.product(*(choices for _, choices in needed))
    require(covered.issuperset(every), "an image is not covered")


def squares(model: Model, witness: Any, goal: int) -> list[Array]:
    """Bound a node of a fixed image. Return what is left of it: nothing, or fewer labels.

    x and y hold a 0 or 1 for each label, a unit with a cluster, of the listed rows and of the
    columns. From the cost take away squares, and prices on sizes that cannot be positive in all:

        sum_j |own_j' y_j + ties_j x + offsets_j|^2  +  |rows' x + row_offsets|^2.

    What remains is a polynomial in x and y, which is bounded term by term.
    """
    image, allowed, columns = (
        model.permitted.argmax(2),
        model.rules[0].allowed,
        model.rules[1].allowed,
    )
    (k, width), m = image.shape, len(columns)
    units = whole(witness["units"], (None,), 0, len(allowed))
    others, n = np.setdiff1d(np.arange(len(allowed)), units), len(units)
    require(n + len(others) == len(allowed), "a witness lists a row twice")
    require((allowed[others].sum(1) == 1).all(), "a witness leaves out an open row")
    shift, is_open = int(whole(witness["shift"], (), -62, 63)), allowed[units]
    own, ties = whole(witness["own"], (m, width, width)), whole(witness["ties"], (m, width, n * k))
    offsets, moved = whole(witness["offsets"], (m, width)), whole(witness["moved"], (m, n, k))
    rows = whole(witness["rows"], (n * k, None))
    row_offsets = whole(witness["row_offsets"], rows.shape[1:])

    bound = -sum(each**2 for each in [*offsets.ravel().tolist(), *row_offsets.tolist()])
    prices = [
        whole(witness["prices"][mode], (image.shape[mode],)).astype(object) for mode in (0, 1)
    ]
    for price, rules in zip(prices, model.rules, strict=True):
        bound -= np.maximum(price * rules.least, price * rules.most).sum()
    settled = allowed[others].argmax(1)
    bound += prices[0][settled].sum()

    # Terms with a row and a column. `moved` shifts any amounts from them to the rows' own terms.
    pairs = scaled(model.costs[:, units], shift)[image].transpose(3, 1, 2, 0) - moved[:, None]
    pairs = pairs - 2 * product(own, ties).reshape(m, width, n, k)
    by_column = total(pairs.min(3, where=is_open, initial=MAX_NUMBER), 2) + prices[1]
    by_column += scaled(model.costs[image[settled], others[:, None]].sum(0).T, shift).astype(object)
    by_column -= (own.astype(object) * (own + 2 * offsets[:, None]).astype(object)).sum(2)
    bound += sum(map(min, map(itertools.compress, by_column, columns)))

    # Terms with rows alone. A label's square is itself, and a row never has two labels.
    linear = np.vstack([ties.reshape(-1, n * k), rows.T])
    square = product(linear.T, linear)
    by_row = -2 * times(linear.T, np.append(offsets, row_offsets)) - square.diagonal().astype(
        object
    )
    by_row = by_row.reshape(n, k) + total(moved, 0) + prices[0]
    bound += sum(map(min, map(itertools.compress, by_row, is_open)))
    label = np.flatnonzero(is_open)
    bound -= total(np.maximum(square[label][:, label], 0) * (label[:, None] // k != label // k))

    # For any probe v, the rows' square |z|^2 is at least 2 v.z - |v|^2, which is linear in x.
    enough, left = (goal - 1) * Fraction(2) ** shift, allowed.copy()
    if bound > enough and witness["leaf"] is True:
        return []
    removed = whole(witness["removed"], (None,), 0, n * k)
    probes, (row, cluster) = (
        whole(witness["probes"], (len(removed), rows.shape[1])),
        divmod(removed, k),
    )
    terms, each = product(probes, rows.T).reshape(-1, n, k), np.arange(len(removed))
    least = terms.min(2, where=is_open, initial=MAX_NUMBER)
    least[each, row] = terms[each, row, cluster]
    lengths = product(probes[:, None], probes[:, :, None]).ravel().astype(object)
    rises = np.maximum(2 * (total(least, 1) + times(probes, row_offsets)) - lengths, 0)
    require(all(bound + rises > enough), "a sum of squares does not rule out a label")
    left[units[row], cluster] = False
    if witness["leaf"] is True:
        require(not left.any(1).all(), "a sum of squares does not reach the bound")
        return []
    return [left]


# Reason 3: each row chooses its own type for each column cluster


def medians(model: Model, proof: Any, goal: int) -> None:
    """Every type costs at least `full` in all cells, or at least `empty`. So it is enough to bound
    the partitions of the columns in which each cluster charges each row one of the two.
    """
    shape, clusters, parts = model.costs.shape[1:], model.permitted.shape[1], proof["parts"]
    full, empty = (whole(proof[name], shape, 0, MAX_TOTAL) for name in ("full", "empty"))
    cheaper = ((costs >= full).all() or (costs >= empty).all() for costs in model.costs)
    require(all(cheaper) and 0 < len(parts) <= shape[1], "the relaxed costs are too high")
    bound = total(np.minimum(full, empty))
    for at, part in enumerate(parts):  # groups of columns, which share no cell
        shift = int(whole(part["shift"], (), -62, 63))
        savings = scaled((empty - full)[:, at :: len(parts)], shift).astype(object)
        rest = (by_ranges if "ranges" in part else all_sizes)(savings, clusters, part)
        bound += max(math.ceil(rest / Fraction(2) ** shift), 0)
    require(bound >= goal, "the bound with free rows does not reach the claim")


def all_sizes(savings: Array, clusters: int, witness: Any) -> Fraction:
    """Let W be the savings, x a cluster's 0/1 vector, s its size and u its rows' choices as signs.
    Twice its cost is sum |W| x - u'Wx. For any e and R, with V = 2 diag(e) R,

        u'Wx <= sum |W - V| x + sum |Vx|,   and   sum |Vx| <= s |e|^2 + |Rx|^2 / s.

    If no entry of R'R + LL' - TT' is above a_j + a_k, or above 2 a_j + fee on the diagonal, then
    |Rx|^2 / s <= 2 a.x + fee + |T'x|^2 / s. Over disjoint clusters the last terms sum to <= |T|^2.
    """
    n, m = savings.shape
    pivots, slopes = whole(witness["e"], (n,)).astype(object), whole(witness["R"], (n, m))
    parts = slopes.T, whole(witness["L"], (m, None)), whole(witness["T"], (m, None))
    first, second, leading = (product(part, part.T) for part in parts)
    offsets = whole(witness["a"], (m,))
    beyond = first + second - leading - offsets - offsets[:, None]
    require(np.triu(beyond, 1).max() <= 0, "a witness for free rows does not hold")
    kept = abs(savings).sum() - abs(savings - 2 * pivots[:, None] * slopes.astype(object)).sum()
    kept -= m * (pivots @ pivots) + 2 * total(offsets) + total(leading.diagonal())
    return Fraction(kept - clusters * max(int(beyond.diagonal().max()), 0), 2)


def by_ranges(savings: Array, clusters: int, witness: Any) -> Fraction:
    """A partition costs the sum of any prices on the columns, less what its clusters gain."""
    m = savings.shape[1]
    prices, gains = whole(witness["prices"], (m,)).astype(object), [0]  # by size
    for each in witness["ranges"]:
        most = int(whole(each["most"], (), len(gains), m + 1))
        gains += [most_gain(savings, prices, len(gains), most, each)] * (most + 1 - len(gains))
    require(len(gains) == m + 1, "a size of cluster is not covered")
    best = by_size = np.array(gains, object)  # of so many columns in at most 1, 2, ... clusters
    for _ in range(clusters - 1):
        best = np.array(
            [(best[size::-1] + by_size[: size + 1]).max() for size in range(m + 1)], object
        )
    return Fraction(prices.sum() - best[m])


def most_gain(savings: Array, prices: Array, least: int, most: int, witness: Any) -> int:
    """Let z hold a 0 or 1 for each column, whether it joins, and for each row, whether it pays
    `full`. The factors z_a, (size - least), 1 - z_a and (most - size) are never negative. From the
    cluster's cost less its prices take multiples of their products, and a square |L'z + w|^2.
    """
    m, count, bits = len(prices), sum(savings.shape), int(whole(witness["bits"], (), 0, 63))
    require(4 * count**2 <= 2 * MAX_ENTRIES, "a witness is too large")
    first, second = whole(witness["factors"], (2, None), 0, 2 * count + 2)
    matrix = np.zeros((2 * count + 2, 2 * count + 2), object)
    matrix[first, second] = -whole(witness["multiples"], first.shape, 0, 4 * MAX_NUMBER).astype(
        object
    )
    for _ in range(2):  # from factors to (1, z), on one side and then on the other
        up, down = matrix[: count + 1], matrix[count + 1 :]
        net = up - down
        net[:m] += net[count]
        matrix = np.vstack(
            [down[:count].sum(0) + most * down[count] - least * up[count], net[:count]]
        ).T
    matrix[0, 1 : m + 1] += (np.maximum(savings, 0).sum(0) - prices) * 2**bits
    matrix[m + 1 :, 1 : m + 1] -= savings * 2**bits
    root = whole(witness["L"], (count, None))
    offsets = whole(witness["w"], root.shape[1:])
    pairs = matrix[1:, 1:] - product(root, root.T).astype(object)
    linear = matrix[0, 1:] + matrix[1:, 0] + pairs.diagonal() - 2 * times(root, offsets)
    terms = np.append(linear, (pairs + pairs.T)[np.triu_indices(count, 1)])
    lowest = matrix[0, 0] - sum(w**2 for w in offsets.tolist()) + np.minimum(terms, 0).sum()
    return -(lowest >> bits)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: python checker.py CERTIFICATE DATA.csv")
    print(verdict := check(*sys.argv[1:]))
    sys.exit(0 if verdict.valid else 1)
