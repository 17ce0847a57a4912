import pickle
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import blockfit
from blockfit.experiments import planted

pytest.importorskip("sklearn")
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score, consensus_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from blockfit.estimator import BlockClustering

COURT = blockfit.read("example:supreme-court").to_frame()


def quick(n_clusters, **options):
    return BlockClustering(n_clusters, method="search", random_state=1, **options)


def test_scikit_learns_checks_pass_with_none_excused(monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    results = estimator_checks.check_estimator(BlockClustering())
    assert len(results) > 40
    assert {each["status"] for each in results} == {"passed"}
    estimator_checks.check_dataframe_column_names_consistency("BlockClustering", quick((2, 2)))


def test_it_is_the_librarys_fit_with_labels_from_zero():
    found = BlockClustering((2, 3), random_state=4, n_jobs=-1).fit(COURT)
    fit = blockfit.fit(COURT, blockfit.Blockmodel((2, 3)), seed=4)
    assert (found.criterion_, found.lower_bound_, found.status_) == (28, 28, "optimal")
    assert found.row_labels_.tolist() == (fit.rows - 1).tolist()
    assert found.column_labels_.tolist() == (fit.columns - 1).tolist()
    assert found.fit_.rows.equals(fit.rows) and found.fit_.columns.equals(fit.columns)
    assert found.feature_names_in_.tolist() == COURT.columns.tolist()


def test_biclusters_are_the_blocks_row_by_row():
    # These have one optimum, where the Court's votes have several.
    votes = planted((20, 30), (2, 3), "P P N; P N N", noise=0.05, missing=0.1).network.dense()
    found = quick((2, 3)).fit(votes)
    for number, (row, column) in enumerate(np.ndindex(2, 3)):
        block = votes[found.row_labels_ == row][:, found.column_labels_ == column]
        np.testing.assert_array_equal(found.get_submatrix(number, votes), block)
        assert found.get_shape(number) == block.shape
    as_sparse = quick((2, 3)).fit(sparse.coo_array(votes))
    assert as_sparse.fit_.network.is_sparse
    assert consensus_score(found.biclusters_, as_sparse.biclusters_) == 1


def cost_by_hand(found, row, cluster):
    fit, cells = found.fit_, ~np.isnan(row)
    types = np.array(fit.image[cluster])[found.column_labels_]
    if fit.approach == "squares":
        return ((row - fit.means.to_numpy()[cluster, found.column_labels_]) ** 2)[cells].sum()
    if fit.approach == "binary":
        return (row != (types == "com"))[cells].sum()
    return round(0.3 * (row < 0)[types == "P"].sum() + 0.7 * (row > 0)[types == "N"].sum(), 6)


def placed_by_hand(found, row):
    return np.argmin([cost_by_hand(found, row, cluster) for cluster in range(found.fit_.k[0])])


def loss_by_hand(found, row, column):
    fit, rest = found.fit_, row.copy()
    rest[column] = np.nan
    cluster = placed_by_hand(found, rest)
    if fit.approach == "squares":
        return (row[column] - fit.means.iloc[cluster, found.column_labels_[column]]) ** 2
    chance = fit.predict().iloc[(found.row_labels_ == cluster).argmax(), column]
    return -np.log(chance if row[column] > 0 else 1 - chance)


@pytest.mark.parametrize(
    ("approach", "values", "alpha"),
    [("signed", [-1, 0, 1], 0.3), ("binary", [0, 1], 0.5), ("squares", [0, 1, 2.5, 7], 0.5)],
)
def test_new_rows_are_placed_and_scored_as_by_hand(approach, values, alpha):
    old, new = np.random.default_rng(2).choice([*values, *values, np.nan], (2, 12, 7))
    found = quick((3, 2), alpha=alpha).fit(old)
    assert found.fit_.approach == approach
    told = ~np.isnan(new) & ((new != 0) | (approach != "signed"))
    losses = [loss_by_hand(found, new[row], column) for row, column in np.argwhere(told)]
    for rows in (new, sparse.csr_array(new)):
        assert found.predict(rows).tolist() == [placed_by_hand(found, row) for row in new]
        assert found.score(rows) == pytest.approx(-np.mean(losses))


def test_it_ends_a_pipeline_and_survives_pickle():
    data = planted((60, 40), (3, 3), noise=0.05, missing=0.1, seed=1)
    votes, truth = 5 * data.network.dense(), data.rows
    pipeline = clone(make_pipeline(FunctionTransformer(np.sign), quick((3, 3))))
    assert adjusted_rand_score(pipeline.fit_predict(votes[:40]), truth[:40]) == 1
    copy = pickle.loads(pickle.dumps(pipeline))
    assert adjusted_rand_score(copy.predict(votes), truth) == 1
    assert copy[-1].fit_.to_json() == pipeline[-1].fit_.to_json()


@pytest.mark.parametrize(("noise", "expected"), [(0.2, (3, 3)), (0.5, (1, 1))])
def test_a_search_finds_the_planted_k_and_not_the_largest(noise, expected):
    votes = planted((90, 60), (3, 3), noise=noise, seed=1).network.dense()
    grid = {"n_clusters": [(k, k) for k in (6, 4, 3, 2, 1)]}  # an equal score favours the first
    search = GridSearchCV(quick(1, effort=0.01), grid, cv=3).fit(votes)
    assert search.best_params_ == {"n_clusters": expected}


def test_rows_with_one_name_go_by_position():
    twice = pd.concat([COURT, COURT])
    assert quick((2, 2)).fit(twice).fit_.rows.index.tolist() == list(range(18))


def test_what_cannot_be_done_is_named():
    ties = (COURT > 0).astype(int)
    with pytest.raises(ValueError, match="too many for n_samples=9"):
        quick((10, 2)).fit(COURT)
    with pytest.raises(ValueError, match="approach must be one of"):
        quick(2, approach="categorical").fit(COURT)
    with pytest.raises(ValueError, match="If they are vote codes"):
        quick(2).fit(COURT.replace(-1, 6))
    with pytest.raises(ValueError, match="read as binary"):
        quick(2).fit(ties).predict(COURT)
    with pytest.raises(ValueError, match="reg blocks are judged as a whole"):
        quick(2, blocks="reg").fit(ties).predict(ties)
    with pytest.raises(ValueError, match="no cell to predict"):
        quick(2).fit(COURT).score(COURT * 0)


def test_without_scikit_learn_the_message_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "blockfit.estimator")
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match="pip install -U scikit-learn"):
        import_module("blockfit.estimator")
