"""Pajek's .mdl files: an image with penalties, and constraints."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np

from blockfit.core.blockmodel import MAX_CLUSTERS, Blockmodel
from blockfit.core.constraints import Constraints
from blockfit.core.files import PathLike
from blockfit.core.network import Network
from blockfit.data.contents import read_text
from blockfit.data.formats.pajek import Section, sections_of
from blockfit.data.formats.tokens import whole_number
from blockfit.data.limits import check_limit
from blockfit.errors import InputError

_TYPES = ("nul", "com", "rdo", "cdo", "reg", "rre", "cre", "rfn", "cfn", "den", "dnc")
_UNSUPPORTED = {11: "non-null", 12: "symmetric"}
log = logging.getLogger("blockfit")


def read_model(path: PathLike, network: Network) -> Blockmodel:
    """Read a model from a Pajek .mdl file.

    Pajek charges a penalty for a broken constraint; here each is hard, unless its penalty is 0.
    Types 11 (non-null) and 12 (symmetric) are refused where they could change the criterion.

    Parameters
    ----------
    path : str or path
        The .mdl file.
    network : Network
        The data, in whose order the file's constraints number the units.

    Returns
    -------
    Blockmodel
        With the file's image, penalties and constraints.
    """
    name = str(path)
    text = read_text(path)
    if "*model" not in text.lower():
        raise InputError(f"{name} is not a Pajek model, which starts with *MODEL.")
    sections = list(sections_of(text, name))
    keywords = [section.keyword for section in sections]
    if keywords not in (["model", "eom"], ["model", "constraints", "eom"]):
        raise InputError(f"{name} must hold *MODEL, then *CONSTRAINTS if any, then *EOM.")
    (place, sizes), *rules = _numbers(sections[0]) or [(sections[0].place, [])]
    if len(sizes) not in (1, 2) or 0 in sizes:
        raise InputError(f"{place}: *MODEL is followed by one or two numbers of clusters.")
    check_limit(place, max(sizes), MAX_CLUSTERS, "clusters")
    image, penalties = _blocks(rules, (sizes[0], sizes[-1]))
    rows, columns = _constraints(_numbers(sections[1]) if len(sections) > 2 else [], sizes, network)
    return Blockmodel(
        sizes,
        image,
        block_penalties=None if (penalties == 1).all() else penalties.tolist(),
        row_constraints=rows,
        column_constraints=columns,
    )


Lines = list[tuple[str, list[int]]]


def _numbers(section: Section) -> Lines:
    return [
        (place, [whole_number(word, place) for word in words])
        for place, words in section.tokens().by_line()
    ]


def _blocks(rules: Lines, shape: tuple[int, int]) -> tuple[list, np.ndarray]:
    """The last rule for a block wins, and a block without one is free."""
    rows, columns = np.indices(shape)
    parts = [rows == columns, rows < columns, rows > columns, rows >= 0]
    rule_of = np.full(shape, -1)
    for at, (place, numbers) in enumerate(rules):
        if len(numbers) < 4:
            raise InputError(f"{place}: a rule is a row, a column, a penalty and some types.")
        i, j = numbers[:2]
        if i == 0 and j < len(parts):
            rule_of[parts[j]] = at
        elif 1 <= i <= shape[0] and 1 <= j <= shape[1]:
            rule_of[i - 1, j - 1] = at
        else:
            raise InputError(f"{place}: a {shape[0]} x {shape[1]} model has no block {i}, {j}.")
    types = {at: _types(*rules[at]) for at in np.unique(rule_of).tolist() if at >= 0} | {-1: ()}
    penalties = np.array([*(numbers[2] for _, numbers in rules), 1])[rule_of]
    return [[types[at] for at in row] for row in rule_of.tolist()], penalties


def _types(place: str, numbers: list[int]) -> tuple[str, ...]:
    codes = numbers[3:]
    costs_nothing = _TYPES.index("dnc") in codes
    for code in codes:
        if code in _UNSUPPORTED and not costs_nothing:
            raise InputError(
                f"{place}: type {code} ({_UNSUPPORTED[code]}) is not supported. Write a type "
                "from 0 to 9 in its place, or 10 (do not care) to leave the block uncharged."
            )
        if code > max(_UNSUPPORTED):
            raise InputError(f"{place}: there is no block type {code}.")
    return tuple(_TYPES[code] for code in codes if code not in _UNSUPPORTED)


def _constraints(lines: Lines, sizes: list[int], network: Network) -> list[Constraints]:
    """Column units and clusters are numbered after those of the rows."""
    labels = [network.row_labels, network.column_labels][: len(sizes)]
    counts = list(map(len, labels))
    found: list[dict[str, Any]] = [{}, {}]

    def locate(number: int, within: list[int], what: str, place: str) -> tuple[int, int]:
        if not 1 <= number <= sum(within):
            raise InputError(f"{place}: there is no {what} {number}; the last is {sum(within)}.")
        return (0, number - 1) if number <= within[0] else (1, number - 1 - within[0])

    for place, numbers in lines:
        if len(numbers) != 4 or not 1 <= numbers[0] <= 6:
            raise InputError(f"{place}: a constraint is a kind from 1 to 6, a penalty, i and j.")
        kind, penalty, i, j = numbers
        is_pair = kind in (3, 4)
        mode, second = locate(j, *((counts, "unit") if is_pair else (sizes, "cluster")), place)
        if penalty == 0:
            continue
        if kind >= 5:
            key, usual, tighter = (
                ("min_size", 1, max) if kind == 5 else ("max_size", counts[mode], min)
            )
            limits = found[mode].setdefault(key, [usual] * sizes[mode])
            limits[second] = tighter(limits[second], i)
            if not limits[second]:
                raise InputError(f"{place}: a cluster cannot be empty.")
            continue
        unit_mode, first = locate(i, counts, "unit", place)
        if unit_mode != mode:
            raise InputError(f"{place}: the constraint mixes rows and columns.")
        label = labels[mode][first]
        if is_pair:
            key = "together" if kind == 3 else "apart"
            found[mode].setdefault(key, []).append((label, labels[mode][second]))
        else:
            key = "inside" if kind == 1 else "outside"
            found[mode].setdefault(key, {}).setdefault(label, []).append(second + 1)
    if any(found):
        log.info("The model's constraints are kept strictly; Pajek only charges for broken ones.")
    return [Constraints(**mode) for mode in found]
