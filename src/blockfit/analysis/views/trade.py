"""The trade network of Magu and Mateos (2018), and its overlap with voting."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from blockfit.analysis.comparison.agreement import adjusted_rand, by_label
from blockfit.analysis.views.clustering import Clustering
from blockfit.analysis.views.communities import louvain, louvain_of
from blockfit.analysis.views.countries import CountryMatch, match_countries
from blockfit.analysis.views.projections import square_table
from blockfit.analysis.views.similarity import THRESHOLD, prune, similarity_of
from blockfit.analysis.views.ties import Ties
from blockfit.core.checks import number, within_limit
from blockfit.data import as_network
from blockfit.errors import InputError

SHARE_THRESHOLD = 0.01


@dataclass(frozen=True, eq=False)
class TradeOverlap:
    """Voting and trade communities side by side, as `trade_overlap` gives them.

    Attributes
    ----------
    votes, trade : Clustering
        Communities of the same countries, both under their labels in the votes.
    jaccard : DataFrame
        The Jaccard index of each voting community with each trade community.
    ari : float
        The adjusted Rand index of the two.
    countries : CountryMatch
        How the two lists of countries were paired.
    """

    votes: Clustering
    trade: Clustering
    jaccard: pd.DataFrame
    ari: float
    countries: CountryMatch


def trade_shares(flows: Any) -> pd.DataFrame:
    """Work out the share of each country's trade that each partner has.

    Parameters
    ----------
    flows : Network, path or DataFrame
        Exporters by importers. A country may appear on one side only.

    Returns
    -------
    DataFrame
        Cell (i, j) is the part of i's exports plus imports that goes to or comes from j.
    """
    network = as_network(flows)
    table = network.to_frame().rename(index=str, columns=str)
    if table.index.intersection(table.columns).empty:
        raise InputError("Trade data need the same countries as exporters and as importers.")
    if network.lowest < 0:
        row, column = np.argwhere(table.to_numpy() < 0)[0]
        raise InputError(
            f"The flow from {table.index[row]} to {table.columns[column]} is negative; "
            "if that marks a missing value, leave it blank."
        )
    labels = table.index.union(table.columns, sort=False).rename("country")
    within_limit(len(labels), "The trade network")
    exports = np.nan_to_num(table.reindex(index=labels, columns=labels).to_numpy())
    trade = exports + exports.T
    np.fill_diagonal(trade, 0)
    totals = trade.sum(axis=1, keepdims=True)
    return square_table(trade / np.where(totals, totals, 1), labels)


def trade_communities(
    flows: Any, threshold: float = SHARE_THRESHOLD, *, resolution: float = 1.0, seed: int = 1
) -> Clustering:
    """Find Louvain communities of the trade shares that reach the threshold.

    A pair's two shares add up.

    Parameters
    ----------
    flows : Network, path or DataFrame
        Trade flows, exporters by importers.
    threshold : float, default 0.01
        The least share of a country's trade that counts as a tie.
    resolution : float, default 1.0
        Higher values favour smaller communities.
    seed : int, default 1
        Seeds the random draws.

    Returns
    -------
    Clustering
        Countries left without a tie form a residual cluster.
    """
    return _communities(trade_shares(flows), threshold, resolution, seed)


def trade_overlap(
    flows: Any,
    votes: Any,
    threshold: float = SHARE_THRESHOLD,
    vote_threshold: float = THRESHOLD,
    *,
    renames: Mapping[Any, Any] | None = None,
    trade_codes: str | None = None,
    vote_codes: str | None = None,
    resolution: float = 1.0,
    seed: int = 1,
) -> TradeOverlap:
    """Compare the voting and trade communities of the countries that both data have.

    Shares and similarities are those of the whole data.

    Parameters
    ----------
    flows : Network, path or DataFrame
        Trade flows, exporters by importers.
    votes : Network, path or DataFrame
        Votes, or a square table of similarities.
    threshold : float, default 0.01
        The least share of a country's trade that counts as a tie.
    vote_threshold : float, default 0.55
        The least vote similarity that counts as a tie.
    renames : dict, optional
        As in `match_countries`.
    trade_codes, vote_codes : str, optional
        The code system of each list of countries, as in `match_countries`.
    resolution : float, default 1.0
        Higher values favour smaller communities.
    seed : int, default 1
        Seeds the random draws.

    Returns
    -------
    TradeOverlap
        The two sets of communities, and their Jaccard indices.
    """
    shares, similarity = trade_shares(flows), similarity_of(votes)
    countries = match_countries(
        similarity.index,
        shares.index,
        renames=renames,
        codes=(vote_codes, trade_codes),
        names=("votes", "trade"),
    )
    if len(countries.matched) < 2:
        raise InputError(
            f"The votes (such as {str(similarity.index[0])!r}) and the trade data (such as "
            f"{shares.index[0]!r}) have fewer than two countries in common."
        )
    voters, traders = (countries.matched[side].tolist() for side in ("votes", "trade"))
    similarity = similarity.iloc[(at := similarity.index.get_indexer(voters)), at]
    shares = square_table(shares.loc[traders, traders].to_numpy(), similarity.index)
    voting = louvain(similarity, vote_threshold, resolution=resolution, seed=seed)
    trading = _communities(shares, threshold, resolution, seed)
    table = jaccard_table(voting.clusters, trading.clusters)
    table = table.rename_axis(index="vote community", columns="trade community")
    ari = adjusted_rand(voting.clusters, trading.clusters)
    return TradeOverlap(voting, trading, table, ari, countries)


def jaccard_table(first: Any, second: Any) -> pd.DataFrame:
    """Measure how far each cluster of one partition overlaps each cluster of another.

    Parameters
    ----------
    first, second : Series or dict
        Clusters by label. Only the labels that they share count.

    Returns
    -------
    DataFrame
        For a cluster of each partition, the units in both over the units in either.
    """
    first, second = by_label(first).align(by_label(second), join="inner")
    if first.empty:
        raise InputError("The two partitions have no label in common.")
    both = pd.crosstab(first.rename("first"), second.rename("second"))
    return both / (np.add.outer(both.sum(axis=1).to_numpy(), both.sum(axis=0).to_numpy()) - both)


def _communities(
    shares: pd.DataFrame, threshold: float, resolution: float, seed: int
) -> Clustering:
    kept = prune(shares, number(threshold, "The threshold of trade shares", 0, 1)).to_numpy()
    ties = Ties.from_matrix(kept + kept.T, shares.index)
    return louvain_of(ties, resolution, seed, threshold=threshold)
