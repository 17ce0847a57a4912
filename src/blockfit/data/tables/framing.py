"""Finding the table inside a file: titles and footnotes off, header found, layout told."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from blockfit.data.coding import Vote, key_of, parse_codes
from blockfit.data.options import ReadOptions, as_list, quoted
from blockfit.data.tables.cells import BLANK, NUMBER, TEXT, WORD, Classifier
from blockfit.data.tables.table import Table, from_frame, simplified
from blockfit.errors import InputError


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Simplified column names, the most telling first.
SENDERS = _names("from source src sender ego fromnodeid origin node1 i")
RECEIVERS = _names("to target dst receiver alter tonodeid destination node2 j")
VOTERS = _names(
    "row voter legislator senator justice judge mp mep country state member actor person unit name"
)
ITEMS = _names(
    "column col item rollcall rollnumber rcid resolution bill motion division voteid case event"
)
VALUES = _names("weight value sign vote rating tie position")
LABELS = (
    *VOTERS,
    *_names("label id index rownames vertex node rcid ccode icpsr year unnamed0"),
    "",
)

TOTAL = re.compile(r"(grand |column |row )?(totals?|sum|mean|average):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"```|[#%*] |(sources?|notes?)\b.*:", re.IGNORECASE)
_MARKS = ("1", "x", "true")
_MOST_TITLE_ROWS = 30
SAMPLE_ROWS = 2000
WIDEST_LIST = 70  # columns; a wider table is not searched for a list's ends or answers


def trimmed(table: Table, classifier: Classifier, verbatim: bool = False) -> Table:
    """Without empty rows, unnamed empty columns, titles above and notes below."""
    if table.header is not None:
        return table
    is_filled = table.codes.any(axis=1)
    if not is_filled.any():
        raise InputError(f"{table.name} is empty.")
    if not is_filled.all():
        table = table.rows(is_filled)
    if not verbatim:
        table = _with_corner(_without_titles(_without_footnotes(table), classifier))
    _check_fields(table)
    is_used = table.codes.any(axis=0)
    return table if is_used.all() else replace(table, codes=table.codes[:, is_used])


def _without_titles(table: Table, classifier: Classifier) -> Table:
    titles = 0
    top = table.codes[: _MOST_TITLE_ROWS + SAMPLE_ROWS]
    while titles < min(_MOST_TITLE_ROWS, len(top) - 1) and _is_title(top[titles:], classifier):
        table.notes.append(f"Skipped {table.row_word} {table.lines[titles]}, above the table.")
        titles += 1
    return table.rows(slice(titles, None))


def _without_footnotes(table: Table) -> Table:
    """A last row with one cell is a unit without data, unless it looks like a note."""
    tail = table.codes[-_MOST_TITLE_ROWS:]
    counts = np.count_nonzero(tail, axis=1)
    end = row = len(table)
    for codes, count in zip(tail[:0:-1], counts[:0:-1], strict=True):
        if count > 1 or counts.max() == 1:
            break
        row -= 1
        text = table.text(codes[codes > 0])[0]
        if _FOOTNOTE.match(text) or (" " in text and table.lines[row] > table.lines[row - 1] + 1):
            end = row
    if end < len(table):
        table.notes.append(f"Skipped the text from {table.row_word} {table.lines[end]} on.")
    return table.rows(slice(end))


def _is_title(rows: np.ndarray, classifier: Classifier) -> bool:
    """Whether the first of these rows is a title or a row of group names."""
    first, second = rows[:2, rows[1:].any(axis=0)]
    filled, width = np.count_nonzero(rows[0]), len(first)
    if width < 2 or first[1:].all():
        return False
    if filled == 1 and (classifier.kinds(rows[0]) == TEXT).any():
        return True
    if filled == 2 and classifier.table.text(rows[0][rows[0] > 0])[0].endswith(":"):
        return True
    if classifier.are_values(rows[0]).any():
        return False
    names_follow = second[1:].all() and (classifier.kinds(second[1:]) == TEXT).all()
    return bool(names_follow or 2 * filled <= width)


def _with_corner(table: Table) -> Table:
    """R's write.table leaves out the header's field above the row names."""
    fields = table.fields
    if fields is None or len(table) < 2 or (fields[1:] != fields[0] + 1).any():
        return table
    if not table.codes[1:, fields[0]].any() or not table.codes[0, 0]:
        return table
    codes = table.codes.copy()
    codes[0] = np.roll(codes[0], 1)
    return replace(table, codes=codes, fields=np.full(len(table), fields[1]))


def _check_fields(table: Table) -> None:
    """A short line may be a cut file, and a long one a label with an unquoted separator."""
    if table.fields is None or (table.fields == table.fields[0]).all():
        return
    expected = int(table.fields[0])
    needed = int(np.flatnonzero(table.codes[0])[-1]) + 1
    bad = (table.fields < needed) | table.codes[:, expected:].any(axis=1)
    if bad.any():
        row = int(bad.argmax())
        raise InputError(
            f"{table.place(row)} has {table.fields[row]} fields, "
            f"but line {table.lines[0]} has {expected}."
        )


def with_header_found(table: Table, classifier: Classifier, options: ReadOptions) -> Table:
    if table.header is not None:
        if options.header is False:
            raise InputError(f"--no-header does not apply to {table.name}, which has a header.")
        return table
    if table.width < 2:
        raise InputError(
            f"{table.name} has only one column, which starts with {quoted(table.cell(0, 0))}. "
            "If it is a table, give its --separator."
        )
    has_header = options.header
    if has_header is None:
        named = (options.from_column, options.to_column, options.value_column)
        by_name = any(
            isinstance(name, str) and not re.fullmatch(r"\d+|none", name) for name in named
        )
        has_header = by_name or _starts_with_names(table, classifier)
    return table.with_header() if has_header else table


def _starts_with_names(table: Table, classifier: Classifier) -> bool:
    first, body = table.codes[0], table.codes[1:SAMPLE_ROWS]
    corner, names = classifier.kinds(first[:1])[0], [simplified(x) for x in table.text(first[:8])]
    # The corner settles most tables, and saves looking at thousands of names.
    if corner == TEXT and names[0] in LABELS and first[0] not in body:
        return True
    if corner == BLANK and len(body) and body[:, 0].all():
        return True
    kinds = classifier.kinds(first)
    if len(table) == 1 or corner == BLANK:
        return bool((kinds == TEXT).any())
    values_below = classifier.are_values(body).any(axis=0) & (
        (classifier.kinds(body) == TEXT).mean(axis=0) < 0.5
    )
    # Above a column without votes, n and y are names, as in the tables that R's count() makes.
    is_letter = np.isin(table.text(first), ["n", "N", "y", "Y"])
    is_name = is_letter & classifier.beyond_signs(body).any(axis=0)
    kinds = np.where(is_name & (classifier.kinds(body) != WORD).all(axis=0), TEXT, kinds)
    if ((kinds == TEXT) & values_below).any():
        # A header, unless it is a row of data with a slip in it.
        seen = np.isin(first, body) & classifier.are_values(first)
        return names[0] in LABELS or 2 * seen.sum() <= table.width or _all_differ(first)
    if kinds[0] == TEXT and names[0] in SENDERS and first[0] not in body:
        return True
    if not values_below.any():
        return _pairs_have_header(table, names)
    return _numbers_are_names(table, classifier, values_below)


def _all_differ(codes: np.ndarray) -> bool:
    return len(np.unique(codes)) == len(codes)


def _pairs_have_header(table: Table, names: list[str]) -> bool:
    if table.width > 2 or set(names) & {*ITEMS, *RECEIVERS[:-1]}:
        return True
    if np.isin(table.codes[0], table.codes[1:]).any():
        return False
    raise _doubtful_header(table)


def _numbers_are_names(table: Table, classifier: Classifier, is_value: np.ndarray) -> bool:
    """The first row has values wherever the others do. Are they names such as 1, 2, 3 or years?"""
    has_labels = not is_value[0]
    first, body = table.codes[0, is_value], table.codes[1:SAMPLE_ROWS, is_value]
    if not classifier.are_ids(first) or not classifier.beyond_signs(first).any():
        return False
    if not classifier.beyond_signs(body).any() and (np.diff(classifier.numbers[first]) == 1).all():
        return len(first) > 1
    if table.width <= 4 and not is_value[:2].any():  # two labels and a weight
        return False
    signs_below = not classifier.beyond_signs(body[:, 0 if has_labels else 1 :]).any()
    if signs_below and classifier.beyond_signs(first).mean() > 0.5:
        return has_labels or table.width > 4 or not classifier.are_ids(body[:, :2])
    if not has_labels:
        mirrored = np.array_equal(table.codes[0, 1:], table.codes[1:, 0])
        return table.width > 4 and mirrored and _all_differ(first[1:])
    if not _all_differ(first):
        return False
    if (np.diff(classifier.numbers[first]) == 1).all() and len(first) > 2:
        return True
    raise _doubtful_header(table)


def _doubtful_header(table: Table) -> InputError:
    return InputError(
        f"{table.place(0)} may be a header or a row of data. Give --header or --no-header."
    )


def are_answers(table: Table, columns: Sequence[int]) -> bool:
    """Whether nearly every row marks just one of these few columns, and none marks two."""
    if not 2 <= len(columns) <= 8:
        return False
    block = table.codes[:, columns]
    marks = _marks(table, block).sum(axis=1)
    texts = {key_of(text) for text in table.text(np.unique(block))}
    return bool(texts <= {*_MARKS, "", "0", "false"} and marks.max() == 1 and marks.mean() > 0.5)


def _marks(table: Table, block: np.ndarray) -> np.ndarray:
    codes = np.unique(block)
    return np.isin(block, codes[[key_of(text) in _MARKS for text in table.text(codes)]])


def with_answers_joined(table: Table, classifier: Classifier) -> Table:
    """Columns headed yes, no and so on become one column of votes."""
    header = (table.header or []) if table.width <= WIDEST_LIST else []
    meanings = [classifier.meanings.get(key_of(name)) for name in header]
    columns = [at for at, to in enumerate(meanings) if isinstance(to, Vote) and to > 0]
    if not {Vote.YES, Vote.NO} <= {meanings[at] for at in columns}:
        return table
    if not are_answers(table, columns):
        return table
    # An answer whose meaning is unknown joins them, so that it is asked for and not lost.
    while columns[-1] + 1 < table.width and are_answers(table, [*columns, columns[-1] + 1]):
        columns.append(columns[-1] + 1)
    marks = _marks(table, table.codes[:, columns])
    which = np.where(marks.any(axis=1), marks.argmax(axis=1) + 1, 0)
    others = [at for at in range(table.width) if at not in columns]
    rest = replace(table, codes=table.codes[:, others], header=[header[at] for at in others])
    return rest.with_column("vote", ["", *(header[at] for at in columns)], which)


def find_unit(table: Table, names: Sequence[str]) -> int | None:
    """A column called member, or else member_id or member_name."""
    return table.find([*names, *(name + end for end in ("id", "name") for name in names)])


def named_ends(table: Table, legacy: bool = False) -> tuple[int, int, bool] | None:
    """A long table's two label columns by name, and whether the names tell two modes."""
    # A wide table may well have columns called i and j.
    last = None if table.width <= 3 else -1
    sender, receiver = table.find(SENDERS[:last]), table.find(RECEIVERS[:last])
    if sender is not None and receiver is not None:
        return sender, receiver, False
    voter, item = table.find(VOTERS), table.find(ITEMS)
    if not legacy and table.find(["vote", "position"]) is not None:
        voter, item = find_unit(table, VOTERS), find_unit(table, ("caseid", *ITEMS))
        is_open = table.width == 3 or None in (voter, item)
        if is_open and table.find(VALUES) == 2 and (voter == 1 or item == 0):
            voter, item = 1, 0
    if voter is None or item is None or (table.width > 3 and table.find(VALUES) is None):
        return None
    return voter, item, True


def is_long(table: Table, classifier: Classifier, options: ReadOptions) -> bool:
    """Whether a row is one tie, rather than one unit."""
    if options.layout is not None:
        return options.layout == "long"
    if options.label_column is not None or options.attributes is not None:
        return False
    stated = (options.from_column, options.to_column, options.value_column)
    if any(x is not None for x in stated) or named_ends(table, options.legacy):
        return True
    if table.width < 2 or (table.header and not table.header[0]):
        return False
    ends = table.codes[:SAMPLE_ROWS, :2]
    kinds = classifier.kinds(ends)
    # These options suggest a list, but must not turn a matrix's first values into labels.
    suggested = options.undirected or options.repeats is not None
    if suggested and (kinds[:, 1] == TEXT).any():
        return True
    if table.width > 4:
        return False
    if suggested and classifier.are_ids(ends) and classifier.beyond_signs(ends).any():
        return True
    repeats = not table.is_distinct(0)
    if (kinds[:, 1] == TEXT).mean() > 0.5:
        linked = repeats or np.isin(ends[:, 0], ends[:, 1]).any()
        # A single vote of each member is no list of ties between the members and their parties.
        named_value = table.find(VALUES) == 2 and (options.legacy or table.find(["vote"]) is None)
        return bool(linked or named_value or not table.header or table.width == 2)
    ids = ends[:, (kinds == NUMBER).all(axis=0)]
    if table.header and not classifier.beyond_signs(ends[:, 1]).any():
        return False
    if (kinds[:, 1] == WORD).any() or not classifier.are_ids(ends[:, 1]):
        return False
    if not classifier.are_ids(ids) or not classifier.beyond_signs(ids).any():
        return False
    are_pairs = ids.shape[1] == 2
    if table.find(VALUES) == 2 or (are_pairs and not table.header and len(table) != table.width):
        return True
    linked = are_pairs and (table.header is None or np.isin(ids[:, 1], ids[:, 0]).mean() > 0.9)
    if (linked or repeats) and table.find(VALUES) != 3:  # which the check of columns explains
        raise InputError(
            f"{table.name} may be a matrix or a list of ties. Give --layout wide or --layout long."
        )
    return False


def with_index_settled(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """An index of integers may hold country codes, or the row numbers that a filter left.

    It gives way to `label_column`, and labels the rows if the table begins with its votes.
    """
    index = frame.index
    if frame.empty or index.name or index.dtype.kind != "i" or isinstance(index, pd.RangeIndex):
        return frame
    if options.label_column is not None:
        return frame.reset_index(drop=True)
    first = frame.drop(columns=as_list(options.attributes), errors="ignore").iloc[:, :1]
    if frame.dtypes.iloc[0].kind != "O" or first.empty:
        return frame  # beside numbers, `from_frame` takes it for labels
    table = from_frame("", first.reset_index(drop=True))
    classifier, cells = Classifier(table, parse_codes(options.codes)), table.codes[:, 0]
    kinds = classifier.kinds(cells)
    may_be_id = (kinds == NUMBER) & classifier.beyond_signs(cells) & ~classifier.is_coded[cells]
    return frame if ((kinds == TEXT) | may_be_id).any() else frame.rename_axis("label")
