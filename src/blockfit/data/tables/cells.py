"""What the text in a cell means: a number, a vote or nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blockfit.core.nouns import UN_NOUNS, vote_nouns
from blockfit.data.coding import (
    Codes,
    Vote,
    folded,
    is_general_assembly,
    key_of,
    parse_codes,
    parse_coding,
)
from blockfit.data.options import ReadOptions, listing, quoted
from blockfit.data.tables.table import Table
from blockfit.errors import InputError

UNKNOWN, BLANK, MISSING, NUMBER, WORD, TEXT = range(-1, 5)
IS_NUMBER = -1  # in place of a Vote

_PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_DIGITS_AND_MARKS = re.compile(r"[\d.,' ()e+-]+")
_VOTE_NAME = re.compile("(?<![a-z])vote(?![rs]|.?count)", re.IGNORECASE)
_MOST_CODES = 1000  # looked at; so many distinct numbers are plainly weights
_STYLES = {
    mark: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}([{grouping} ']\d{{3}})+|(?=[{mark}]\d))"
        rf"([{mark}]\d+)?(e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, grouping in (".,", ",.")
}


def plain_numbers(texts: pa.Array) -> np.ndarray:
    """Each text as a number where it is written as programs write them, else NaN."""
    plain = pc.if_else(pc.match_substring_regex(texts, _PLAIN_NUMBER), texts, "nan")
    return np.array(plain.cast(pa.float64()))


_SIGNS = {"+", "positive", "pos", "negative", "neg"}  # ties that need not be votes


class Cells(NamedTuple):
    """Lookups by a table's codes."""

    votes: np.ndarray
    numbers: np.ndarray


class Classifier:
    """Tells labels from values. Texts are classed on demand: most of a long table never is."""

    def __init__(self, table: Table, codes: Codes) -> None:
        self.table, self.meanings = table, codes.meanings
        self.numbers = plain_numbers(table.texts)
        self.known_kinds = np.where(np.isnan(self.numbers), UNKNOWN, NUMBER).astype(np.int8)
        self.known_kinds[0] = BLANK
        stated = [code for code, to in codes.stated.items() if isinstance(to, Vote)]
        self.is_coded = np.isin(self.numbers, plain_numbers(pa.array(stated, pa.string())))

    def kinds(self, codes: np.ndarray) -> np.ndarray:
        kinds = self.known_kinds[codes]
        if kinds.min(initial=0) > UNKNOWN:
            return kinds
        new = pd.unique(codes[kinds == UNKNOWN])
        self.known_kinds[new] = [self._kind(text) for text in self.table.text(new)]
        return self.known_kinds[codes]

    def are_values(self, codes: np.ndarray) -> np.ndarray:
        kinds = self.kinds(codes)
        return (kinds == NUMBER) | (kinds == WORD)

    def are_ids(self, codes: np.ndarray) -> bool:
        numbers = self.numbers[codes]
        return bool(((numbers >= 0) & (numbers == np.floor(numbers))).all())

    def beyond_signs(self, codes: np.ndarray) -> np.ndarray:
        """Which cells are numbers other than -1, 0 and 1."""
        size = np.abs(self.numbers)
        return ((size > 0) & (size != 1))[codes]

    def sizes(self) -> np.ndarray:
        """`numbers`, with a rough value for those met so far that are spelled in another way."""
        numbers = self.numbers.copy()
        spelled = np.flatnonzero((self.known_kinds == NUMBER) & np.isnan(numbers))
        forms = (
            re.sub(r"[ ']|[.,](?=.*[.,])", "", _number_form(x)) for x in self.table.text(spelled)
        )
        numbers[spelled] = [float(form.replace(",", ".")) for form in forms]
        return numbers

    def _kind(self, text: str) -> int:
        key = key_of(text)
        if key in self.meanings:
            return MISSING if self.meanings[key] is Vote.UNRECORDED else WORD
        if not _DIGITS_AND_MARKS.fullmatch(key):
            return TEXT
        form = _number_form(text)
        return NUMBER if any(style.fullmatch(form) for style in _STYLES.values()) else TEXT


def _number_form(text: str) -> str:
    """Accountants write -5 as (5) or 5-."""
    return re.sub(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", r"-\1\2", folded(text))


def decode(table: Table, columns: Sequence[int], codes: Codes, decimal: str | None = None) -> Cells:
    """The meaning of every text in these columns, or an error at the first that has none."""
    block = table.block(columns)
    is_used = np.zeros(len(table.texts), bool)
    is_used[block] = True
    numbers = np.where(is_used, plain_numbers(table.texts), np.nan)
    votes = np.where(is_used, IS_NUMBER, Vote.UNRECORDED).astype(np.int8)

    def fail(bad: Sequence[int], problem: str) -> InputError:
        row, column = divmod(int(np.isin(block, bad).argmax()), len(columns))
        at = columns[column]
        return InputError(f"{table.place(row, at)}: {quoted(table.cell(row, at))} {problem}")

    # Plain numbers need no second look unless codes or a decimal comma may change them.
    suspect = decimal == "," or table.separator == ";" or bool(codes.stated)
    suspect = suspect or pc.any(pc.match_substring(table.texts.filter(is_used), ",")).as_py()
    look = np.flatnonzero(is_used if suspect else is_used & np.isnan(numbers))
    spelled = {}
    for code, text in zip(look.tolist(), table.text(look), strict=True):
        meaning = codes.meanings.get(key_of(text))
        if isinstance(meaning, Vote):
            votes[code], numbers[code] = meaning, np.nan
        elif meaning is not None:
            numbers[code] = meaning
        else:
            spelled[code] = _number_form(text)
    if codes.scheme and spelled:
        raise fail(list(spelled), f"is not a {codes.scheme} vote code.")
    mark = decimal or _decimal_mark(spelled, table.separator, fail)
    unreadable = []
    for code, key in spelled.items():
        if _STYLES[mark].fullmatch(key):
            numbers[code] = float(re.sub(rf"[^\de+\-{mark}]", "", key).replace(",", "."))
        elif mark == "," or np.isnan(numbers[code]):
            unreadable.append(code)
    if unreadable:
        words = listing(table.text(np.array(unreadable)), 10)
        raise fail(
            unreadable,
            f"is not a number{' with a decimal comma' * (mark == ',')} or a word such as yes, no "
            f"or abstain. Correct it, or give the meaning of {words} with --codes, as in "
            "--codes word=yes,other=no."
            + " To read the numbers behind value labels, give --codes numbers."
            * table.is_labelled,
        )
    if np.isinf(numbers).any():
        raise fail(np.flatnonzero(np.isinf(numbers)).tolist(), "is too large.")
    return Cells(votes, numbers)


def _decimal_mark(
    spelled: dict[int, str], separator: str | None, fail: Callable[[list[int], str], InputError]
) -> str:
    """The mark that the numbers themselves prove. 1,234 alone proves nothing."""
    either, proved = [], []
    for code, key in spelled.items():
        marks = [mark for mark, style in _STYLES.items() if style.fullmatch(key)]
        if len(marks) == 1:
            proved.append(marks[0])
        elif marks and ("," in key or ("." in key and separator == ";")):
            either.append(code)
    if either and not proved:
        raise fail(either, "may hold decimals or thousands. Give --decimal . or --decimal ,")
    return max(".,", key=proved.count)


class Weights(NamedTuple):
    values: np.ndarray  # rows x the chosen columns
    signed: bool
    provenance: dict[str, Any]
    cast: np.ndarray | None = None  # each cell's Vote, if the cells are votes


def weights_in(
    table: Table, columns: Sequence[int], options: ReadOptions, voters: Sequence[str]
) -> Weights:
    """Cells as tie weights, with any votes among them coded."""
    codes = parse_codes(options.codes)
    votes, numbers = decode(table, columns, codes, options.decimal)
    block = table.block(columns)
    is_vote = votes > 0
    if options.is_checked:
        _refuse_vote_codes(table, columns, numbers, codes)
    is_vote[empty_dashes(table, columns, codes, Cells(votes, numbers))] = False
    if not is_vote.any():
        return Weights(_looked_up(numbers, block), False, {})
    coding = parse_coding(options.coding, codes.scheme, voters, options.legacy)
    numbers[is_vote] = coding.weights()[votes[is_vote]]
    worth_saying = options.coding is not None or (votes > Vote.NO).any()
    about: dict[str, Any] = {"coding": str(coding)} if worth_saying else {}
    words = {key_of(text) for text in table.text(np.flatnonzero(is_vote))}
    if words & _SIGNS or not np.isnan(numbers[~is_vote]).all():
        return Weights(_looked_up(numbers, block), True, about)
    about["nouns"] = vote_nouns(*UN_NOUNS) if is_general_assembly(voters) else vote_nouns()
    return Weights(
        _looked_up(numbers, block), True, about, (votes * is_vote).astype(np.int8)[block]
    )


def _looked_up(numbers: np.ndarray, block: np.ndarray) -> np.ndarray:
    """A matrix of signs takes a quarter of the memory while a Network makes its own copy.

    A single column stays as it is, since it may go to scipy, which cannot hold float16.
    """
    is_narrow = block.shape[1] > 1 and np.isin(np.nan_to_num(numbers), (-1, 0, 1)).all()
    return (numbers.astype(np.float16) if is_narrow else numbers)[block]


def empty_dashes(table: Table, columns: Sequence[int], codes: Codes, cells: Cells) -> list[int]:
    """Beside + a dash is a minus. Beside numbers or words it as often marks an empty cell."""
    votes, numbers = cells
    dashes = [at for at in np.flatnonzero(votes == Vote.NO) if key_of(str(table.texts[at])) == "-"]
    if not dashes or "-" in codes.stated or "+" in table.text(np.flatnonzero(votes == Vote.YES)):
        return []
    if not (np.abs(numbers) > 0).any() and (votes > 0).sum() == len(dashes):
        return []
    is_dash = np.isin(table.block(columns), dashes)
    if len(table) == len(columns):
        np.fill_diagonal(is_dash, False)
    if is_dash.any():
        row, column = np.argwhere(is_dash)[0]
        raise InputError(
            f"{table.place(row, columns[column])}: a dash may be a negative tie or an empty cell. "
            "Give --codes=-=no, --codes=-=0 or --codes=-=missing."
        )
    return list(map(int, dashes))


def _refuse_vote_codes(
    table: Table, columns: Sequence[int], numbers: np.ndarray, codes: Codes
) -> None:
    name = table.name
    found = set(np.unique(numbers[~np.isnan(numbers)])[:_MOST_CODES].tolist())
    if codes.stated:
        has_votes = any(
            to is Vote.NO and key.lstrip("-").isdigit() for key, to in codes.stated.items()
        )
        if has_votes and (left := found - {-1, 0, 1, *codes.stated.values()}):
            raise InputError(
                f"{name} also holds {_numbers(left)}. Add the meaning of each to --codes."
            )
        return
    if len(found) > 10:
        return
    rest = {number for number in found if abs(number) not in (9, 99, 999, 9999)}
    # Weights in a matrix would have a 0 somewhere, and a column called vote holds no weights.
    are_codes = found in ({1, 2}, {1, 2, 3}) and len(columns) > 1
    if table.header and len(columns) == 1 and _VOTE_NAME.search(table.header[columns[0]]):
        are_codes |= found <= set(range(10)) and not found <= {0, 1}
    if len(rest) > 1 and rest != found:  # a code for missing, far from the others
        far = min(found) < -1 or 0 not in found
        are_codes |= rest <= {-1, 0, 1} or (far and rest <= set(range(6)))
    if found <= set(range(10)) and max(found, default=0) > 3:
        counts = _digit_counts(numbers, table.block(columns))
        scheme = _scheme_of(found, counts)
        # A sparse table of counts may hold the same digits as Voteview's codes.
        are_codes |= scheme == "voeten" or (scheme == "voteview" and counts[0] <= counts.sum() / 2)
        are_codes |= len(columns) > 1 and len(found) > 4 and _have_two_peaks(counts)
    if are_codes:
        advice = codes_advice(numbers, table.block(columns))
        raise InputError(
            f"{name} holds {_numbers(found)}, which look like vote codes. {advice} "
            "If they are weights, give --codes=numbers."
        )


def _digit_counts(numbers: np.ndarray, block: np.ndarray) -> np.ndarray:
    """How many cells hold each of 0 to 9."""
    uses = np.bincount(block.ravel(order="K"), minlength=len(numbers))
    return np.array([uses[numbers == digit].sum() for digit in range(10)])


def _have_two_peaks(counts: np.ndarray) -> bool:
    """Counts and ratings pass smoothly from one value to the next, but codes need not."""
    peaks = [min(counts[1:at].max(), counts[at + 1 :].max()) for at in range(2, 9)]
    return bool((peaks > np.maximum(10 * counts[2:9], max(50, counts.sum() / 50))).any())


def _scheme_of(found: set[float], counts: np.ndarray) -> str | None:
    if {1, 3} <= found <= {1, 2, 3, 8, 9} and found & {8, 9}:
        return "voeten"
    few_are_paired = counts[2:6].sum() < max(counts[6], counts.sum() / 10)
    return "voteview" if {1, 6} <= found <= set(range(10)) and few_are_paired else None


def codes_advice(numbers: np.ndarray, block: np.ndarray) -> str:
    """Only a scheme that fits all the codes is named: another would turn a no into a yes."""
    found = set(numbers[~np.isnan(numbers)].tolist())
    odd = found - {-1, 0, 1}
    if scheme := _scheme_of(found, _digit_counts(numbers, block)):
        return f"Give --codes={scheme}."
    if found == {0, 1}:
        return "Give --codes=1=yes,0=no."
    if len(odd) == 1 and abs(code := min(odd)) >= 9:
        return f"Give --codes={'' if -1 in found else '1=yes,0=no,'}{code:g}=missing."
    return f"Say what each of {_numbers(found)} means, as in --codes=1=yes,2=no,3=abstain,9=absent."


def _numbers(found: set[float]) -> str:
    return listing((f"{number:g}" for number in sorted(found)), 12).replace("'", "")
