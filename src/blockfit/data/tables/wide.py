"""A table with one row for each unit."""

from __future__ import annotations

import numpy as np
import pandas as pd

from blockfit.core.network import Network
from blockfit.data.options import LONG_ONLY, ReadOptions, as_list, means_none, quoted
from blockfit.data.tables.cells import BLANK, NUMBER, TEXT, WORD, Classifier, weights_in
from blockfit.data.tables.checks import Columns, check_columns
from blockfit.data.tables.framing import LABELS, TOTAL
from blockfit.data.tables.table import Table, simplified
from blockfit.errors import InputError


class Matrix:
    """A wide table with its columns sorted into labels, attributes and values."""

    def __init__(self, table: Table, classifier: Classifier, options: ReadOptions) -> None:
        self.table, self.classifier = table, classifier
        self.attributes = [table.column(name, "attributes") for name in as_list(options.attributes)]
        self.columns = [at for at in range(table.width) if at not in self.attributes]
        self._require_columns()
        self.label_column = self._label_column(options)
        self.columns = [at for at in self.columns if at != self.label_column]
        self._require_columns()
        self._set_text_aside(options)
        if not options.verbatim:
            self._drop_totals()
        if options.is_checked:
            check_columns(self.table, classifier, self.columns, self.label_column, options)
        self.column_labels = self._column_labels()
        self.row_labels = self._row_labels()

    def row_attributes(self) -> pd.DataFrame | None:
        table = self.table
        names = table.header or [str(at + 1) for at in range(table.width)]
        columns = {names[at]: table.text(table.codes[:, at]) for at in sorted(self.attributes)}
        return pd.DataFrame(columns, self.row_labels) if columns else None

    def _require_columns(self) -> None:
        if not self.columns:
            raise InputError(f"{self.table.name} has no column of values.")

    def _label_column(self, options: ReadOptions) -> int | None:
        table, classifier = self.table, self.classifier
        if options.label_column is not None:
            absent = means_none(options.label_column)
            return None if absent else table.column(options.label_column, "label_column")
        first, last = self.columns[0], self.columns[-1]
        codes = table.codes[:, first]
        kinds = classifier.kinds(codes)
        is_named = table.header is not None and simplified(table.header[first]) in LABELS
        if not classifier.are_values(codes).any() and (kinds != BLANK).any():
            if is_named or (kinds == TEXT).any() or table.is_distinct(first):
                return first
        elif (
            (share := (kinds == TEXT).mean())
            and (is_named or share >= 0.5 or table.is_distinct(first))
        ) or (kinds[0] != NUMBER and self._starts_with_lone_words() and table.is_distinct(first)):
            return first
        names = [
            at
            for at in (*self.columns[1:2], last)
            if (classifier.kinds(table.codes[:, at]) == TEXT).mean() > 0.5 and table.is_distinct(at)
        ]
        numbers = classifier.numbers[codes]
        counts_rows = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        if is_named or (table.header and self._holds_ids(first, counts_rows)):
            if counts_rows and self.columns[1:2] == names[:1] != []:  # R's row numbers, then names
                self.columns.remove(first)
                return names[0]
            return first
        return names[0] if names else None

    def _starts_with_lone_words(self) -> bool:
        """Among columns of numbers, NO is Norway."""
        kinds = self.classifier.kinds(self.table.codes[:, self.columns])
        own, others = kinds[:, 0], kinds[:, 1:]
        return bool((own != NUMBER).all() and own.all() and others.size and (others != WORD).all())

    def _holds_ids(self, column: int, counts_rows: bool) -> bool:
        """Whether a first column of numbers names the rows."""
        table, classifier = self.table, self.classifier
        codes = table.codes[:, column]
        if not classifier.are_ids(codes[codes > 0]) or not classifier.beyond_signs(codes).any():
            return False
        if counts_rows or not classifier.beyond_signs(table.codes[:, self.columns[1:]]).any():
            return True
        if not table.is_distinct(column) or len(table) == len(self.columns):
            return False
        if table.text(codes) == [table.header[at] for at in self.columns[1:]]:  # type: ignore[index]
            return True
        table.notes.append(
            f"Took the numbers in column {table.column_name(column)} for row labels; "
            "--label-column none reads them as values."
        )
        return True

    def _set_text_aside(self, options: ReadOptions) -> None:
        """Columns of pure text beside the values describe the rows, as do empty ones for notes."""
        codes = self.table.block(self.columns)
        is_text = (self.classifier.kinds(codes) == TEXT).any(axis=0)
        if options.is_checked and (header := self.table.header):
            empty = np.flatnonzero(~codes.any(axis=0))
            units = (
                self.table.text(self.table.codes[:, self.label_column or 0]) if len(empty) else []
            )
            is_text[empty] = [header[self.columns[at]] not in units for at in empty]
        if not is_text.any():
            return
        inside = np.flatnonzero(~is_text | self.classifier.are_values(codes).any(axis=0))
        if not len(inside) or len(self.table) == 1:
            return
        aside = self.columns[: inside[0]] + self.columns[inside[-1] + 1 :]
        if aside:
            names = ", ".join(map(self.table.column_name, aside))
            self.table.notes.append(
                f"Kept column {names} as an attribute of the rows, not as data to fit."
            )
        self.attributes += aside
        self.columns = self.columns[inside[0] : inside[-1] + 1]

    def _drop_totals(self) -> None:
        table, at = self.table, self.label_column
        is_named = at is not None and len(table) > 1 and TOTAL.fullmatch(table.cell(-1, at))
        if is_named and self._sums_up(table.codes[:, self.columns]):
            table.notes.append(f"Skipped the totals in {table.row_word} {table.lines[-1]}.")
            self.table = table = table.rows(slice(-1))
        *others, last = self.columns
        name = table.header[last] if table.header and others else ""
        if TOTAL.fullmatch(name) and self._sums_up(table.codes[:, self.columns].T):
            table.notes.append(f"Skipped the totals in column {name!r}.")
            self.columns = others

    def _sums_up(self, codes: np.ndarray) -> bool:
        """Whether the last row is a summary, since a unit too may be called Total."""
        numbers = self.classifier.numbers[codes]
        with np.errstate(all="ignore"):
            is_sum = np.allclose(np.nansum(numbers[:-1], axis=0), np.nan_to_num(numbers[-1]))
        beyond = self.classifier.beyond_signs(codes)
        is_sum = is_sum or (beyond[-1] & ~beyond[:-1].any(axis=0)).sum() > 1
        return is_sum or not np.isin(codes[-1], codes[:-1]).all()

    def _column_labels(self) -> list[str]:
        table = self.table
        if table.header is None:
            square = self.label_column is not None and len(table) == len(self.columns)
            if square:
                return table.text(table.codes[:, self.label_column])
            return [str(at + 1) for at in range(len(self.columns))]
        seen: dict[str, int] = {}
        for at in self.columns:
            label = table.header[at]
            if not label:
                raise InputError(f"{table.name}: column {at + 1} has values but no name.")
            if seen.setdefault(label, at) != at:
                raise InputError(
                    f"{table.name}: the column label {quoted(label)} occurs more than once, "
                    f"in columns {seen[label] + 1} and {at + 1}."
                )
        return list(seen)

    def _row_labels(self) -> list[str]:
        table, at = self.table, self.label_column
        if at is None:
            if len(table) == len(self.columns):
                return self.column_labels
            return [str(row + 1) for row in range(len(table))]
        table.require_filled(at, "row label")
        if len(table) - len(pd.unique(table.codes[:, at])) > 1:  # more than a slip
            advice = Columns(table, self.classifier, self.columns).advice(at)
            require_distinct(table, at, "row label", f" {advice}")
        require_distinct(table, at, "row label")
        return table.text(table.codes[:, at])


def require_distinct(table: Table, column: int, what: str, advice: str = "") -> None:
    codes = table.codes[:, column]
    repeated = pd.Index(codes).duplicated()
    if repeated.any():
        again = int(repeated.argmax())
        first = int((codes == codes[again]).argmax())
        raise InputError(
            f"{table.name}: the {what} {quoted(table.cell(again, column))} occurs more than "
            f"once, in {table.row_word}s {table.lines[first]} and {table.lines[again]}." + advice
        )


def wide_network(table: Table, classifier: Classifier, options: ReadOptions) -> Network:
    options.refuse(LONG_ONLY, table.name, "a matrix (or give --layout long)")
    matrix = Matrix(table, classifier, options)
    weights = weights_in(matrix.table, matrix.columns, options, matrix.row_labels)
    return Network(
        weights.values,
        matrix.row_labels,
        matrix.column_labels,
        two_mode=bool(options.two_mode),
        signed=weights.signed,
        provenance=weights.provenance,
        cast=weights.cast,
        row_attributes=matrix.row_attributes(),
    )
