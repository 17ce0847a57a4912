"""Who is in each cluster."""

from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.profiling.profiles import ModeProfile
from blockfit.analysis.results import listed
from blockfit.core.wording import capital, percent
from blockfit.plots.report.phrases import Item, figure, sentences, series
from blockfit.plots.report.subject import Subject
from blockfit.plots.report.table import Cell, Column, Table
from blockfit.plots.report.traits import about, traits

MOST_UNITS = 2_000  # with figures, for each mode
MOST_PORTRAITS, NAMED_IN_FULL, TYPICAL_SHOWN = 20, 8, 5


def portraits(
    subject: Subject, mode: int, profile: ModeProfile | None = None, stable: Any = None
) -> list[Item]:
    """A few sentences on each cluster. stable: a flag for each, if that was measured."""
    texts, headings = [], subject.headings[mode]
    for cluster, heading in enumerate(headings[:MOST_PORTRAITS]):
        labels = subject.labels(mode, cluster)
        who = f"has {subject.size(mode, cluster)}"
        if len(labels) == 1:
            who = f"is {labels[0]} alone."
        elif len(labels) <= NAMED_IN_FULL:
            who += f": {series(labels)}."
        else:
            who += f", of which the most typical are {series(labels[:TYPICAL_SHOWN])}."
        doubt = "" if stable is None or stable[cluster] else "It is not stable."
        shared = traits(profile, cluster, 1) if profile else []
        texts.append(Item(heading, sentences(who, *shared, doubt)))
    if rest := len(headings) - len(texts):
        texts.append(Item("", f"The tables below list these and {rest:,} more."))
    return texts


def members(
    subject: Subject,
    mode: int,
    figures: pd.DataFrame | None = None,
    profile: ModeProfile | None = None,
    stable: Any = None,
) -> dict[str, Any]:
    """figures: a row for each unit in the order of the data, as `judge` makes them."""
    unit, cluster = subject.nouns.units[mode], subject.cluster_noun(mode)
    figures = _ranks(subject, mode) if figures is None else figures
    count = len(subject.headings[mode])
    most = len(figures) if len(figures) <= MOST_UNITS else max(MOST_UNITS // count, 1)
    clusters = [
        {
            "heading": heading,
            "size": subject.size(mode, at),
            "first": listed(subject.labels(mode, at), 12),
            "is_unstable": stable is not None and not stable[at],
            "about": list(about(subject, profile, mode, at)) if profile else [],
            **_listing(subject, mode, at, figures, most),
        }
        for at, heading in enumerate(subject.headings[mode])
    ]
    unstable = f"A {cluster.one} is marked as not stable if resampling often breaks it up."
    return {
        "heading": f"The {unit.many}, by {cluster.one}",
        "introduction": sentences(
            f"The members of each {cluster.one} are listed with the most typical first, which is "
            f"the one nearest to the average of its {cluster.one}.",
            unstable * any(each["is_unstable"] for each in clusters),
        ),
        "terms": {term: text for each in clusters for term, text in each["table"].terms.items()},
        "clusters": clusters,
    }


def _ranks(subject: Subject, mode: int) -> pd.DataFrame:
    ranks = np.empty(len(subject.fit.labels[mode]), int)
    for cluster, size in enumerate(subject.sizes[mode]):
        ranks[subject.members(mode, cluster)] = np.arange(1, size + 1)
    return pd.DataFrame({"rank": ranks})


def _listing(
    subject: Subject, mode: int, cluster: int, figures: pd.DataFrame, most: int
) -> dict[str, Any]:
    fit, units, rest = subject.fit, subject.members(mode, cluster), ""
    if len(units) > most:
        which, rank = "most typical", np.arange(len(units))
        if "margin" in figures:
            which, rank = "with the least margin", figures["margin"].to_numpy()[units]
        is_shown = np.isin(np.arange(len(units)), np.argsort(rank, kind="stable")[:most])
        others = ", ".join(map(str, fit.labels[mode][units[~is_shown]]))
        rest, units = (
            f"The table has the {most:,} {which}. The others are {others}.",
            units[is_shown],
        )
    columns = {name: each for name, each in _columns(subject, mode).items() if name in figures}
    labels, unsettled = map(str, fit.labels[mode][units]), fit.unsettled[mode][units].tolist()
    values = figures.iloc[units][list(columns)].to_numpy(object)
    headings = dict(zip(fit.cluster_names(mode), subject.headings[mode], strict=True))
    rows: list[list[Cell | str]] = [
        [
            Cell(label, subject.titles[mode].get(label, ""), "unsettled" * is_unsettled),
            *(_cell(name, value, headings) for name, value in zip(columns, row, strict=True)),
        ]
        for label, is_unsettled, row in zip(labels, unsettled, values, strict=True)
    ]
    marks = {}
    if any(unsettled):
        marks["Unsettled"] = f"Another {subject.cluster_noun(mode).one} is at least as good for it."
    if pd.isna(values).any():
        marks["A dash"] = "There is nothing to count, or nowhere else to go."
    head = [Column(capital(subject.nouns.units[mode].one)), *columns.values()]
    name = f"The members of {subject.headings[mode][cluster]}"
    return {"table": Table(name, head, rows, marks=tuple(marks.items())), "rest": rest}


def _columns(subject: Subject, mode: int) -> dict[str, Column]:
    cells, cluster = subject.nouns.cell.many, subject.cluster_noun(mode).one
    zeros = ", leaving out any that count neither way" * subject.has_idle_zeros
    return {
        "rank": Column("Rank", f"Its place in its {cluster}, where 1 is the most typical."),
        "inconsistencies": Column("Breaks", f"How many of its {cells} break the pattern."),
        "rate": Column("Share", f"Those breaks as a share of its {cells}{zeros}."),
        "cost": Column("Cost", f"What its {cells} add to the criterion."),
        "next_best": Column(
            "Next best", f"The other {cluster} that would suit it best.", kind="words"
        ),
        "margin": Column(
            "Margin",
            "How much the criterion would rise if it alone moved there, or fall if negative.",
        ),
        "stability": Column(
            "Stability",
            f"The share of resamples in which it keeps its {cluster}. This is not the chance "
            f"that the {cluster} is right.",
        ),
    }


def _cell(name: str, value: Any, headings: dict[str, str]) -> Cell | str:
    if pd.isna(value):
        return "-"
    if name == "rate":
        return Cell(percent(value), order=round(value, 6))
    if name == "next_best":
        return headings[str(value)]
    return percent(value) if name == "stability" else figure(value)
