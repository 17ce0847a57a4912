"""A tracking in words, for the terminal, for notebooks and for the report."""

from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from blockfit.analysis.comparison.comparing import joined
from blockfit.analysis.results import counted, listed
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.core.blockmodel import k_text
from blockfit.core.result import Part
from blockfit.core.wording import number

SURE = 0.9  # the confidence from which a move is shown without a mark
UNSURE = f"? marks a move that is found again in under {SURE:.0%} of resamples of the votes"


def parts(tracking: TrackingRecord) -> Iterator[Part]:
    yield facts(tracking)
    yield tracking.periods.reset_index().rename(columns=lambda name: name.replace("_", " "))
    yield "\n".join(["Blocs, with their sizes and their steadiest members", *_blocs(tracking)])
    if events := list(event_sentences(tracking)):
        yield "\n".join(events)
    if len(tracking.moves):
        note = f" ({UNSURE})" if (tracking.moves["confidence"] < SURE).any() else ""
        yield "\n".join([f"Moves{note}", *_moves(tracking)])
    else:
        yield "No unit changes bloc."
    if renamed := [f"{old} = {new}" for old, new in tracking.renamed.items()]:
        yield f"Renamed ({len(renamed)}): {listed(renamed)}"


def facts(tracking: TrackingRecord) -> dict[str, str]:
    units, periods = tracking.rows.shape
    columns = counted(sum(map(len, tracking.columns.values())), "column")
    image = tracking.model.image if isinstance(tracking.model.image, str) else "pre-specified"
    alpha = f", alpha {tracking.model.alpha:g}" * (tracking.model.alpha != 0.5)
    origin = "chosen from the data" if tracking.cost_from_data else "as given"
    status = "optimal (proved)" if tracking.status == "optimal" else "the best found, not proved"
    return {
        "Data": f"{counted(units, 'unit')} and {columns} in {periods} periods",
        "Model": f"k = {k_text(tracking.k)}, {image} image{alpha}",
        "Switch cost": f"{number(tracking.switch_cost)}, {origin}",
        "Criterion": f"{number(tracking.criterion)}, with {counted(len(tracking.moves), 'move')}",
        "Lower bound": number(tracking.lower_bound),
        "Status": status + "; interrupted" * tracking.interrupted,
        "Run": f"seed {tracking.seed}, effort {tracking.effort:g}, {tracking.seconds:.1f} s",
    }


def bloc_title(tracking: TrackingRecord, bloc: int) -> str:
    """For a bloc counted from 1: its name, or else "bloc 2"."""
    name = tracking.bloc_names[bloc - 1]
    return f"bloc {name}" if name == str(bloc) else name


def event_sentences(tracking: TrackingRecord) -> Iterator[str]:
    for period, event, old, new in tracking.events.itertuples(index=False):
        if event == "merge":
            others = joined([bloc_title(tracking, bloc) for bloc in old if bloc not in new])
            what = f"{bloc_title(tracking, new[0])} took in most of {others}"
        elif event == "split":
            pieces = joined([bloc_title(tracking, bloc) for bloc in new])
            what = f"{bloc_title(tracking, old[0])} split into {pieces}"
        else:
            what = f"{bloc_title(tracking, old[0])} is a new group, with none of its former members"
        yield f"In period {period}, {what}."


def steadiest(tracking: TrackingRecord, bloc: int, most: int) -> str:
    """Those who spend the most periods in a bloc, and again after each renewal."""
    texts: list[str] = []
    for start, end in pairwise([*tracking.foundings(bloc), None]):
        periods = pd.Series((tracking.blocs[start:end] == bloc - 1).sum(0), tracking.rows.index)
        members = periods[periods > 0].sort_values(ascending=False, kind="stable").index
        since = f"from period {tracking.rows.columns[start]}, " if texts else ""
        texts.append(since + listed(members, most))
    return "; ".join(texts) or "nobody"


def move_groups(tracking: TrackingRecord) -> Iterator[tuple[str, int, int, pd.DataFrame]]:
    """(period, old bloc, new bloc, their moves with the surest first), in order of time."""
    keys = ["to_period", "from_bloc", "to_bloc"]
    for (period, old, new), moves in tracking.moves.groupby(keys, sort=False):
        yield period, old, new, moves.sort_values("confidence", ascending=False, kind="stable")


def marked_movers(moves: pd.DataFrame) -> list[str]:
    pairs = zip(moves["unit"], moves["confidence"], strict=True)
    return [f"{unit}{'?' * (confidence < SURE)}" for unit, confidence in pairs]


def _blocs(tracking: TrackingRecord) -> Iterator[str]:
    for bloc, sizes in tracking.sizes.iterrows():
        members = steadiest(tracking, bloc, 5)
        yield f"  {bloc_title(tracking, bloc)} ({' '.join(map(str, sizes))}): {members}"


def _moves(tracking: TrackingRecord) -> Iterator[str]:
    for period, old, new, moves in move_groups(tracking):
        way = f"{bloc_title(tracking, old)} to {bloc_title(tracking, new)}"
        yield f"  {period}, {way} ({len(moves)}): {listed(marked_movers(moves))}"
