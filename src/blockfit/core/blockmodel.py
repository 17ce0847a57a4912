"""The model that a user asks for, before it meets any data."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import pandas as pd

from blockfit.core.blocktypes import APPROACH_TYPES, answer_list, answer_name, type_list, type_name
from blockfit.core.checks import is_whole, with_integers
from blockfit.core.constraints import NONE, Constraints
from blockfit.core.image import image_text, parse_image, split_table
from blockfit.errors import InputError

MAX_CLUSTERS = 1000
CHOICES = {
    "approach": (None, *APPROACH_TYPES),
    "line_summary": ("max", "sum", "mean"),
    "diagonal": (None, "ordinary", "separate", "ignore"),
}


@dataclass(frozen=True)
class Blockmodel:
    """How many clusters, which blocks, and how inconsistencies are charged.

    docs/internals/criterion.md defines the block types and their costs.

    Parameters
    ----------
    k : (int, int) or int, optional
        The numbers of row and column clusters, or one number for one-mode data. None takes k from
        an image given in full; with `image="balance"` it leaves the number of clusters free.
    image : str, path or nested lists, default "free"
        The pattern of the blocks: "free", "staircase", "balance", text such as `"P P; P N|nul"`, a
        file, or nested lists.
    blocks : str or list of str, optional
        The types that a free block may take, or "structural" or "regular". By default they are P
        and N in signed models, com for "squares" and "absolute", and nul and com in binary and
        valued ones.
    alpha : float, default 0.5
        The weight of a negative tie in a P block; a positive tie in an N block has 1 - alpha.
    penalties : dict, optional
        A multiplier for each type, such as `{"nul": 100}`.
    block_penalties : nested lists or str, optional
        A multiplier for each block, such as `"1 2; 2 1"`.
    approach : {"signed", "binary", "valued", "squares", "absolute", "categorical"}, optional
        How cells are read; by default from the types and the data. Categorical blocks take the
        answers of the data in place of types.
    sufficient : float, optional
        The valued approach's m, at which a tie counts as fully present.
    density : float, optional
        The share of ties that a binary `den` block must reach.
    centre : float, optional
        A fixed centre for "squares" or "absolute", in place of each block's mean or median.
    line_summary : {"max", "sum", "mean"}, default "max"
        What stands for a row or column in valued and homogeneous regular blocks.
    diagonal : {"ordinary", "separate", "ignore"}, optional
        How the loops of one-mode data are charged: by default "ignore" in signed and categorical
        models, and otherwise "separate".
    scale_lines : bool, default True
        Whether a bad row or column is multiplied by its length.
    row_constraints, column_constraints : Constraints or dict, optional
        What each mode's clusters must satisfy; one-mode models use the first.
    answer_costs : dict or DataFrame, optional
        In a categorical model, what a cell costs in a block of another answer if not 1, such as
        `{"yes": {"abstain": 0.5}}`. A cost holds both ways unless the other way is given too.

    Raises
    ------
    InputError
        If an argument is out of range, or `k` and `image` disagree.

    See Also
    --------
    fit : Find the best partition under a model.
    JointModel : A model of several relations.

    Examples
    --------
    >>> import blockfit
    >>> camps = blockfit.Blockmodel(image="P P N; P N P")
    >>> blockfit.fit("example:supreme-court", camps, seed=1).criterion
    31.5
    """

    k: Any = None
    image: Any = "free"
    blocks: Any = None
    alpha: float = 0.5
    _: KW_ONLY
    penalties: Mapping[str, float] = field(default_factory=dict, hash=False)
    block_penalties: Any = None
    approach: str | None = None
    sufficient: float | None = None
    density: float | None = None
    centre: float | None = None
    line_summary: str = "max"
    diagonal: str | None = None
    scale_lines: bool = True
    row_constraints: Constraints = NONE
    column_constraints: Constraints = NONE
    answer_costs: Any = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        try:
            self._normalise()
        except TypeError as error:
            raise InputError(f"An argument of the model has the wrong form: {error}.") from error
        self._check()

    def _normalise(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        put("k", _cluster_counts(self.k))
        put("answer_costs", _answer_costs(self.answer_costs))
        if self.answer_costs and self.approach is None:
            put("approach", "categorical")
        by_answers = self.approach == "categorical"
        names, one = (answer_list, answer_name) if by_answers else (type_list, type_name)
        put("image", parse_image(self.image, names))
        put("blocks", None if self.blocks is None else names(self.blocks))
        put("alpha", finite(self.alpha, "alpha"))
        penalties = dict(self.penalties or {}).items()
        put("penalties", {one(name): _penalty(weight) for name, weight in penalties})
        if (table := self.block_penalties) is not None:
            rows = split_table(table) if isinstance(table, str) else table
            put("block_penalties", tuple(tuple(map(_penalty, row)) for row in rows))
        for name in ("sufficient", "density", "centre"):
            if getattr(self, name) is not None:
                put(name, finite(getattr(self, name), name))
        for name in ("row_constraints", "column_constraints"):
            if not isinstance(given := getattr(self, name), Constraints):
                put(name, Constraints(**with_integers(given) or {}))

    def _check(self) -> None:
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie strictly between 0 and 1, not {self.alpha:g}.")
        if self.density is not None and not 0 < self.density <= 1:
            raise InputError(f"density must be above 0 and at most 1, not {self.density:g}.")
        if self.sufficient is not None and self.sufficient <= 0:
            raise InputError(f"sufficient must be above 0, not {self.sufficient:g}.")
        if self.answer_costs and self.approach != "categorical":
            raise InputError(f"`answer_costs` has no meaning in {self.approach} models.")
        for name, choices in CHOICES.items():
            if (choice := getattr(self, name)) not in choices:
                listed = ", ".join(filter(None, choices))
                raise InputError(f"{name} must be one of {listed}, not {choice!r}.")
        if not isinstance(self.image, str) and self.k is not None:
            shape = (len(self.image), len(self.image[0]))
            if shape != (self.k if isinstance(self.k, tuple) else (self.k, self.k)):
                raise InputError(
                    f"The image has {shape[0]} x {shape[1]} blocks, but k is {k_text(self.k)}."
                )

    def replace(self, **changes: Any) -> Blockmodel:
        """Change some of the model's arguments.

        Parameters
        ----------
        **changes
            Arguments of `Blockmodel`.

        Returns
        -------
        Blockmodel
            A changed copy.
        """
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """Give JSON values that `Blockmodel(**values)` turns back into this model."""
        values = {item.name: getattr(self, item.name) for item in dataclasses.fields(self)}
        if not self.answer_costs:
            del values["answer_costs"]  # format version 1 has none
        as_it_is = isinstance(self.image, str) or self.approach == "categorical"
        return values | {
            # An answer may hold any character, so their images stay nested.
            "image": self.image if as_it_is else image_text(self.image),
            "row_constraints": self.row_constraints.to_dict(),
            "column_constraints": self.column_constraints.to_dict(),
        }

    def __repr__(self) -> str:
        defaults = Blockmodel().to_dict()
        given = [
            f"{key}={value!r}"
            for key, value in self.to_dict().items()
            if value != defaults.get(key)
        ]
        return f"Blockmodel({', '.join(given)})"


def k_text(k: int | tuple[int, int]) -> str:
    return f"{k[0]},{k[1]}" if isinstance(k, tuple) else str(k)


def _cluster_counts(k: Any) -> int | tuple[int, ...] | None:
    if k is None:
        return None
    counts = list(k) if isinstance(k, Iterable) else [k]
    if len(counts) not in (1, 2) or not all(is_whole(n) and n >= 1 for n in counts):
        raise InputError(f"k must be one or two whole numbers from 1 up, not {k!r}.")
    return int(counts[0]) if len(counts) == 1 else tuple(map(int, counts))


def finite(value: Any, name: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or abs(number) > 1e50:
        raise InputError(f"{name} must be a number no larger than 1e50, not {value!r}.")
    return number


def _answer_costs(table: Any) -> dict[str, dict[str, float]]:
    """By the block's answer and then the cell's, from nested dicts or a DataFrame."""
    table = table.to_dict("index") if isinstance(table, pd.DataFrame) else table or {}
    if not isinstance(table, Mapping) or not all(isinstance(x, Mapping) for x in table.values()):
        raise InputError('answer_costs takes nested dicts, such as {"yes": {"abstain": 0.5}}.')
    return {
        answer_name(block): {answer_name(cell): _penalty(cost) for cell, cost in cells.items()}
        for block, cells in table.items()
    }


def _penalty(value: Any) -> float:
    weight = finite(value, "A penalty")
    if weight < 0:
        raise InputError(f"A penalty cannot be negative, as {weight:g} is.")
    return weight
