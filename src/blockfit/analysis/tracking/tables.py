"""A tracking's tables for a paper."""

import numpy as np
import pandas as pd

from blockfit.analysis.tracking.moves import RESAMPLES
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.core.table import Column, Table, table_of
from blockfit.core.wording import capital, percent


def named_moves(tracking: TrackingRecord) -> pd.DataFrame:
    """`moves`, with what each of the two blocs was called at the time."""
    names, moves = tracking.group_names, tracking.moves.copy()
    for end in ("from", "to"):
        periods = names.columns.get_indexer(moves[f"{end}_period"])
        moves[f"{end}_name"] = names.to_numpy()[moves[f"{end}_bloc"].to_numpy() - 1, periods]
    return moves


def drawn_together(tracking: TrackingRecord) -> str:
    """A sentence if columns were resampled in groups."""
    if tracking.grouped_by is None:
        return ""
    return (
        f"In resampling a period, {tracking.nouns.column.many} with the same "
        f"{tracking.grouped_by} were drawn together."
    )


def moves(tracking: TrackingRecord) -> Table:
    nouns, data = tracking.nouns, named_moves(tracking)
    period = tracking.rows.columns.get_indexer(data["to_period"])
    order = np.lexsort((-data["confidence"], data["to_bloc"], data["from_bloc"], period))
    note = (
        f"Each {nouns.row.one} is in its new bloc in the period shown, and was in its old bloc "
        f"before it. Confidence is the share of {RESAMPLES} resamples of the {nouns.column.many} "
        f"in which the same move is found again. {drawn_together(tracking)}"
    ).rstrip() + _renewals(tracking)
    columns: dict[str, Column] = {"unit": capital(nouns.row.one), "to_period": "Period"}
    columns |= {"from_name": "From bloc", "to_name": "To bloc"}
    columns |= {"confidence": ("Confidence", percent)}
    title = f"The {nouns.row.many} that change bloc"
    return table_of(title, note, data.iloc[order], columns)._replace(data=data)


def units(tracking: TrackingRecord) -> Table:
    noun, blocs = tracking.nouns.row, tracking.blocs
    names = tracking.group_names.to_numpy()[blocs, np.arange(len(blocs))[:, None]]
    cells = pd.DataFrame(np.where(blocs >= 0, names, "").T, columns=tracking.rows.columns.tolist())
    cells.insert(0, capital(noun.one), tracking.rows.index.astype(str), allow_duplicates=True)
    note = f"A blank means that it was absent.{_renewals(tracking)}"
    data = tracking.rows
    if tracking.names:
        data = pd.DataFrame(names.T, data.index, data.columns, "string").mask(blocs.T < 0)
    return Table(f"The bloc of each {noun.one} in each period", note, cells, data)


def periods(tracking: TrackingRecord) -> Table:
    nouns = tracking.nouns
    columns = {"period": "Period", "units": capital(nouns.row.many)}
    columns |= {"columns": capital(nouns.column.many)}
    columns |= {"entered": "Entered", "left": "Left", "moved": "Moved"}
    columns |= {"criterion": "Criterion", "lower_bound": "Lower bound"}
    note = (
        "Changes are since the period before. The criterion is the cost of what breaks the "
        "period's pattern, and no partition of the period is below the lower bound."
    )
    return table_of("The periods", note, tracking.periods.reset_index(), columns)


def _renewals(tracking: TrackingRecord) -> str:
    """A sentence for each bloc that became a new group."""
    return "".join(
        f" Bloc {names.iloc[start]} formed in {names.index[start]}, with none of the members of "
        f"bloc {names.iloc[start - 1]}."
        for bloc, names in tracking.group_names.iterrows()
        for start in tracking.foundings(bloc)[1:]
    )
