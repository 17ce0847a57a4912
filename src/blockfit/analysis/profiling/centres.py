"""Which clusters are near each other, and what divides them."""

from functools import cached_property

import numpy as np

from blockfit.core.typical import Means

NEIGHBOURS = 2


class Centres(Means):
    @cached_property
    def _products(self) -> np.ndarray:
        centred = self.means - self.overall
        return centred @ centred.T

    def neighbours(self, cluster: int) -> list[int]:
        """The clusters whose means are nearest, the nearest first."""
        order = np.argsort(self._products.diagonal() - 2 * self._products[cluster], kind="stable")
        return order[order != cluster][:NEIGHBOURS].tolist()

    def dividing(self, cluster: int, other: int) -> np.ndarray:
        """The items on which two clusters differ, the widest gap first.

        A gap counts only for the share of members who were present, in the emptier of the two.
        """
        pair = [cluster, other]
        present = (self.counts[pair] / self.sizes[pair, None]).min(0)
        gaps = abs(self.means[cluster] - self.means[other]) * present
        order = np.argsort(-gaps, kind="stable")
        return order[gaps[order] > 1e-12 * abs(self.means).max()]
