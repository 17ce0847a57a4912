import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import blockfit
from blockfit import Blockmodel, Fit, InputError
from blockfit.analysis import adjusted_rand, compare, dissent, judge, refine
from blockfit.analysis.comparison.agreement import steinley_reading
from blockfit.experiments.generator import planted

TABLE_1B = (
    "P P P P P P P; P P P P P P N; P P P P P N N; P P P P N P P; "
    "P P P N P N N; P P N N P N N; P N P P N N P"
)
QUICK = {"method": "search", "seed": 1, "restarts": 4}


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=2, max_size=12))
def test_ari_follows_from_counting_pairs(units):
    pairs = [(x[0] == y[0], x[1] == y[1]) for x, y in itertools.combinations(units, 2)]
    a, b, c, d = (pairs.count(kind) for kind in itertools.product([True, False], repeat=2))
    assume(b or c)
    expected = 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))
    assert adjusted_rand(*zip(*units, strict=True)) == pytest.approx(expected)


def test_ari_aligns_series_and_has_steinleys_reading():
    a = pd.Series([1, 1, 2, 2, 9], [1, 2, 3, 4, 5])
    assert adjusted_rand(a, pd.Series(list("xyxy"), ["1", "3", "2", "4"])) == 1
    assert [steinley_reading(ari)[:3] for ari in (0.9, 0.85, 0.8)] == ["exc", "acc", "not"]


def test_who_moved_entered_and_left():
    before = {"a": 1, "b": 1, "c": 1, "Zaire": 2, "old": 2, "f": 2, "gone": 3}
    after = {"a": "x", "b": "x", "c": "w", "Congo - Kinshasa": "w", "new": "w", "F": "w", "n": "z"}
    rows = compare(before, after, {"old": "new"}).rows
    assert (rows.shared, rows.entered, rows.left) == (6, ["n"], ["gone"])
    assert rows.moved.reset_index().to_numpy().tolist() == [["c", 1, "w"]]
    assert rows.renamed == {"old": "new", "Zaire": "Congo - Kinshasa", "f": "F"}
    assert rows.matches.astype(object).fillna("-").to_numpy().tolist() == [
        [1, "x", 3, 2, 2, 2 / 3],
        [2, "w", 3, 4, 3, 3 / 4],
        [3, "-", 1, 0, 0, 0],
        ["-", "z", 0, 1, 0, 0],
    ]
    assert rows.ari == adjusted_rand([1, 1, 1, 2, 2, 2], [1, 1, 2, 2, 2, 2])
    assert "Zaire" in compare(before, after, un_states=False).rows.left


def changes(first, second):
    """Of two partitions written with a character for each unit."""
    return compare(pd.Series(list(first)), pd.Series(list(second)))


def test_a_merge_is_named_and_moves_nobody():
    result = changes("aaaabbbcc", "xxxxxxxyy")
    assert result.rows.moved.empty
    assert (result.rows.merges, result.rows.splits) == ({"x": ["a", "b"]}, {})
    assert "Clusters a and b of the first merged into cluster x of the second." in str(result)
    assert result.to_dict()["rows"]["merges"] == [{"first": ["a", "b"], "second": "x"}]


def test_the_two_who_leave_have_moved_and_not_their_allies():
    result = changes("aaaaaaabbbbbbbbb", "yyxxxxxxxxxxxxxx")
    assert result.rows.moved.index.tolist() == ["0", "1"]
    assert (result.rows.merges, result.rows.splits) == ({"x": ["a", "b"]}, {})


def test_one_side_of_a_split_has_not_moved_but_those_who_join_it_have():
    result = changes("a" * 14 + "b" * 14, "x" * 8 + "y" * 10 + "z" * 10)
    assert result.rows.moved.index.tolist() == ["14", "15", "16", "17"]
    assert (result.rows.merges, result.rows.splits) == ({}, {"a": ["x", "y"]})
    assert "Cluster a of the first split into clusters x and y of the second." in str(result)


@pytest.mark.parametrize(
    ("second", "moved", "splits"),
    [("xxyyzzz", [], {"a": ["x", "y"]}), ("xxzzzzz", ["2", "3"], {}), ("xxxzzzz", ["3"], {})],
)
def test_halves_split_but_those_who_join_others_move(second, moved, splits):
    rows = changes("aaaabbb", second).rows
    assert (rows.moved.index.tolist(), rows.splits, rows.merges) == (moved, splits, {})


def test_a_cluster_that_scatters_merges_with_none():
    rows = changes("aaaabbbcccddd", "xxyzxxxyyyzzz").rows
    assert (len(rows.moved), rows.merges, rows.splits) == (4, {}, {})


def test_a_state_that_is_in_both_is_never_renamed():
    first, second = {"Yemen": 1, "Yemen Arab Republic": 2, "x": 1}, {"Yemen": 1, "x": 2}
    assert compare(first, second).rows.left == ["Yemen Arab Republic"]


@pytest.mark.parametrize(
    "text", ["old,new\na,b\n", "a;b\n", "Renamed\n\nfrom\tto\nA\tB\n", "b,a\n"]
)
def test_renamed_units_come_from_a_file(text, tmp_path):
    (path := tmp_path / "names.csv").write_text(text)
    assert compare({"a": 1}, {"b": 1}, path).rows.renamed == {"a": "b"}


def test_nothing_in_common_is_refused():
    with pytest.raises(InputError, match="no unit in common"):
        compare({"a": 1}, {"b": 1})


def test_fits_are_compared_without_their_data():
    fit = blockfit.fit(np.array([[1, -1], [-1, 1], [1, 1]]), Blockmodel((2, 2)), **QUICK)
    result = compare(fit, Fit.from_dict(fit.to_dict()))
    assert result.ari == result.columns.ari == 1
    assert [side["rate"] for side in json.loads(result.to_json())["rates"]] == [
        pytest.approx(1 / 6),
        None,
    ]


def test_the_papers_analysis_of_time1(shared, tmp_path):
    folder = shared / "data/unga"
    fit = blockfit.fit(folder / "time1.csv", Blockmodel(image=TABLE_1B), "search", seed=1)
    table_2 = pd.read_csv(folder / "paper_table2_time1_clusters.csv", index_col=0)["cluster"]
    assert compare(fit, table_2).ari > 0.9

    west = refine(fit, (4, 5), rows="United States", **QUICK)
    apart = sorted(dissent(west)["members"].tolist())
    # The first and the last are the groups of the paper's Figure 3.
    assert apart == [
        ["Australia", "Denmark", "Iceland", "Norway", "Spain"],
        ["France", "United Kingdom", "United States"],
        ["Turkey"],
    ]
    west.save(tmp_path / "west.json")
    assert judge(Fit.load(tmp_path / "west.json"), shuffles=0, runs=0).at_stake == 19 * 276

    later = blockfit.fit(folder / "time2.csv", Blockmodel((7, 7), "staircase"), **QUICK)
    result = compare(fit, later)
    assert result.rows.shared == 120 and result.columns is None
    assert "German Democratic Republic" in result.rows.left and "Estonia" in result.rows.entered
    assert result.rates.loc["first", "rate"] == 2 * fit.criterion / (141 * 276)


def test_refine_takes_its_own_alpha_and_stays_signed():
    cells = np.kron([[1, -1], [-1, 1]], np.ones((4, 4)))
    fit = blockfit.score(cells, Blockmodel(), [1] * 4 + [2] * 4, [1] * 4 + [2] * 4).named(
        ["A", "B"]
    )
    part = refine(fit, (2, 2), "a", 1, alpha=0.25, **QUICK)
    assert (part.approach, part.model.alpha, part.criterion) == ("signed", 0.25, 0)
    assert part.rows.index.tolist() == [0, 1, 2, 3] and dissent(part).empty
    with pytest.raises(InputError, match=r"'C' is neither a row cluster \(A, B\)"):
        refine(fit, (2, 2), "C")


def test_refine_one_mode_data():
    data = planted(30, 3, "balance", noise=0, seed=1).network
    fit = blockfit.fit(data, Blockmodel(3), **QUICK)
    part = refine(fit, 2, [1, 2], **QUICK)
    assert part.one_mode and len(part.rows) == 20 and adjusted_rand(part.rows, fit.rows) == 1
    assert not refine(fit, (2, 2), 1, 2, **QUICK).one_mode
    with pytest.raises(InputError, match="one number for k"):
        refine(fit, (2, 2), 1)
