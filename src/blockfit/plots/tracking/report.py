"""A tracking as one HTML page that needs no network."""

import base64
import io
from typing import Any

from blockfit.analysis.tracking import summary
from blockfit.analysis.tracking.result import Tracking
from blockfit.core.files import PathLike, write_text
from blockfit.core.nouns import Nouns
from blockfit.plots import style
from blockfit.plots.report.opening import proof_tile
from blockfit.plots.report.page import rendered
from blockfit.plots.report.phrases import sentences
from blockfit.plots.report.record import data_record, versions_record
from blockfit.plots.tracking import report_tables as tables
from blockfit.plots.tracking import report_words as words
from blockfit.plots.tracking.figure import MOST_PERIODS, plot_tracking


def write_tracking_report(
    tracking: Tracking, path: PathLike, data: Any = None, *, title: str | None = None
) -> None:
    """Write a tracking as one HTML page that needs no network.

    Parameters
    ----------
    tracking : Tracking
        From `blockfit.analysis.track`.
    path : str or path
        The file to write.
    data : list, dict or vote records, optional
        The data as they were given to `track`. They are needed if the tracking was loaded and its
        files have moved, or were never files.
    title : str, optional
        In place of the usual title.
    """
    tracking = tracking.with_data(data)
    nouns, periods = tracking.nouns, tracking.rows.columns
    moves, sure = len(tracking.moves), words.sure_moves(tracking)
    page = rendered(
        "tracking/page.html",
        has_arrays=False,
        title=title or f"Blocs of {nouns.row.many} in {len(periods)} periods",
        subtitle=words.sources(tracking),
        tiles=[
            (nouns.row.counted(len(tracking.rows)), f"from period {periods[0]} to {periods[-1]}"),
            (f"{moves:,}", f"move{'s' * (moves != 1)} from one bloc to another"),
            *[(f"{sure:,} of {moves:,}", "moves hold up when resampled")] * bool(moves),
            proof_tile(tracking),
        ],
        nouns=nouns,
        lead=words.lead(tracking, nouns),
        portraits=words.portraits(tracking, nouns),
        changes=words.changes(tracking, nouns),
        sureness=words.sureness(tracking, nouns),
        proof=[words.proof(tracking)],
        picture=_picture(tracking) if len(periods) <= MOST_PERIODS else None,
        colours=[
            style.hex_code(style.tint(style.cluster_colour(bloc), 0.22))
            for bloc in range(tracking.k[0])
        ],
        sizes=tables.sizes(tracking),
        about_moves=_about_moves(tracking, nouns),
        flows=list(tables.flows(tracking, nouns)),
        periods=tables.periods(tracking, nouns),
        about_paths=sentences(
            f"Those that move come first. A blank means that the {nouns.row.one} was not there.",
            f"The first {tables.MOST_UNITS:,} are shown; “blockfit track --table” lists all."
            * (len(tracking.rows) > tables.MOST_UNITS),
        ),
        paths=tables.paths(tracking, nouns),
        methods=words.methods(tracking, nouns),
        record=_record(tracking),
    )
    write_text(path, page)


def _about_moves(tracking: Tracking, nouns: Nouns) -> str:
    if not (moves := len(tracking.moves)):
        return f"No {nouns.row.one} changes bloc."
    return sentences(
        "The moves are listed by the period into which they lead.",
        f"A question mark after a name means that the move recurs in less than {summary.SURE:.0%} "
        "of resamples." * (words.sure_moves(tracking) < moves),
        f"Only the {tables.MOST_MOVES:,} surest have their {nouns.column.many} listed."
        * (moves > tables.MOST_MOVES),
    )


def _picture(tracking: Tracking) -> str:
    png = io.BytesIO()
    plot_tracking(tracking, title="").savefig(png, format="png", dpi=150)
    return base64.b64encode(png.getvalue()).decode()


def _record(tracking: Tracking) -> dict[str, str]:
    facts = summary.facts(tracking) | {"Full model": repr(tracking.model)}
    facts["Renamed"] = ", ".join(f"{old} = {new}" for old, new in tracking.renamed.items())
    names = ["Votes"] if tracking.every else [f"Period {name}" for name in tracking.rows.columns]
    for name, about in zip(names, tracking.sources, strict=True):
        facts[name] = ". ".join(f"{key}: {text}" for key, text in data_record(about).items())
    facts |= versions_record(tracking.versions)
    return {name: text for name, text in facts.items() if text}
