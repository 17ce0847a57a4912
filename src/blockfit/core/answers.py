"""Categorical data: the answers that cells hold, and what one costs in a block of another."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from blockfit.core.block_weights import AnswerCharges
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.cells import Layer, Ties, decimal
from blockfit.core.image import Image
from blockfit.core.network import Network
from blockfit.errors import InputError

MAX_ANSWERS = 20


def known_answers(provenance: Mapping[str, Any]) -> dict[float, str]:
    """The names that reading gave to values: labels, or the votes of the recorded coding."""
    if "answers" in provenance:
        return {float(value): name for name, value in provenance["answers"].items()}
    votes: dict[float, list[str]] = {}
    coding = provenance.get("coding", "").replace("yea ", "yes ").replace("nay ", "no ")
    pattern = r"(yes|no|abstain|absent|everything else) (-?[\d.]+)"
    for vote, value in re.findall(pattern, coding):
        votes.setdefault(float(value), []).append(vote)
    return {value: "/".join(names) for value, names in votes.items()}


class Answers:
    """The answers of a network, and a model's names for them in the spelling of the data.

    names, values: each answer and the number that stands for it in the cells, highest first.
    free: what a free block may take.
    """

    def __init__(self, network: Network, model: Blockmodel) -> None:
        self.network, self.model = network, model
        found = _values_in(network)
        known = known_answers(network.provenance)
        # A model may name an answer that is known to the coding and that nobody gave.
        self._values = {known.get(value, f"{value:z.15g}"): value for value in {*found, *known}}
        self._spellings = {name.casefold(): name for name in self._values}
        given = [name for name, value in self._values.items() if value in found]
        self.free = self.spelled(model.blocks or sorted(given, key=lambda x: -self._values[x]))
        self.names = sorted(given, key=lambda name: -self._values[name])
        self.values = [self._values[name] for name in self.names]
        self.penalties = dict(
            zip(self.spelled(model.penalties), model.penalties.values(), strict=False)
        )

    def spelled(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self._spelled, names)))

    def _spelled(self, name: str) -> str:
        if name in self._values or name == "dnc":
            return name
        if name.casefold() not in self._spellings:
            listed = ", ".join(sorted(self._values))
            raise InputError(f"{name!r} is not an answer in the data. The answers are {listed}.")
        return self._spellings[name.casefold()]

    def image(self) -> str | Image:
        image = self.model.image
        if isinstance(image, str) and image != "free":
            raise InputError(
                f'The {image} image has no meaning for answers. Write it out, as "yes no; no yes".'
            )
        return (
            image if isinstance(image, str) else tuple(tuple(map(self.spelled, r)) for r in image)
        )

    def charges(self) -> AnswerCharges:
        table = {
            (self._spelled(block), self._spelled(cell)): decimal(cost)
            for block, cells in self.model.answer_costs.items()
            for cell, cost in cells.items()
        }
        if any(cost for (block, cell), cost in table.items() if block == cell):
            raise InputError("answer_costs: a cell costs nothing in a block of its own answer.")
        table = {(cell, block): cost for (block, cell), cost in table.items()} | table
        scale = math.lcm(*(cost.denominator for cost in table.values()))
        by_block = {
            block: tuple(
                int(table.get((block, cell), cell != block) * scale) for cell in self.names
            )
            for block in sorted(self._values)
        }
        return AnswerCharges(tuple(by_block.items()), scale)

    def layers(self) -> tuple[Layer, ...]:
        """For each answer, 1 in the cells that hold it."""
        network, layers = self.network, []
        for value in self.values:
            holds = (network.stored == value).view(np.int8)
            zero = int(value == 0)
            layers.append(Layer(zero, network.shaped(holds - np.int8(zero))))
        return tuple(layers)

    def ranks(self) -> Ties:
        """Small whole numbers in the order of the values, by which clusters are numbered."""
        values, cells = np.sort(self.values), np.nan_to_num(self.network.stored)
        ranks = np.searchsorted(values, cells) - np.searchsorted(values, 0)
        return Ties(ranks.astype(np.int8), 0, 1, 1)

    def merged(self) -> list[str]:
        """Answers that stand for several kinds of vote."""
        is_coded = "answers" not in self.network.provenance
        return [name for name in self.names if is_coded and ("/" in name or " " in name)]


def _values_in(network: Network) -> set[float]:
    stored = network.stored if network.missing is None else network.stored[~network.missing]
    values = set(np.unique(stored).tolist())
    if network.stored_count < math.prod(network.shape):
        values.add(0.0)
    if not values:
        raise InputError("Every cell is missing, so there are no answers to fit.")
    if len(values) > MAX_ANSWERS:
        raise InputError(
            f"The data hold {len(values):,} different values, and the categorical approach takes "
            f"up to {MAX_ANSWERS} answers. For quantities, use --approach squares or absolute."
        )
    return values
