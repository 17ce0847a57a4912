"""Clusters of the points that a scaling gives."""

import numpy as np
import pandas as pd

from blockfit.analysis.indirect import cut
from blockfit.analysis.views.clustering import UNCLASSIFIED, numbered
from blockfit.core.checks import whole, within_limit


def ward_clusters(points: pd.DataFrame, k: int) -> pd.Series:
    """Ward's k clusters. Units without a point follow as one more cluster."""
    from scipy.cluster.hierarchy import linkage

    placed = points.notna().all(axis=1).to_numpy()
    within_limit(int(placed.sum()), "Ward's clustering")
    k = whole(k, "k", 1, int(placed.sum()))
    group = np.full(len(points), UNCLASSIFIED)
    group[placed] = cut(linkage(points.to_numpy()[placed], "ward"), k) if k > 1 else 0
    return numbered(group, points.index)
