"""What engines keep when a certificate is wanted. docs/internals/certificates.md has its form."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from blockfit.core.solver import Budget, Monitor
from blockfit.models.incumbent import Incumbent

Proof = dict[str, Any]  # JSON values and integer arrays


class Evidence(Protocol):
    """It may be read while its engine is still running, as happens after Ctrl-C."""

    @property
    def bound(self) -> int:
        """In integer costs. It holds as far as the value of its engine's incumbent."""

    def proof(self, goal: int) -> Proof:
        """That no partition costs less than `goal`, which is above 0 and at most either."""


class EvidenceMonitor(Monitor):
    """Solvers that find one in their budget run only engines that can add their evidence to it."""

    def __init__(self, replaced: Monitor) -> None:
        vars(self).update(vars(replaced))
        self._kept: list[tuple[Evidence, Incumbent]] = []

    def keep(self, evidence: Evidence, incumbent: Incumbent) -> None:
        self._kept.append((evidence, incumbent))

    def best(self, most: int) -> tuple[int, Proof | None]:
        """The highest bound up to `most` that has a proof, and that proof. 0 needs none."""
        claims = [(min(each.bound, best.value, most), each) for each, best in self._kept]
        bound, evidence = max(claims, key=lambda claim: claim[0], default=(0, None))
        return bound, evidence.proof(bound) if evidence and bound else None


def keeper_of(budget: Budget) -> EvidenceMonitor | None:
    return budget.monitor if isinstance(budget.monitor, EvidenceMonitor) else None


class DollEvidence:
    """values: gives, for each place in `order`, a bound on the units from there on.
    about: further fields of the proof.
    """

    def __init__(self, order: np.ndarray, values: Callable[[], np.ndarray], **about: Any) -> None:
        self.order, self.values, self.about = order, values, about

    @property
    def bound(self) -> int:
        return int(self.values().max())

    def proof(self, goal: int) -> Proof:
        """From the smallest doll that reaches the goal."""
        values = self.values()[: len(self.order)]
        first = np.flatnonzero(values >= goal)[-1]
        search = {"reason": "search", "order": self.order[first:], "values": values[first + 1 :]}
        return search | self.about
