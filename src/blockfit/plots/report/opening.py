"""The top of a fit's page: its title, its main figures, and what its terms mean."""

from typing import Any

from blockfit.core import finding
from blockfit.core.wording import shares
from blockfit.plots.report.phrases import sentences
from blockfit.plots.report.subject import Subject

Tile = tuple[str, str]


def title(subject: Subject) -> str:
    nouns, mode, sizes = subject.nouns, subject.voters, subject.sizes[subject.voters]
    return f"{nouns.units[mode].counted(sizes.sum())} in {nouns.cluster(mode).counted(len(sizes))}"


def lead(subject: Subject) -> str:
    neither = "What the pattern neither asks for nor rules out, such as a zero, counts neither way."
    return sentences(
        finding.opening(subject.fit),
        _pattern(subject),
        *subject.picture.notes,  # an absence that counts as a no is among the "votes" that follow
        finding.agreement(subject.fit),
        neither * bool(subject.tally.neither),
    )


def _pattern(subject: Subject) -> str:
    row, column = (subject.cluster_noun(mode).one for mode in (0, 1))
    if subject.fit.one_mode:
        return f"The pattern says what ties to expect within each {row}, and from one to another."
    if subject.nouns.cell.one == "vote":
        bloc, group = (column, row) if subject.voters else (row, column)
        return f"The pattern says how each {bloc} is expected to vote on each {group}."
    return f"The pattern says what ties to expect between each {row} and each {column}."


def fit_tiles(subject: Subject) -> list[Tile]:
    if not sum(counts := subject.tally):
        return []
    if counts.neither:
        cells = f"{subject.nouns.cell.many} that count either way fit the pattern"
        counting = counts.fitting + counts.breaking
        return [(f"{counts.fitting:,} of {counting:,}", cells)] * bool(counting)
    return [(shares(counts)[0], f"of the {subject.nouns.cell.many} fit the pattern")]


def proof(fit: Any, criterion: str, better: str = "") -> list[str]:
    """Paragraphs on a Fit or a JointFit. The others are sentences to put into them."""
    best = "A partition is any way of forming the clusters, and the best has the least criterion."
    return [
        sentences(criterion, best),
        sentences(finding.proof(fit), better, finding.alternatives(fit)),
    ]


def proof_tile(fit: Any, is_beaten: bool = False) -> Tile:
    """Of a Fit, a JointFit or a Tracking."""
    if fit.status == "optimal":
        return "Proved best", "under this model"
    if is_beaten:
        return "Not the best", "a better partition exists"
    if getattr(fit, "method", "") in ("score", "indirect"):
        return "Not searched", "no better partition was sought"
    if fit.lower_bound > 0:
        gap = finding.gap_share(fit.criterion, fit.lower_bound)
        return "Best found", f"the best possible is at most {gap} better"
    return "Best found", "not proved to be the best possible"
