"""What a fit found, how well that describes the data and whether it is proved, in sentences.

Each function returns whole sentences in the data's own nouns. `proof` and `alternatives` also
take a JointFit.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from blockfit.core.blocktypes import CHARGES, HOMOGENEITY
from blockfit.core.constraints import NONE
from blockfit.core.fit_record import FitRecord
from blockfit.core.method_names import HEURISTICS
from blockfit.core.nouns import Noun
from blockfit.core.rescoring import problem_for
from blockfit.core.wording import capital, number, option, shares, spelled

_NOT_SEARCHED = {
    "score": "This partition was given, and no better one was sought.",
    "indirect": "This partition comes from Ward's clustering, and no better one was sought.",
}


class Tally(NamedTuple):
    """Cells, by whether they are what their block's type asks for.

    neither: zeros in positive and negative blocks, and all cells of don't-care blocks.
    """

    fitting: int
    breaking: int
    neither: int


def tally(fit: FitRecord) -> Tally | None:
    """None without the data, and where a block is not judged by counting its cells."""
    types, blocks = np.array(fit.types), fit.description.blocks
    countable = fit.approach in ("signed", "categorical") or (
        fit.approach == "binary" and np.isin(types, ("nul", "com", "dnc")).all()
    )
    if fit.network is None or not countable:
        return None
    relation = problem_for(fit, fit.network, answers=True).relation
    ordinary, loops = np.moveaxis(relation.sums(fit.partition, relation.observed()), 2, 0)
    observed = ordinary + loops * (relation.diagonal == "ordinary")
    positive, negative, dense = (
        np.rint(np.nan_to_num(blocks[name]) * observed).astype(np.int64)
        for name in ("positive_densities", "negative_densities", "densities")
    )
    fitting, breaking = dense, observed - dense
    if fit.approach != "categorical":
        is_null = types == "nul"
        fitting, breaking = np.where(is_null, breaking, dense), np.where(is_null, dense, breaking)
        breaking = np.select([types == "P", types == "N"], [negative, positive], breaking)
    counts = [int(cells[types != "dnc"].sum()) for cells in (fitting, breaking)]
    return Tally(counts[0], counts[1], int(observed.sum()) - sum(counts))


def cluster_noun(fit: FitRecord, mode: int) -> Noun:
    """One that tells the two modes' clusters apart."""
    noun = fit.nouns.cluster(mode)
    if fit.one_mode or noun != fit.nouns.cluster(1 - mode):
        return noun
    return Noun(*(f"{('row', 'column')[mode]} {word}" for word in noun))


def headings(fit: FitRecord, mode: int) -> tuple[str, str]:
    """Over a table's column of units, and over that of their clusters."""
    return capital(fit.nouns.units[mode].one), fit.nouns.cluster(mode).one.capitalize()


def opening(fit: FitRecord) -> str:
    """How many units fall into how many clusters."""
    nouns = fit.nouns
    units = [noun.counted(len(each)) for noun, each in zip(nouns.units, fit.labels, strict=True)]
    clusters = [cluster_noun(fit, mode).counted(len(fit.cluster_names(mode))) for mode in (0, 1)]
    text = f"The {units[0]} fall{'s' * (len(fit.labels[0]) == 1)} into {clusters[0]}"
    return f"{text}." if fit.one_mode else f"{text}, and the {units[1]} into {clusters[1]}."


def agreement(fit: FitRecord) -> str:
    """How many cells fit the pattern of their blocks; empty where they cannot be counted."""
    if (counts := tally(fit)) is None or not sum(counts):
        return ""
    fitting, breaking, neither = map("{:,} ({})".format, counts, shares(counts))
    cells = fit.nouns.cell.counted(sum(counts))
    cells += " off the diagonal" * _has_loops_apart(fit)
    if not counts.breaking and not counts.neither:
        return f"All {cells} fit the pattern."
    text = f"Of the {cells}, {fitting} {_verb('fit', counts.fitting)}"
    breaks = f"{breaking} {_verb('break', counts.breaking)} it"
    if counts.neither:
        neither += f" {_verb('count', counts.neither)} neither way"
        return f"{text} the pattern, {breaks} and {neither}."
    return f"{text} the pattern and {breaks}."


def _verb(verb: str, count: int) -> str:
    return verb + "s" * (count == 1)


def criterion(fit: FitRecord) -> str:
    """The criterion, and what it measures."""
    return f"The criterion, which {_measure(fit, fit.nouns.cell)}, is {number(fit.criterion)}."


def _measure(fit: FitRecord, cell: Noun) -> str:
    if fit.approach in HOMOGENEITY:
        kind = {"squares": "squared"}.get(fit.approach, fit.approach)
        return f"adds up the {kind} deviations from the pattern"
    # The simple account is given only where it is the whole truth.
    if (counts := tally(fit)) and counts.breaking and _costs_are_equal(fit):
        for weight, words in ((1, ""), (0.5, "a half for ")):
            if fit.criterion == weight * counts.breaking:
                return f"counts {words}each {cell.one} that breaks the pattern"
    return "is the total cost of what breaks the pattern"


def _has_loops_apart(fit: FitRecord) -> bool:
    """The tally leaves them out, though they may cost."""
    if fit.network is None or not fit.one_mode or fit.model.diagonal == "ordinary":
        return False
    return bool(np.nan_to_num(fit.network.aligned().values.diagonal()).any())


def _costs_are_equal(fit: FitRecord) -> bool:
    """Unequal costs may average a half by chance, as 0.3 and 0.7 do."""
    model, network = fit.model, fit.network
    if model.penalties or model.block_penalties is not None or model.answer_costs:
        return False
    if fit.approach != "signed":
        return True
    cells = network.decimals if network else None
    return model.alpha == 0.5 and cells is not None and cells.denominator == cells.largest == 1


def gap_share(criterion: float, lower_bound: float) -> str:
    """Rounded up, so that "at most" stays true."""
    share = 100 * (criterion - lower_bound) / criterion
    decimals = 1 if share >= 0.1 else 3
    return f"{max(math.ceil(share * 10**decimals - 1e-9), 1) / 10**decimals:g}%"


def bound(criterion: float, lower_bound: float, allowed: str = "") -> str:
    return (
        f"None{allowed} can have a criterion below {number(lower_bound)} (the lower bound), so "
        f"the best possible is at most {gap_share(criterion, lower_bound)} lower."
    )


def proof(fit: Any, advice: bool = True) -> str:
    """Whether the fit is proved best, or else how far off it can be.

    advice: also say what to do for a bound, or a tighter one. A paper's text leaves that out.
    """
    allowed = " that meets the constraints" * _is_constrained(fit)
    if fit.status == "optimal":
        return f"It is proved that no partition{allowed} does better under this model."
    text = _NOT_SEARCHED.get(fit.method, "This is the best partition found")
    if fit.method not in _NOT_SEARCHED:
        text += " before the run was interrupted." if fit.stopped == "interrupted" else "."
    if fit.lower_bound > 0:
        text += f" {bound(fit.criterion, fit.lower_bound, allowed)}"
    elif not advice:
        text += " It is not proved to be the best possible."
    return f"{text} {_advice(fit)}".strip() if advice else text


def _is_constrained(fit: Any) -> bool:
    models = [fit.model] if isinstance(fit, FitRecord) else fit.model.models.values()
    return any(each.row_constraints != NONE or each.column_constraints != NONE for each in models)


def _advice(fit: Any) -> str:
    aim = "To learn how close to optimal it is,"
    if fit.method in _NOT_SEARCHED:
        return f"To compare it with the best, run {spelled('blockfit fit', 'fit')}."
    if fit.stopped == "proved for rounded costs":
        return "That gap comes from rounding the costs."
    if fit.stopped == "target":
        return "The run stopped at its target, so a better one may exist."
    if beyond := beyond_bounds(fit):
        return f"There is no bound for {beyond}, so see whether other seeds do better."
    if fit.method in HEURISTICS:
        return f"{aim} use the default method."
    if fit.stopped == "converged" and fit.lower_bound > 0:
        return "More time would not raise this bound."
    spent = max(fit.seconds, fit.settings.get("time_limit") or 0)
    longer = option("time_limit", 60 * math.ceil(max(spent, 1) / 12))
    if (effort := fit.settings.get("effort")) is not None:  # which would end a longer run as early
        longer = option("effort", math.ceil(10 * effort) or 1)
    if fit.lower_bound > 0:
        return f"To narrow that gap, allow more time, as with {longer}."
    return f"No lower bound was reached. {aim} allow more time, as with {longer}."


def beyond_bounds(fit: Any) -> str:
    """The part of the model that no exact method takes, in words; empty if there is none."""

    def is_beyond(fit: FitRecord, is_alone: bool) -> bool:
        if fit.approach in HOMOGENEITY and fit.model.centre is None:
            return True
        by_cell = fit.approach == "categorical" or np.isin(fit.types, list(CHARGES)).all()
        return not by_cell and not (is_alone and fit.approach == "binary")

    if isinstance(fit, FitRecord):
        return "this model" * is_beyond(fit, True)
    names = [name for name, each in fit.relations.items() if is_beyond(each, False)]
    return f"the model of {' or '.join(names)}" if names else ""


def alternatives(fit: Any) -> str:
    """Whether other partitions are just as good; empty if none was met or sought."""
    if fit.optima_complete and fit.n_optima == 1:
        return "No other partition is as good."
    if (others := fit.n_optima - 1) == 0:
        return ""
    how_many = f"{'Exactly' if fit.optima_complete else 'At least'} {others:,}"
    return f"{how_many} other partition{' is' if others == 1 else 's are'} just as good."
