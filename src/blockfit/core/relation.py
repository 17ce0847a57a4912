"""Ties from one mode to another or to itself, with the blocks that they are to fit."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from blockfit.core.answers import Answers
from blockfit.core.block_weights import block_weights_of
from blockfit.core.blockmodel import Blockmodel, k_text
from blockfit.core.blocktypes import APPROACH_TYPES, CHARGES, HOMOGENEITY, LINE_TYPES
from blockfit.core.cells import Layer, Ties, decimal, layer_sums, layers_of, ties_of
from blockfit.core.costs import Costs, in_integers
from blockfit.core.image import Image, named_image
from blockfit.core.mode import Mode
from blockfit.core.network import Network
from blockfit.core.partition import Partition
from blockfit.errors import InputError

MAX_LINE_TYPE_CELLS = 25_000_000


class Relation:
    """A network between two modes, read by a model. The model's k and constraints are not used.

    modes: (rows, columns), the same twice if `one_mode`. k: their numbers of clusters.
    weight: what the relation's cost is multiplied by. alpha: the model's, unless given exactly.
    types: the types allowed in each block. names: all that occur.
    answers: those of categorical data, or None. There is then a layer for each.
    diagonal: the rule for loops, or None between two modes.
    additive: every type charges cell by cell. by_lines: some type needs whole rows or columns.
    """

    def __init__(
        self,
        network: Network,
        model: Blockmodel,
        rows: Mode,
        columns: Mode,
        *,
        weight: Fraction | int = 1,
        alpha: Fraction | None = None,
    ) -> None:
        self.network, self.model, self.weight = network, model, weight
        self.modes, self.k = (rows, columns), (rows.k, columns.k)
        self.one_mode = rows.number == columns.number
        self.alpha = decimal(model.alpha) if alpha is None else alpha
        self.answers = answers = (
            Answers(network, model) if model.approach == "categorical" else None
        )
        if answers is None:
            (self.approach, free_types), image = _approach(network, model), model.image
        else:
            self.approach, free_types, image = "categorical", answers.free, answers.image()
        self.types, self.names = _types(image, self.k, free_types, self.approach)
        self.penalties = answers.penalties if answers else model.penalties
        default = "ignore" if self.approach in ("signed", "categorical") else "separate"
        self.diagonal = (model.diagonal or default) if self.one_mode else None
        floating_centre = self.approach in HOMOGENEITY and model.centre is None
        types = frozenset() if answers else self.names  # an answer may be spelled like a type
        self.additive = types <= CHARGES.keys() and not (
            floating_centre and ("com" in self.names or self.diagonal == "separate")
        )
        self.by_lines = not types.isdisjoint(LINE_TYPES) or (
            self.approach == "absolute" and not self.additive
        )
        self._check()
        self.block_weights = block_weights_of(
            self.types,
            self.alpha.as_integer_ratio() if self.approach == "signed" else None,
            tuple(self.penalties.items()),
            model.block_penalties,
            self.diagonal,
            answers.charges() if answers else None,
        )

    @cached_property
    def ties(self) -> Ties:
        if self.answers:
            return self.answers.ranks()
        return ties_of(self.network, self.model, self.approach)

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        if self.answers:
            return self.answers.layers()
        return layers_of(self.network, self.ties, self.approach)

    @cached_property
    def unrounded(self) -> Costs:
        """The costs that define the criterion. They may be floats, or too large to add in int64."""
        return self._costs(self.ties, self.layers)

    @cached_property
    def costs(self) -> Costs:
        """What solvers minimise: in integers if the relation is additive, else `unrounded`."""
        if not self.additive:
            return self.unrounded
        return in_integers(self.unrounded, self.network, are_ties=self.approach == "signed")

    def costs_in_fractions(self) -> Costs:
        """`unrounded` with Fractions in place of floats. This is slow."""
        if self.answers:
            return self.unrounded
        ties = ties_of(self.network, self.model, self.approach, exact=True)
        return self._costs(ties, layers_of(self.network, ties, self.approach))

    def _costs(self, ties: Ties, layers: tuple[Layer, ...]) -> Costs:
        blocks, power = self.block_weights, 2 if self.approach == "squares" else 1
        unit = blocks.unit
        if self.weight != 1 or ties.scale != 1:  # Fractions are slow, and small fits quick
            unit = unit * self.weight / ties.scale**power
        return Costs(
            layers=layers,
            options=blocks.options,
            option_counts=blocks.option_counts,
            choices=blocks.choices,
            kinds=blocks.kinds,
            has_loops=self.one_mode,
            unit=unit,
            largest=ties.largest**power,
            largest_multiplier=blocks.largest,
        )

    @cached_property
    def threshold(self) -> Fraction:
        """The mean cell that a `den` block must reach, on the scale of `ties`."""
        if self.approach == "binary":
            return decimal(self.model.density or 0)
        return decimal(self.model.sufficient or 0) * self.ties.scale

    @cached_property
    def undirected(self) -> bool:
        """Whether the ties are among one mode, and each is the same both ways."""
        if not self.one_mode:
            return False
        values = self.network.shaped(np.nan_to_num(self.network.stored, nan=np.inf))
        return not (values != values.T).sum()

    def observed(self) -> Layer:
        """1 for a cell that is not missing."""
        network = self.network
        if network.missing is None:
            return Layer(1, network.shaped(np.zeros(network.stored_shape, np.int8)))
        return Layer(1, network.shaped(-network.missing.view(np.int8)))

    def sides(self, mode: Mode) -> list[int]:
        """Where the mode stands: 0 for the rows and 1 for the columns; both or neither may hold."""
        return [side for side, each in enumerate(self.modes) if each.number == mode.number]

    def ends(self, partition: Partition) -> Partition:
        """(rows, columns) out of a partition of all the problem's modes."""
        return Partition(partition[self.modes[0].number], partition[self.modes[1].number])

    def is_loop(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Which of these cells tie a unit to itself."""
        return (rows == columns) & self.one_mode

    def sums(self, ends: Partition, *layers: Layer) -> np.ndarray:
        """(row clusters, column clusters, 2 x layers): over ordinary cells, then over loops."""
        return layer_sums(layers, ends, self.k, self.one_mode)

    def idle_options(self) -> Iterator[str]:
        """What the model sets to no effect, and why."""
        model, names = self.model, self.names
        for name in sorted(self.penalties.keys() - names):
            yield f"The penalty on {name} has no effect: no block may be of that type."
        for name in self.answers.merged() if self.answers else ():
            yield (
                f"The coding of these data has made {name} one answer. To keep the votes apart, "
                "read the vote records with categorical=True, or with the coding neutral."
            )
        if model.diagonal and not self.one_mode:
            yield "`diagonal` has no effect: the data are two-mode."
        if model.density and "den" not in names:
            yield "`density` has no effect: no block may be den."
        summarised = self.approach != "binary" and names & {"reg", "rre", "cre"}
        if model.line_summary != "max" and not summarised:
            yield "`line_summary` has no effect: it is for regular blocks of valued data."
        if not model.scale_lines and names.isdisjoint(LINE_TYPES):
            yield "Unscaled lines have no effect: no block is judged by its rows or columns."

    def _check(self) -> None:
        model, network, approach = self.model, self.network, self.approach
        if not self.answers and (wrong := sorted(self.names - set(APPROACH_TYPES[approach]))):
            raise InputError(
                f"This {approach} model cannot have {', '.join(wrong)} blocks; "
                f"its types are {', '.join(APPROACH_TYPES[approach])}."
            )
        if approach == "valued" and model.sufficient is None:
            raise InputError("The valued approach needs `sufficient`: the value of a full tie.")
        if approach == "valued" and network.lowest < 0:
            raise InputError("The valued approach cannot take negative ties; use P and N blocks.")
        if approach == "binary" and "den" in self.names and model.density is None:
            raise InputError("A den block needs `density`: the share of ties that it must reach.")
        if approach == "binary" and model.approach is None and network.lowest < 0:
            unsigned = ", ".join(sorted(self.names - {"nul", "dnc"}))
            raise InputError(
                f"The data hold negative ties, such as votes against, which {unsigned} blocks "
                "cannot tell from positive ones. Use --blocks P,N to fit the signs, or add "
                "--approach binary to count every cell that is not 0 as a tie."
            )
        for option, applies in {
            "sufficient": approach == "valued",
            "centre": approach in HOMOGENEITY,
            "density": approach == "binary",
        }.items():
            if getattr(model, option) is not None and not applies:
                raise InputError(f"`{option}` has no meaning in {approach} models.")
        if model.alpha != 0.5 and approach != "signed":
            raise InputError(f"`alpha` has no meaning in {approach} models; use penalties.")
        if (table := model.block_penalties) is not None and [len(row) for row in table] != [
            self.k[1]
        ] * self.k[0]:
            raise InputError("block_penalties needs one number for each block of the image.")
        if self.by_lines and network.shape[0] * network.shape[1] > MAX_LINE_TYPE_CELLS:
            raise InputError(
                "Regular, functional and dominant blocks and absolute deviations are limited to "
                f"{MAX_LINE_TYPE_CELLS:,} cells."
            )


def _approach(network: Network, model: Blockmodel) -> tuple[str, tuple[str, ...]]:
    """(the approach, the types of a free block)"""
    named = set(model.blocks or ())
    if not isinstance(model.image, str):
        named.update(name for row in model.image for block in row for name in block)
    if model.approach is not None:
        approach = model.approach
    elif model.sufficient is not None:
        approach = "valued"
    elif named & {"P", "N"}:
        approach = "signed"
    elif named - {"nul", "dnc"}:
        approach = "binary"
    elif network.signed or (model.image in ("staircase", "balance") and _is_blank(network)):
        approach = "signed"
    elif named or (network.highest <= 1 and network.decimals and network.decimals.denominator == 1):
        approach = "binary"
    else:
        raise InputError(
            f"The data hold values from {network.lowest:g} to {network.highest:g}, and none is "
            "negative, so say how to read them: --blocks nul,com (any non-zero cell is a tie), "
            "--approach valued --sufficient M, --approach squares, --approach absolute, or "
            "--blocks P,N. If they are vote codes, code them first with `blockfit votes`."
        )
    defaults = {"signed": ("P", "N"), "squares": ("com",), "absolute": ("com",)}
    return approach, model.blocks or defaults.get(approach, ("nul", "com"))


def _is_blank(network: Network) -> bool:
    """All 0 or all 1: such data do not say that they are unsigned."""
    return network.highest == 0 or (
        not network.is_sparse and not (abs(network.stored - 1) > 0).any()
    )


@lru_cache(maxsize=256)
def _types(
    image: str | Image, k: tuple[int, int], free: tuple[str, ...], approach: str
) -> tuple[Image, frozenset[str]]:
    if isinstance(image, str):
        full, empty = ("P", "N") if approach == "signed" else ("com", "nul")
        if image != "free" and not set(free) <= {full, empty}:
            raise InputError(
                f"The {image} image is made of {full} and {empty} blocks. "
                f"To use {', '.join(free)}, write the image out."
            )
        image = named_image(image, k, full, empty)
    elif (len(image), len(image[0])) != k:
        raise InputError(
            f"The image has {len(image)} x {len(image[0])} blocks, but k is {k_text(k)}."
        )
    types = tuple(tuple(block or free for block in row) for row in image)
    return types, frozenset(name for row in types for block in row for name in block)
