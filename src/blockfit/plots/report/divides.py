"""What divides one cluster from another, with the votes as they were cast."""

import numpy as np

from blockfit.core.blocktypes import HOMOGENEITY
from blockfit.core.wording import percent
from blockfit.plots.report.phrases import Item, series
from blockfit.plots.report.subject import MOST_CLUSTERS, Subject
from blockfit.plots.report.votes import as_cast

MOST_DIVIDES = 7


def divides(subject: Subject) -> list[Item]:
    """The divide that parts the most voters, and that of each cluster from its nearest."""
    fit, sizes = subject.fit, subject.sizes[subject.voters]
    if not 1 < len(sizes) <= MOST_CLUSTERS:
        return []
    positions, types = _positions(subject), _by_voters(subject, np.array(fit.types))
    weights = np.tile(subject.sizes[1 - subject.voters], 1 + fit.one_mode)
    gaps = np.array([np.nansum((positions - each) ** 2, 2) for each in positions]) * weights
    distances = gaps.sum(2)
    if fit.approach not in HOMOGENEITY:
        # Any two blocks differ a little. The model divides clusters only where their types differ.
        gaps *= types[:, None] != types
    widest = np.unravel_index((gaps.sum(2) * np.outer(sizes, sizes)).argmax(), distances.shape)
    pairs = {frozenset(widest): (int(widest[0]), int(widest[1]), False)}
    np.fill_diagonal(distances, np.inf)
    for cluster in np.argsort(-sizes, kind="stable").tolist():
        nearest = int(distances[cluster].argmin())
        pairs.setdefault(frozenset((cluster, nearest)), (cluster, nearest, True))
    found = [
        _divide(subject, one, other, int(gaps[one, other].argmax()), is_nearest)
        for one, other, is_nearest in pairs.values()
        if gaps[one, other].any()
    ]
    if not found and (types == types[0]).all():
        return [Item("", "Nothing in the pattern sets one apart from another.")]
    return found[:MOST_DIVIDES]


def _by_voters(subject: Subject, blocks: np.ndarray) -> np.ndarray:
    """A one-mode cluster's row of blocks goes on with those of the ties that it gets."""
    if subject.fit.one_mode:
        return np.hstack([blocks, blocks.swapaxes(0, 1)])
    return blocks.swapaxes(0, subject.voters)


def _positions(subject: Subject) -> np.ndarray:
    """(the voters' clusters, the other mode's, figures)"""
    fit, blocks = subject.fit, subject.fit.description.blocks
    if fit.approach == "categorical":
        types = np.array(fit.types)
        figures = [(types == name) * blocks["densities"] for name in subject.type_names]
    else:
        figures = [blocks[name] for name in _figure_names(subject)]
    return _by_voters(subject, np.stack(figures, 2))


def _figure_names(subject: Subject) -> list[str]:
    signed = ["positive_densities", "negative_densities"]
    return {"signed": signed, "binary": ["densities"]}.get(subject.fit.approach, ["means"])


def _divide(subject: Subject, one: int, other: int, place: int, is_nearest: bool) -> Item:
    blocs, items = subject.headings[subject.voters], 1 - subject.voters
    is_incoming, group = divmod(place, len(subject.sizes[items]))
    a, b, over = blocs[one], blocs[other], subject.headings[items][group]
    verb = f"is closest to {b}, but they differ" if is_nearest else f"and {b} differ"
    if subject.fit.one_mode:
        what = f"in their ties {'from' if is_incoming else 'to'} {over}"
    else:
        what = f"over {over} ({subject.size(items, group)})"
    blocks = [(group, at) if is_incoming or subject.voters else (at, group) for at in (one, other)]
    example = "" if subject.fit.one_mode else _example(subject, one, other, group)
    return Item(a, f"{verb} {what}. {_contrast(subject, blocks)}", example)


def _contrast(subject: Subject, blocks: list[tuple[int, int]]) -> str:
    fit, tables = subject.fit, subject.fit.description.blocks
    cells = "possible ties" if fit.one_mode else subject.nouns.cell.many
    a, b = (_whose(subject, *block) for block in blocks)
    if fit.approach == "categorical":
        here, there = (
            "the model asks nothing"
            if (answer := fit.types[row][column]) == "dnc"
            else f"{percent(tables['densities'][row, column])} are “{subject.type_names[answer]}”"
            for row, column in blocks
        )
        return f"Of the {cells} {a}, {here}; of those {b}, {there}."
    names = _figure_names(subject)
    gaps = [abs(tables[name][blocks[0]] - tables[name][blocks[1]]) for name in names]
    # "Yes" is the plainer word, so it is used unless the difference lies in the noes.
    name = names[-1] if gaps[0] < gaps[-1] / 2 else names[0]
    first, second = (tables[name][at] for at in blocks)
    if name == "means":
        return f"The {cells} {a} have a mean of {first:z.3g}, against {second:z.3g} for those {b}."
    signs = {"positive_densities": subject.signs["P"], "negative_densities": subject.signs["N"]}
    kind = signs.get(name, "present" if fit.one_mode else "ties")
    return (
        f"Of the {cells} {a}, {percent(first)} are {kind}, against {percent(second)} of those {b}."
    )


def _whose(subject: Subject, row: int, column: int) -> str:
    sender, receiver = subject.headings[0][row], subject.headings[1][column]
    if not subject.fit.one_mode:
        return f"from {receiver if subject.voters else sender}"
    return f"within {sender}" if row == column else f"from {sender} to {receiver}"


def _example(subject: Subject, one: int, other: int, group: int) -> str:
    voters, mode = subject.voters, 1 - subject.voters
    items, labels = subject.members(mode, group), subject.fit.labels[mode]
    heading = subject.headings[mode][group]
    if (answers := subject.answers) is None:
        typical = series(subject.titled(mode, label) for label in labels[items[:3]])
        return f"{heading} {'includes' if len(items) > 3 else 'holds'} {typical}."
    values = np.array([answer.value for answer in answers.answers])
    cells = answers.cells.swapaxes(0, voters)
    first, second = (
        values[cells[np.ix_(subject.members(voters, at), items)]] for at in (one, other)
    )
    gaps = sum(
        abs((first == value).mean(0) - (second == value).mean(0))
        for value in np.unique(values[~np.isnan(values)])
    )
    item = items[np.argmax(gaps)]
    a, b = (
        f"{subject.headings[voters][at]}: {as_cast(subject, voters, at, item)}"
        for at in (one, other)
    )
    sharpest = subject.titled(mode, labels[item])
    return f"In {heading}, the split is sharpest on {sharpest}. {a}. {b}."
