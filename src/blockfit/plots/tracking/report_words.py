"""A tracking's finding, and its paragraph for a methods section."""

from collections.abc import Iterator

import numpy as np

from blockfit.analysis.results import counted
from blockfit.analysis.tracking import summary
from blockfit.analysis.tracking.moves import RESAMPLES
from blockfit.analysis.tracking.result import Tracking
from blockfit.analysis.tracking.switch_cost import FALSE_OF_FOUND, LEAST_FALSE, MOST_FALSE
from blockfit.analysis.tracking.tables import drawn_together
from blockfit.core import finding
from blockfit.core.nouns import Nouns
from blockfit.core.wording import number
from blockfit.plots.report.methods.model import APPROACHES, model_sentences
from blockfit.plots.report.methods.run import software
from blockfit.plots.report.methods.source import data_sentences, source_line
from blockfit.plots.report.phrases import Item, agreeing, sentences, series
from blockfit.plots.tracking.report_tables import lives

MOST_FLOWS = 6


def sure_moves(tracking: Tracking) -> int:
    return int((tracking.moves["confidence"] >= summary.SURE).sum())


def lead(tracking: Tracking, nouns: Nouns) -> list[str]:
    (units, periods), movers = tracking.rows.shape, tracking.moves["unit"].nunique()
    filled = (tracking.sizes > 0).sum()
    change = f"No {nouns.row.one} changes bloc."
    if movers:
        change = (
            f"Of them, {movers:,} {agreeing(movers, 'changes', 'change')} bloc, in "
            f"{counted(len(tracking.moves), 'move')}."
        )
    return [
        sentences(
            f"Over {periods} periods, the {nouns.row.counted(units)} fall into "
            f"{'up to ' * bool(filled.min() < filled.max())}{counted(filled.max(), 'bloc')}.",
            change,
            f"A bloc is known by its members, and its {nouns.cell.many} may change from one period "
            "to the next.",
        ),
        "The run was interrupted, so this is the best answer that it had found by then."
        * tracking.interrupted,
    ]


def portraits(tracking: Tracking, nouns: Nouns) -> Iterator[Item]:
    for heading, bloc, life in lives(tracking):
        sizes = tracking.sizes.loc[bloc].iloc[life]
        if not len(sizes := sizes[sizes > 0]):
            yield Item(heading, "never has a member.")
            continue
        members = tracking.typical_members(bloc, life)[:8]
        last = f", and {sizes.iloc[-1]:,} in period {sizes.index[-1]}" * (len(sizes) > 1)
        size = f"has {nouns.row.counted(sizes.iloc[0])} in period {sizes.index[0]}{last}."
        yield Item(heading, size, f"Most typical: {series(members)}.")


def changes(tracking: Tracking, nouns: Nouns) -> list[str]:
    """Merges and splits, and then the flows with the most sure moves, in order of time."""
    flows = [
        (period, sure)
        for period, _, _, moves in summary.move_groups(tracking)
        if len(sure := moves[moves["confidence"] >= summary.SURE])
    ]
    largest = np.argsort([-len(flow[-1]) for flow in flows], kind="stable")[:MOST_FLOWS]
    texts = list(summary.event_sentences(tracking))
    for period, moves in (flows[at] for at in sorted(largest)):
        way = " to ".join(summary.way(tracking, moves))
        texts.append(f"In period {period}, {series(moves['unit'], 6)} moved from {way}.")
    if rest := len(tracking.moves) - sum(len(flows[at][-1]) for at in largest):
        which = "smaller or less sure" if flows else "less sure"
        texts.append(
            f"The tables below {'also ' * bool(flows)}list {rest:,} {which} move{'s' * (rest > 1)}."
        )
    return texts or [f"No {nouns.row.one} changes bloc."]


def sureness(tracking: Tracking, nouns: Nouns) -> list[str]:
    sure, moves = sure_moves(tracking), len(tracking.moves)
    origin = "chosen from the data" if tracking.cost_from_data else "given"
    return [
        sentences(
            f"All periods were fitted together. Each change of bloc is charged a switch cost, so "
            f"it is made only if it improves the fit by more than that. The cost was {origin}, and "
            f"is {number(tracking.switch_cost)}.",
            f"Of the {counted(moves, 'move')}, {sure:,} {agreeing(sure, 'is', 'are')} sure, in the "
            f"sense of recurring in at least {summary.SURE:.0%} of {RESAMPLES} resamples of the "
            f"{nouns.column.many}." * bool(moves),
        ),
        "These checks take the blocs as they were found. They do not show that the blocs are "
        "separate groups, and not stretches of one smooth scale.",
    ]


def proof(tracking: Tracking) -> str:
    criterion = (
        "The criterion, which is the cost of what breaks each period's pattern and of the moves, "
        f"is {number(tracking.criterion)}."
    )
    if tracking.status == "optimal":
        return f"{criterion} It is proved that no solution does better under this model."
    found = f"This is the best solution found{' before an interruption' * tracking.interrupted}."
    if not tracking.lower_bound:
        return f"{criterion} {found} It is not proved to be the best possible."
    return f"{criterion} {found} {finding.bound(tracking.criterion, tracking.lower_bound)}"


def sources(tracking: Tracking) -> str:
    lines = dict.fromkeys(filter(None, map(source_line, tracking.sources)))
    if len(lines) > 1 and not any("source" in about for about in tracking.sources):
        return f"The data come from {len(tracking.sources)} files, one for each period."
    return sentences(*lines)


def _data(tracking: Tracking, nouns: Nouns) -> Iterator[str]:
    """What holds for every period is said once."""
    yield sources(tracking)
    told = [list(data_sentences(about, nouns))[1:] for about in tracking.sources]
    common = [text for text in told[0] if all(text in each for each in told)]
    yield from common
    for period, texts in zip(tracking.rows.columns, told, strict=False):
        yield from (f"For period {period}, {x[0].lower()}{x[1:]}" for x in texts if x not in common)
    if renamed := [f"{old} with {new}" for old, new in tracking.renamed.items()]:
        yield f"Across periods, we identified {series(renamed, 8)}."


def _switch_cost(tracking: Tracking, nouns: Nouns) -> str:
    cost, unit = number(tracking.switch_cost), nouns.row.one
    if not tracking.cost_from_data:
        return f"We set that cost to {cost}."
    return (
        f"We chose that cost, {cost}, so that chance alone would seldom move any {unit}. To "
        f"measure chance, we fitted each period alone and resampled its {nouns.column.many} to "
        f"make a series of artificial periods, in which no {unit} truly changes bloc. Starting "
        f"from the cost of one {nouns.cell.one} that does not fit, we raised the cost until at "
        f"most 1 {unit} in {1 / MOST_FALSE:,.0f} moved from one artificial period to the next. If "
        f"such chance moves were still more than 1 for every {1 / FALSE_OF_FOUND:.0f} moves in the "
        f"real data, we raised it further, until they were not or until only 1 {unit} in "
        f"{1 / LEAST_FALSE:,.0f} moved."
    )


def _terms(nouns: Nouns, approach: str) -> str:
    """The words that the model's sentences go on to use."""
    sign = ", positive or negative according to its value" * (approach == "signed")
    ties = f" Each {nouns.cell.one} is treated as a tie{sign}."
    return (
        f"The {nouns.cell.many} of one bloc on one {nouns.cluster(1).one} of {nouns.column.many} "
        "form a block." + ties * (nouns.cell.one != "tie")
    )


def methods(tracking: Tracking, nouns: Nouns) -> str:
    names, (blocs, clusters), items = tracking.rows.columns, tracking.k, nouns.column.many
    assert tracking.evidence is not None
    approach = tracking.evidence.timeline.periods[0].problem.relation.approach
    return sentences(
        *_data(tracking, nouns),
        f"We analysed {nouns.row.counted(len(tracking.rows))} and "
        f"{nouns.column.counted(sum(map(len, tracking.columns.values())))} in {len(names)} "
        f"periods, from period {names[0]} to period {names[-1]}, and fitted "
        f"{APPROACHES[approach]} to all periods together.",
        f"The {nouns.row.many} were placed in {counted(blocs, 'bloc')}, and the {items} of each "
        f"period in {nouns.cluster(1).counted(clusters)}; any of them could be empty in a period.",
        _terms(nouns, approach),
        *model_sentences(tracking.model, approach),
        "We minimised the sum of the periods' criteria and of a switch cost for each change of "
        f"bloc, by local search with the random seed {tracking.seed}.",
        _switch_cost(tracking, nouns),
        f"The solution has {counted(len(tracking.moves), 'move')}.",
        proof(tracking),
        f"A move's confidence is the share of {RESAMPLES} bootstrap samples of the {items} in "
        "which it recurs, with the blocs' patterns held fixed.",
        drawn_together(tracking),
        software(tracking.versions),
    )
