"""A model of several relations, before it meets any data."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from blockfit.core.blockmodel import Blockmodel, finite
from blockfit.errors import InputError


@dataclass(frozen=True, eq=False)
class JointModel:
    """A Blockmodel for each relation. Relations that share units share their clusters.

    Parameters
    ----------
    models : Blockmodel or dict of Blockmodel
        One for all relations, or one for each by name. A model may leave k to the others.
    weights : dict of float, optional
        By name, what a relation's criterion is multiplied by; 1 if not given.
    modes : dict, optional
        By name, what to call a relation's (rows, columns), or one name if it is one-mode. Sides
        with the same name are the same units. Sides without a name are matched by their labels.
    """

    models: Blockmodel | Mapping[str, Blockmodel]
    weights: Mapping[str, float] = field(default_factory=dict)
    modes: Mapping[str, str | Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        def put(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        if not isinstance(self.models, Blockmodel):
            put("models", _by_name(self.models, "models"))
            if not all(isinstance(model, Blockmodel) for model in self.models.values()):
                raise InputError("Each relation's model must be a Blockmodel.")
        weights = _by_name(self.weights, "weights")
        put("weights", {name: finite(weights[name], f"The weight of {name!r}") for name in weights})
        for name, weight in self.weights.items():
            if weight <= 0:
                raise InputError(f"The weight of {name!r} must be above 0, not {weight:g}.")
        modes = _by_name(self.modes, "modes")
        put("modes", {name: _ends(ends, name) for name, ends in modes.items()})

    def for_relations(self, names: Collection[str]) -> dict[str, Blockmodel]:
        """Give each relation its model, and refuse names that do not match.

        Parameters
        ----------
        names : collection of str
            The relations that the data have.

        Returns
        -------
        dict of Blockmodel
            By name, in that order.
        """
        models = self.models
        models = dict.fromkeys(names, models) if isinstance(models, Blockmodel) else models
        for name in (*models, *self.weights, *self.modes):
            if name not in names:
                listed = ", ".join(map(repr, names))
                raise InputError(f"The data have no relation {name!r}. They have {listed}.")
        for name in names:
            if name not in models:
                raise InputError(f"There is no model for the relation {name!r}.")
        return {name: models[name] for name in names}

    def replace(self, **changes: Any) -> JointModel:
        """Change some of the model's arguments.

        Parameters
        ----------
        **changes
            Arguments of `JointModel`.

        Returns
        -------
        JointModel
            A changed copy.
        """
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """Give the model as JSON values. It must have a Blockmodel for each relation by name."""
        assert not isinstance(self.models, Blockmodel), "a fit holds a model for each relation"
        models = {name: model.to_dict() for name, model in self.models.items()}
        return {"models": models, "weights": self.weights, "modes": self.modes}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> JointModel:
        """Rebuild a model from plain values.

        Parameters
        ----------
        saved : dict
            What `to_dict` gave.

        Returns
        -------
        JointModel
            The model.
        """
        models = {name: Blockmodel(**model) for name, model in saved["models"].items()}
        return cls(models, saved["weights"], saved["modes"])


def _by_name(given: Any, argument: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"`{argument}` takes a dict by the relations' names, not {given!r}.")
    return {str(name): value for name, value in given.items()}


def _ends(given: Any, name: str) -> tuple[str, str]:
    ends = [given] if isinstance(given, str) else given
    if not isinstance(ends, Sequence) or len(ends) not in (1, 2) or not all(ends):
        raise InputError(f"The modes of {name!r} are one name or two, not {given!r}.")
    return str(ends[0]), str(ends[-1])
