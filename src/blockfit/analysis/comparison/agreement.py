"""How far two partitions agree."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from blockfit.errors import InputError


def adjusted_rand(a: Any, b: Any) -> float:
    """Measure how far two partitions agree, by Hubert and Arabie's adjusted Rand index.

    Parameters
    ----------
    a, b : Series, dict or sequence
        Each unit's cluster. Two Series or mappings are compared on the labels that they share;
        anything else by position.

    Returns
    -------
    float
        1 for equal partitions, and about 0 for unrelated ones.
    """
    if isinstance(a, pd.Series | Mapping) and isinstance(b, pd.Series | Mapping):
        a, b = by_label(a).align(by_label(b), join="inner")
        if a.empty:
            raise InputError("The two partitions have no label in common.")
    first, second = (pd.factorize(_clusters(each))[0] for each in (a, b))
    if len(first) != len(second) or not len(first):
        raise InputError(f"Cannot compare partitions of {len(first)} and {len(second)} units.")
    if min(first.min(), second.min()) < 0:
        raise InputError("A partition leaves a unit without a cluster.")
    return adjusted_rand_of(first, second)


def adjusted_rand_of(first: np.ndarray, second: np.ndarray) -> float:
    """The same for clusters that are known to be numbered from 0."""
    both = _pairs_together(np.unique(first * (second.max() + 1) + second, return_counts=True)[1])
    in_first, in_second = _pairs_together(np.bincount(first)), _pairs_together(np.bincount(second))
    pairs = len(first) * (len(first) - 1) // 2
    chance = in_first * in_second
    most = (in_first + in_second) * pairs - 2 * chance
    return 2 * (both * pairs - chance) / most if most else 1.0


def steinley_reading(ari: float) -> str:
    """Steinley's (2004) guideline, as Doreian, Lloyd and Mrvar (2013) apply it."""
    if ari >= 0.9:
        return "excellent"
    return "acceptable" if ari > 0.8 else "not the same partition"


def by_label(clusters: pd.Series | Mapping[Any, Any]) -> pd.Series:
    """The units that have a cluster, indexed by their labels as text."""
    series = pd.Series(clusters).dropna()
    series = series.set_axis(pd.Index([str(label) for label in series.index]))
    if not series.index.is_unique:
        repeated = series.index[series.index.duplicated()][0]
        raise InputError(f"The partition lists {repeated!r} more than once.")
    return series


def _clusters(partition: Any) -> np.ndarray:
    return np.asarray(list(partition.values()) if isinstance(partition, Mapping) else partition)


def _pairs_together(sizes: np.ndarray) -> int:
    return int(sizes @ (sizes - 1)) // 2
