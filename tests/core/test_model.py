from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import blockfit
from blockfit import Blockmodel, Constraints, ImpossibleModel, InputError, Network
from blockfit.core.criterion import evaluate
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.symmetry import solution_key

NAN = np.nan
VOTES = pd.DataFrame([[1, 1, -1, 0], [1, -1, -1, 1], [-1, -1, 1, 1]], list("abc"), list("wxyz"))


def problem(values=VOTES, **model):
    return Problem(blockfit.data.as_network(values), Blockmodel(**model))


def one_block(cells, name, one_mode=False, **options):
    cells = np.array(cells, float)
    whole = Partition(*(np.zeros(count, np.intp) for count in cells.shape))
    return evaluate(
        problem(cells, k=1 if one_mode else (1, 1), image=name, **options), whole
    ).criterion


WIDE = [[1, 1, 0, 1, 0], [0, 0, 0, 0, 0]]
VALUED = [[3, 1, 0, 2, 0], [0, 1, 0, 0, 0]]


@pytest.mark.parametrize(
    ("cells", "name", "options", "expected"),
    [
        ([[-3, 0.5, 2, NAN]], "P", {"alpha": 0.25}, Fraction(3, 4)),
        ([[-3, 0.5, 2, NAN]], "N", {"alpha": 0.25}, Fraction(15, 8)),
        ([[-3, 0.5, 2, NAN]], "nul", {"alpha": 0.25}, Fraction(21, 8)),
        ([[0.1, 0.2]], "N", {"penalties": {"N": 0.3}}, Fraction(9, 200)),
        ([[1, 1, 1, 1, 1], [0, 0, 0, 0, 0]], "rdo", {}, 0),
        (WIDE, "rdo", {}, (5 - 3) * 2),
        (WIDE, "cdo", {}, (2 - 1) * 5),
        (WIDE, "rdo", {"scale_lines": False}, 2),
        (VALUED, "rdo", {"sufficient": 2}, 2 * (0 + 1 + 2 + 0 + 2)),
        (VALUED, "cdo", {"sufficient": 2}, 5 * 2),
        ([[1, 0, NAN], [0, 0, NAN]], "com", {}, 3),
        ([[1, 0, NAN], [0, 0, NAN]], "reg", {}, 3),
        ([[1, 0, NAN], [0, 0, NAN]], "rre", {}, 2),
        ([[1, 0, NAN], [0, 0, NAN]], "den", {"density": 0.5}, 1),
        ([[NAN, NAN], [1, 0]], "rdo", {}, 1),
        ([[1, 3, NAN]], "com", {"approach": "squares"}, 2),
        ([[1, 2, 7, NAN]], "com", {"approach": "absolute"}, 6),
    ],
)
def test_a_block_costs_what_its_definition_says(cells, name, options, expected):
    assert one_block(cells, name, **options) == expected


@pytest.mark.parametrize(
    ("cells", "name", "options", "expected"),
    [
        ([[-5, -1], [-1, 0]], "P", {}, 1),
        (np.eye(4), "den", {"density": 0.5}, 6),
        (np.diag([1, 0, 0, 0]), "den", {"density": 0.5}, 7),
        (np.diag([1, 0, 0, 0]), "den", {"density": 0.5, "diagonal": "ordinary"}, 7),
        (np.eye(4), "den", {"density": 0.5, "diagonal": "ordinary"}, 4),
        ([[0, 1, 1], [0, 0, 0], [0, 0, 0]], "rdo", {}, 0),
        ([[0, 1, 1], [0, 1, 0], [0, 0, 0]], "rdo", {}, 3),
        ([[0, 1, 1], [0, 1, 0], [0, 0, 0]], "rdo", {"diagonal": "ignore"}, 0),
    ],
)
def test_a_diagonal_block_follows_its_rule(cells, name, options, expected):
    assert one_block(cells, name, one_mode=True, **options) == expected


def test_staircases():
    def rows(k):
        types = problem(-np.ones((5, 5)), k=k, image="staircase").relation.types
        return ["".join(block[0] for block in row) for row in types]

    assert rows((3, 3)) == ["PPP", "PPN", "PNN"]
    assert rows((2, 4)) == ["PPPP", "PPNN"]


def test_an_image_reads_the_same_from_text_lists_and_files(tmp_path):
    expected = Blockmodel(image=[["P", ["N", "nul"]], ["?", "dnc"]])
    assert Blockmodel(image="p N | NUL; ? dnc") == expected
    for text, encoding in (
        ("P;N|nul\r\n\r\n?;dnc\r\n", "utf-8-sig"),
        ("P\tN|nul\n?\tdnc", "utf-16"),
    ):
        (tmp_path / "image.csv").write_text(text, encoding)
        assert Blockmodel(image=tmp_path / "image.csv") == expected


def test_a_full_image_is_one_mode_only_where_the_labels_agree():
    square = VOTES.iloc[:, :3]
    assert not problem(square, image="P N; N P").relation.one_mode
    assert problem(square.set_axis(list("cab"), axis=1), image="P N; N P").relation.one_mode
    assert not problem(square.set_axis(list("abc"), axis=1), k=(2, 2)).relation.one_mode


def test_one_mode_columns_are_matched_by_label():
    shuffled = pd.DataFrame([[1, 0], [0, -1]], list("ab"), list("ba"))
    assert problem(shuffled, k=2).network.values.tolist() == [[0, 1], [-1, 0]]


def test_signed_data_stay_signed_in_a_subset_with_no_negative_tie():
    part = blockfit.data.as_network(VOTES).subset(["a"], ["w", "z"])
    assert Problem(part, Blockmodel((1, 1))).relation.approach == "signed"
    assert problem(part.to_frame(), k=(1, 1)).relation.approach == "binary"


def test_the_checksum_is_of_the_content_not_the_storage():
    cells = np.array([[1, 0], [NAN, -2]])
    assert Network(cells).checksum == Network(sparse.csr_array(cells)).checksum
    assert Network(cells).checksum != Network(np.nan_to_num(cells)).checksum


def test_only_relabellings_that_keep_the_model_make_the_same_solution():
    first = Partition(np.array([0, 0, 1]), np.array([0, 0, 1, 1]))
    both, rows_only = (
        Partition(1 - first.rows, 1 - first.columns),
        Partition(1 - first.rows, first.columns),
    )
    balanced, free = problem(image="P N; N P"), problem(k=(2, 2))
    assert solution_key(balanced, first) == solution_key(balanced, both)
    assert solution_key(balanced, first) != solution_key(balanced, rows_only)
    assert solution_key(free, first) == solution_key(free, rows_only)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"k": (4, 2)}, "larger than the data"),
        ({"k": 2}, "Write -k 2,2"),
        ({"k": (0, 2)}, "from 1 up"),
        ({}, "Give the number of clusters"),
        ({"k": (2, 2), "alpha": 1}, "strictly between 0 and 1"),
        ({"k": (2, 2), "alpha": NAN}, "alpha must be a number"),
        ({"k": (3, 3), "image": "P N; N P"}, "2 x 2 blocks, but k is 3,3"),
        ({"image": "P N; N"}, "Row 2 of the image"),
        ({"image": "stairs"}, "neither a file"),
        ({"image": "P com"}, "cannot have com"),
        ({"k": (2, 2), "penalties": {"nul": -1}}, "cannot be negative"),
        ({"k": (2, 2), "blocks": "den"}, "needs `density`"),
        ({"k": (2, 2), "approach": "valued"}, "needs `sufficient`"),
        ({"k": (2, 2), "row_constraints": {"inside": {"q": 1}}}, "no row labelled 'q'"),
    ],
)
def test_a_bad_model_is_named(model, message):
    with pytest.raises(InputError, match=message):
        problem(**model)


@pytest.mark.parametrize("image", ["free", "staircase"])
def test_vote_codes_are_never_taken_for_weights(image):
    with pytest.raises(InputError, match="say how to read them"):
        problem(np.array([[1, 2], [3, 9]]), k=(2, 2), image=image)
    assert problem(np.eye(2), k=(2, 2), image=image).relation.names == {"nul", "com"}


def test_with_k_free_absent_ties_count_in_unsigned_blocks():
    cliques = np.kron(np.eye(3), np.ones((4, 4))) - np.eye(12)
    fit = blockfit.fit(cliques, Blockmodel(image="balance"), "search", seed=1)
    assert (fit.approach, fit.k, fit.criterion) == ("binary", 3, 0)


@pytest.mark.parametrize("cell", [0, 1])
def test_a_named_image_is_signed_on_a_constant_array(cell):
    assert problem(np.full((3, 3), cell), k=(2, 2), image="staircase").relation.approach == "signed"


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_long_decimals_do_not_cancel(store):
    random, halves = np.random.default_rng(1), np.arange(12) // 6
    perfect = store((halves[:, None] == halves) * (1 + random.random((12, 12))))
    for columns in (halves, None):
        assert blockfit.score(perfect, Blockmodel(sufficient=0.7), halves, columns).criterion == 0
    spread = random.random((6, 6))
    far_out = blockfit.score(store(1e8 + spread), Blockmodel(approach="squares"), [1] * 6, [1] * 6)
    assert far_out.criterion == pytest.approx(36 * spread.var())
    beside_a_loop = store([[-1 / 3, -1e-30], [1, 1]])
    assert blockfit.score(beside_a_loop, Blockmodel(image="P"), [1, 1]).status == "feasible"


def test_named_clusters_meet_the_image_in_sorted_order():
    model = Blockmodel(image="staircase")
    named = blockfit.score(VOTES, model, ["B", "A", "A"], [1, 1, 2, 2])
    assert named.criterion == blockfit.score(VOTES, model, [2, 1, 1], [1, 1, 2, 2]).criterion
    assert named.cluster_names(0) == ["A", "B"]


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"min_size": 2}, "min_size asks for more"),
        ({"max_size": 1}, "max_size leaves room for 2 of the 3"),
        ({"together": [("a", "b")], "apart": [("a", "b")]}, "both together and apart"),
        (
            {"together": [("a", "b")], "inside": {"a": 1, "b": 2}},
            "'a', 'b', given `together`, `inside`",
        ),
        ({"inside": {"a": 1}, "outside": {"a": 1}}, "No cluster can hold 'a'"),
        ({"apart": [("a", "b", "c")]}, "apart"),
    ],
)
def test_contradictory_constraints_are_named(constraints, message):
    model = Blockmodel((2, 2), row_constraints=Constraints(**constraints))
    with pytest.raises(ImpossibleModel, match=message):
        blockfit.fit(VOTES, model, "search", restarts=2)


@pytest.mark.parametrize("shape", [(3, 4), (1100, 1000)])  # the second is read in two bands
def test_dense_and_sparse_cells_have_one_checksum_and_the_same_decimals(shape, monkeypatch):
    monkeypatch.setattr("blockfit.core.network._MOST_FLOATS_KEPT", 100)
    cells = np.random.default_rng(0).choice([0, 0, 1, -0.25, np.nan], shape)
    cells[-1, -1] = 0.125  # only the last band needs three places
    full, listed = Network(cells), Network(sparse.csr_array(cells))
    assert full.checksum == listed.checksum
    assert full.decimals.denominator == listed.decimals.denominator == 1000
    assert (full.decimals.integers == np.nan_to_num(cells) * 1000).all()
    np.testing.assert_array_equal(full.values, cells)  # a large array makes them anew
    assert not full.values.flags.writeable and Network(full.values).checksum == full.checksum


def test_constraints_take_whole_floats():
    by_floats = Constraints(min_size=2.0, max_size=np.array([3.0, 4.0]), inside={"a": 1.0})
    assert repr(by_floats) == repr(Constraints(min_size=2, max_size=(3, 4), inside={"a": 1}))
    with pytest.raises(InputError, match="whole numbers"):
        Constraints(min_size=2.5)
