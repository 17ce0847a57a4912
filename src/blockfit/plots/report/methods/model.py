"""Every setting of a model, as sentences for a paper."""

from collections.abc import Iterator, Sequence
from typing import Any

from blockfit.core.blockmodel import Blockmodel
from blockfit.core.blocktypes import HOMOGENEITY
from blockfit.core.constraints import Constraints
from blockfit.core.nouns import Noun
from blockfit.plots.report.block_types import TYPES
from blockfit.plots.report.phrases import series

MOST_NAMED = 6
APPROACHES = {
    "signed": "a signed blockmodel (Doreian, Lloyd and Mrvar 2013)",
    "binary": "a generalized blockmodel of binary ties (Doreian, Batagelj and Ferligoj 2004)",
    "valued": "a generalized blockmodel of valued ties",
    "squares": "a sum-of-squares homogeneity blockmodel",
    "absolute": "an absolute-deviations homogeneity blockmodel",
    "categorical": "a categorical blockmodel",
}
_FREE_TYPES = {"signed": ("P", "N"), "binary": ("nul", "com"), "valued": ("nul", "com")}
_LOOPS = {
    "ignore": "Ties from a unit to itself were ignored.",
    "ordinary": "Ties from a unit to itself counted like any others.",
    "separate": "Ties from a unit to itself were judged apart from the rest of their block.",
}


def model_sentences(model: Blockmodel, approach: str, diagonal: str | None = None) -> Iterator[str]:
    """diagonal: the rule that was used, for one-mode data."""
    yield from _image(model, approach)
    yield from _criterion(model, approach)
    yield from _weights(model, approach)
    if diagonal:
        yield _LOOPS[diagonal]


def _type(name: str, approach: str) -> str:
    return f"“{name}”" if approach == "categorical" and name != "dnc" else TYPES[name].name


def _image(model: Blockmodel, approach: str) -> Iterator[str]:
    def either(names: Sequence[str]) -> str:
        return series((_type(name, approach) for name in names), last="or")

    full, empty = ("positive", "negative") if approach == "signed" else ("complete", "null")
    types = model.blocks or _FREE_TYPES.get(approach, ("com",))
    if approach == "categorical" and not model.blocks:
        free = "took the answer that fitted it best"
    else:
        free = (
            f"could be {either(types)}, whichever fitted best"
            if types[1:]
            else f"was {either(types)}"
        )
    if model.image == "free":
        yield f"Each block {free}."
    elif model.image == "balance":
        yield f"The blocks on the diagonal were specified as {full}, and all others as {empty}."
    elif model.image == "staircase":
        yield (
            f"The blocks were specified in advance as a staircase, {full} in the upper left of the "
            f"image and {empty} in the lower right."
        )
    else:
        rows = [
            f"{', then '.join(either(block) or 'free' for block in row)} in row {number}"
            for number, row in enumerate(model.image, 1)
        ]
        yield f"The blocks were specified in advance, from left to right, as {_clauses(rows)}."
        if not all(map(all, model.image)):
            yield f"Each free block {free}."


def _clauses(parts: list[str]) -> str:
    """For parts that hold commas themselves."""
    return "; ".join([*parts[:-1], "and " * (len(parts) > 1) + parts[-1]])


def _criterion(model: Blockmodel, approach: str) -> Iterator[str]:
    if approach == "signed":
        yield (
            f"The criterion is the sum of the negative ties in positive blocks, weighted by alpha "
            f"= {model.alpha:.12g}, and of the positive ties in negative blocks, weighted by "
            f"{1 - model.alpha:.12g}, each by its absolute value."
        )
        if "nul" in _named_types(model):
            yield "In a null block, ties of either sign count with those same weights."
    elif approach in HOMOGENEITY:
        kind, centre = ("squared", "mean") if approach == "squares" else ("absolute", "median")
        centre = f"its {centre}" if model.centre is None else f"the value {model.centre:g}"
        zero = ", or from 0 in a null block" * ("nul" in _named_types(model))
        yield f"The criterion adds up each block's {kind} deviations from {centre}{zero}."
    elif approach == "categorical":
        yield "The criterion counts the cells whose answer is not that of their block."
    else:
        yield "The criterion adds up each block's inconsistencies with the ideal block of its type."
    if approach == "binary":
        yield "Every value other than 0 counted as a tie."
    if model.sufficient is not None:
        yield f"A tie of {model.sufficient:g} or more counted as fully present."
    if model.density is not None:
        yield f"A dense block had to reach a density of {model.density:g}."
    if approach in ("valued", *HOMOGENEITY) and _named_types(model) & {"reg", "rre", "cre"}:
        summary = model.line_summary.replace("max", "maximum")
        yield f"In regular blocks, each row or column was represented by its {summary}."
    if not model.scale_lines:
        yield "An inconsistent row or column of a block was not multiplied by its length."


def _named_types(model: Blockmodel) -> set[str]:
    rows = () if isinstance(model.image, str) else model.image
    return {*(model.blocks or ()), *(name for row in rows for block in row for name in block)}


def _weights(model: Blockmodel, approach: str) -> Iterator[str]:
    if model.penalties:
        parts = [
            f"by {x:g} in {_type(name, approach)} blocks" for name, x in model.penalties.items()
        ]
        yield f"Costs were multiplied {series(parts)}."
    if model.block_penalties is not None:
        rows = [
            f"{', '.join(f'{weight:g}' for weight in row)} in row {number}"
            for number, row in enumerate(model.block_penalties, 1)
        ]
        yield f"The blocks' costs were multiplied, from left to right, by {_clauses(rows)}."
    if model.answer_costs:
        parts = [
            f"{cost:g} for “{cell}” in a block of “{block}”"
            for block, cells in model.answer_costs.items()
            for cell, cost in cells.items()
        ]
        yield (
            f"In place of 1, the cost was {series(parts)}, and the same the other way round unless "
            "stated."
        )


def constraint_sentences(rules: Constraints, unit: Noun, cluster: Noun) -> Iterator[str]:
    for limit, size in (("at least", rules.min_size), ("at most", rules.max_size)):
        if isinstance(size, int):
            if (limit, size) != ("at least", 1):
                yield f"Each {cluster.one} had to have {limit} {unit.counted(size)}."
        elif size is not None:
            yield f"The {cluster.many}, in order, had to have {limit} {series(size)} {unit.many}."
    for how, places in (("in", rules.inside), ("out of", rules.outside)):
        if len(places) > MOST_NAMED:
            yield f"We kept {unit.counted(len(places))} {how} {cluster.many} chosen in advance."
        elif places:
            parts = [f"{x} {how} {cluster.one} {series(at, last='or')}" for x, at in places.items()]
            yield f"We kept {series(parts)}."
    yield from _groups(rules.together, f"the same {cluster.one}", unit)
    yield from _groups(rules.apart, f"different {cluster.many}", unit)


def _groups(groups: Sequence[Sequence[Any]], where: str, unit: Noun) -> Iterator[str]:
    if len(groups) > MOST_NAMED:
        yield f"Each of {len(groups):,} stated sets of {unit.many} had to be in {where}."
    else:
        yield from (f"We required {series(each, MOST_NAMED)} to be in {where}." for each in groups)
