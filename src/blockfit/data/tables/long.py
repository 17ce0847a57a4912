"""A table with one row for each tie: an edge list."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from blockfit.core.network import Network
from blockfit.data.coding import AS_NUMBERS, WORDS, Vote, folded, key_of
from blockfit.data.limits import MAX_UNITS, check_limit
from blockfit.data.options import WIDE_ONLY, ReadOptions, listing, means_none, quoted
from blockfit.data.tables.cells import TEXT, Classifier, Weights, plain_numbers, weights_in
from blockfit.data.tables.checks import check_ends, check_weights
from blockfit.data.tables.framing import SAMPLE_ROWS, SENDERS, TOTAL, VALUES, named_ends
from blockfit.data.tables.table import Table, simplified
from blockfit.data.ties import Listing, Ties, as_matrix
from blockfit.errors import InputError

_TIMES = ("timestamp", "time", "datetime", "votedat", "createdat", "created")
_NOT_WEIGHTS = ("id", "date", "time", "timestamp", "year", "")


def long_network(table: Table, classifier: Classifier, options: ReadOptions) -> Network:
    options.refuse(WIDE_ONLY, table.name, "a list of ties")
    start, end, two_mode = end_columns(table, options)
    table = without_total(table, start, end)
    sizes = _declared_sizes(table, classifier)
    if sizes:
        table = table.rows(slice(1, None))
    for column in (start, end):
        table.require_filled(column, "label")
    if options.two_mode is not None:
        two_mode = options.two_mode
    elif sizes:
        two_mode = sizes[0] != sizes[1]
    else:
        two_mode = two_mode or _has_two_modes(table, classifier, start, end, options)
    if sizes:
        ids = classifier.numbers[table.codes[:, :2]].astype(np.int64)
        base = int((ids.max(axis=0) == sizes).any())
        rows, columns = (ids - base).T
        sizes = sizes if two_mode else (max(sizes), max(sizes))
        row_labels, column_labels = ([str(at + base) for at in range(size)] for size in sizes)
    elif two_mode:
        rows, row_labels = units_in(table, [start], options)
        columns, column_labels = units_in(table, [end], options)
    else:
        ends, row_labels = units_in(table, [start, end], options)
        rows, columns, column_labels = ends[::2], ends[1::2], row_labels
    weights = _weights(table, classifier, options, (start, end), row_labels)
    ties = Ties(rows, columns, weights.values[:, 0], table.lines)
    if not two_mode:
        ties = ties.mirrored(options.undirected or _marked_undirected(table))
    names = Listing(table.name, row_labels, column_labels, table.row_word)
    times = times_in(table) if two_mode and weights.signed else None
    matrix = as_matrix(
        ties, names, table.notes, repeats=options.repeats, unlisted=options.unlisted, times=times
    )
    if not two_mode and len(table) > 1 and _lists_pairs_once(ties, len(row_labels)):
        table.notes.append("No tie is returned. If ties have no direction, give --undirected.")
    about = weights.provenance
    if about and options.unlisted != "missing" and matrix.nnz < matrix.shape[0] * matrix.shape[1]:
        about = about | {"unlisted": "zero"}  # so a 0 need not be an abstention
    return Network(
        matrix,
        row_labels,
        column_labels,
        two_mode=two_mode,
        signed=weights.signed,
        provenance=about,
    )


def end_columns(table: Table, options: ReadOptions) -> tuple[int, int, bool]:
    """The two label columns, and whether their names tell two modes."""
    if table.width < 2:
        raise InputError(f"{table.name} needs two columns of labels.")
    usual = named_ends(table, options.legacy) or (0, 1, False)
    start, end = usual[:2]
    if options.from_column is not None:
        start = table.column(options.from_column, "from_column")
    if options.to_column is not None:
        end = table.column(options.to_column, "to_column")
    if start == end:
        raise InputError("--from-column and --to-column must name two different columns.")
    return start, end, usual[2] and {start, end} == set(usual[:2])


def times_in(table: Table) -> np.ndarray | None:
    """When each row was recorded, as numbers or in ISO form; NaN where that is unknown."""
    if (column := table.find(_TIMES)) is None:
        return None
    at, codes = pd.factorize(table.codes[:, column])
    times = plain_numbers(table.texts.take(codes))
    if np.isnan(times).all():
        moments = pd.to_datetime(table.text(codes), format="ISO8601", errors="coerce", utc=True)
        times = np.where(moments.isna(), np.nan, moments.as_unit("us").asi8)
    return times[at]


def without_total(table: Table, start: int, end: int) -> Table:
    last = table.codes[-1]
    is_tie = len(table) == 1 or (
        last[[start, end]].all() and 2 * np.count_nonzero(last) > len(last)
    )
    if is_tie or not any(map(TOTAL.fullmatch, table.text(table.codes[-1]))):
        return table
    table.notes.append(f"Skipped the totals in {table.row_word} {table.lines[-1]}.")
    return table.rows(slice(-1))


def units_in(
    table: Table, columns: list[int], options: ReadOptions
) -> tuple[np.ndarray, list[str]]:
    """The unit of each cell, row by row, and the labels: as first met, or in order if numbers."""
    units, codes = pd.factorize(table.codes[:, columns].ravel())
    check_limit(table.name, len(codes), MAX_UNITS, "units")
    texts = table.texts.take(codes)
    if options.verbatim:
        return units, texts.to_pylist()
    if pc.all(pc.match_substring_regex(texts, r"^(0|[1-9][0-9]{0,14})(\.0)?$")).as_py():
        ids, position = np.unique(plain_numbers(texts).astype(np.int64), return_inverse=True)
        return position[units], list(map(str, ids.tolist()))
    labels = texts.to_pylist()
    if not options.exact_labels:
        _refuse_lookalikes(table, labels, units, len(columns))
    return units, labels


def _refuse_lookalikes(table: Table, labels: list[str], units: np.ndarray, per_row: int) -> None:
    """Peru and PERU would be two units with half the ties each."""
    seen: dict[str, int] = {}
    for unit, label in enumerate(labels):
        plain = label.isascii() and label.isalnum()
        key = label.lower() if plain else _spelling(label)
        if len(label) > 1 and (other := seen.setdefault(key, unit)) != unit:
            first, second = (table.lines[(units == at).argmax() // per_row] for at in (other, unit))
            raise InputError(
                f"{table.name}, {table.row_word}s {first} and {second}: {quoted(labels[other])} "
                f"and {quoted(label)} look like one label. Spell them alike, or give "
                "--exact-labels if they are two."
            )


def _spelling(label: str) -> str:
    """Without what typing and pasting vary: case, width, spacing, punctuation and markup."""
    text = re.sub(r"\x1b\[[0-9;]*m|</?[bi]>|&nbsp;|\*\*", "", folded(label))
    return " ".join(text.replace("\u2019", "'").split()).removesuffix(".")


def _declared_sizes(table: Table, classifier: Classifier) -> tuple[int, int] | None:
    """A first line `rows columns ties`, as in Matrix Market and the data of Derr et al."""
    if table.header or table.width != 3 or len(table) < 3:
        return None
    if not classifier.are_ids(table.codes[0]) or not classifier.are_ids(table.codes[1:, :2]):
        return None
    numbers = classifier.numbers[table.codes]
    (rows, columns, count), ids = numbers[0], numbers[1:, :2]
    from_zero = (ids.max(axis=0) < (rows, columns)).all()
    if not from_zero and ((ids.max(axis=0) > (rows, columns)).any() or ids.min() < 1):
        return None
    if count != len(ids):
        if count > 10 and not classifier.beyond_signs(table.codes[1:, 2]).any():
            raise InputError(
                f"{table.place(0)} declares {count:,.0f} ties, but {len(ids):,} follow."
            )
        return None
    check_limit(table.place(0), int(min(max(rows, columns), 1e18)), MAX_UNITS, "units")
    table.notes.append(f"Took line {table.lines[0]} for the numbers of rows, columns and ties.")
    return int(rows), int(columns)


def _has_two_modes(
    table: Table, classifier: Classifier, start: int, end: int, options: ReadOptions
) -> bool:
    ends = table.codes[:, [start, end]]
    first, second = (pd.unique(codes) for codes in ends.T)
    shared = np.isin(first, second).sum()
    if not shared or not classifier.are_ids(ends):
        return not shared
    # Users 1, 2, 3 and films 1, 2, 3 overlap by accident; ccode1 and ccode2 do not.
    if table.header:
        names = [simplified(table.header[at]) for at in (start, end)]
        alike = names[0][:-1] == names[1][:-1] or re.search("from|source", names[0])
        is_doubtful = not alike and not set(names) & set(SENDERS)
    else:
        ids = [classifier.numbers[codes] for codes in (first, second)]
        lowest = min(each.min() for each in ids)
        each_counts = all(each.max() - lowest + 1 == len(each) for each in ids)
        has_loops = (ends[:, 0] == ends[:, 1]).any()
        share = shared / max(len(first), len(second))
        is_doubtful = (each_counts and share < 1) or (has_loops and share < 0.75)
        is_doubtful = is_doubtful and not (options.undirected or options.legacy)
    if is_doubtful:
        raise InputError(
            f"{table.name}: columns {table.column_name(start)} and {table.column_name(end)} "
            "share ids. Give --one-mode if they name the same units, or else --two-mode."
        )
    return False


def value_column(
    table: Table, classifier: Classifier, options: ReadOptions, ends: tuple[int, int]
) -> int | None:
    column = _value_column(table, classifier, options, ends)
    if options.is_checked and column is not None:
        check_ends(table, ends, column, _most_repeats(table, options))
        if options.value_column is None and column != table.find(VALUES):
            check_weights(table, classifier, column, ends)
    return column


def _most_repeats(table: Table, options: ReadOptions) -> float:
    """The share of repeated pairs past which the two ends may be the wrong columns."""
    named = named_ends(table)
    if options.from_column is not None or (named and (options.repeats or not named[2])):
        return 1
    return 0.4 if named else 0  # some votes are changed, but a state has at least two senators


def _value_column(
    table: Table, classifier: Classifier, options: ReadOptions, ends: tuple[int, int]
) -> int | None:
    if options.value_column is not None:
        absent = means_none(options.value_column)
        return None if absent else table.column(options.value_column, "value_column")
    others = [at for at in range(table.width) if at not in ends]
    if table.header is None:
        if len(others) > 1:
            table.notes.append(f"Took column {others[0] + 1} for the weights; see --value-column.")
        return others[0] if others else None
    keys = {at: simplified(table.header[at]) for at in others}
    likely = [at for at in others if keys[at] in VALUES]
    if not likely:
        likely = [at for at in others if _may_hold_weights(table, at, keys[at])]
        if len(likely) > 1:
            kinds = classifier.kinds(table.codes[:SAMPLE_ROWS])
            likely = [at for at in likely if (kinds[:, at] == TEXT).mean() < 0.5] or likely
    if len(likely) > 1:
        raise InputError(
            f"{table.name}: the values may be in {listing(table.header[at] for at in likely)}. "
            "Name one with --value-column, or give --value-column none."
        )
    return likely[0] if likely else None


def _may_hold_weights(table: Table, column: int, name: str) -> bool:
    """Gephi's Type and Label columns are not weights, but others keep signs under those names."""
    if name not in ("type", "label"):
        return name not in _NOT_WEIGHTS
    texts = set(map(key_of, table.text(pd.unique(table.codes[:, column]))))
    if name == "type":
        return not texts <= {"directed", "undirected", "mixed", ""}
    return any(text == "-1" or WORDS.get(text) is Vote.NO for text in texts)


def _weights(
    table: Table,
    classifier: Classifier,
    options: ReadOptions,
    ends: tuple[int, int],
    voters: list[str],
) -> Weights:
    column = value_column(table, classifier, options, ends)
    if column is None:
        if options.codes != AS_NUMBERS:
            options.refuse(["codes"], table.name, "a list without values")
        return Weights(np.ones((len(table), 1)), False, {})
    weights = weights_in(table, [column], options, voters)
    is_sign = table.header is not None and simplified(table.header[column]) == "sign"
    return weights._replace(signed=weights.signed or is_sign)


def _marked_undirected(table: Table) -> np.ndarray | bool:
    """Gephi's edge tables have a Type column."""
    column = table.find(["type"])
    if column is None:
        return False
    marks = pc.equal(pc.utf8_lower(table.texts), "undirected")
    return marks.to_numpy(zero_copy_only=False)[table.codes[:, column]]


def _lists_pairs_once(ties: Ties, count: int) -> bool:
    low, high = np.minimum(ties.rows, ties.columns), np.maximum(ties.rows, ties.columns)
    pairs = np.sort(low.astype(np.int64) * count + high)
    return bool((pairs[1:] != pairs[:-1]).all())
