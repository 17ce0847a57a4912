"""Tuning follows a model's structure, and every value of it is a parameter."""

import dataclasses
import re
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from numba.core import event

from blockfit import Blockmodel, Constraints, Network, heuristics
from blockfit.core.criterion import evaluate
from blockfit.core.image import named_image
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.experiments import planted
from blockfit.heuristics.engines import GraphEngine, TableEngine, engine_for
from blockfit.heuristics.packing import costs
from blockfit.heuristics.packing.structure import is_symmetric, staircase_steps
from blockfit.heuristics.parameters import DEFAULTS, Mix, Parameters

VOTES = planted((40, 60), (5, 5), "staircase", noise=0.35, seed=1).network
SIGNS = planted(40, 4, "balance", noise=0.35, seed=1).network
STAIRS = named_image("staircase", (5, 5), "P", "N")
ALL_SPARSE = Parameters(sparse_cells=1, sparse_density=2)


def course(network, model, parameters=None):
    """What tells one search from another: its partition, and its counts of runs and iterations."""
    problem = Problem(network, model)
    outcome = heuristics.search(problem, Budget(seed=2, restarts=4), parameters=parameters)
    return np.concatenate(outcome.partition).tolist(), outcome.statistics


@pytest.mark.parametrize("parameters", [DEFAULTS, ALL_SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("network", "k", "name"),
    [(VOTES, (5, 5), "staircase"), (SIGNS, 4, "balance"), (SIGNS, 4, "free")],
)
def test_an_image_typed_out_is_searched_like_its_name(network, k, name, parameters):
    typed = named_image(name, np.broadcast_to(k, 2).tolist(), "P", "N")
    named = course(network, Blockmodel(k, name), parameters)
    assert course(network, Blockmodel(k, typed), parameters) == named


@pytest.mark.parametrize(
    ("image", "options", "on_a_graph"),
    [
        ("P N N; N P N; N N P", {}, True),
        ("P N N; N P N; N N N", {}, False),
        ("P N N; N P P; N N P", {}, False),
        ("N P P; P N P; P P N", {}, False),
        ("balance", {"diagonal": "separate"}, False),
        ("balance", {"block_penalties": [[1, 1, 1], [1, 1, 2], [1, 1, 1]]}, False),
        ("balance", {"row_constraints": Constraints(min_size=3)}, False),
    ],
)
def test_only_plain_balance_is_searched_on_a_graph(image, options, on_a_graph):
    problem = Problem(SIGNS, Blockmodel(3, image, **options))
    assert isinstance(engine_for(problem, ALL_SPARSE), GraphEngine) == on_a_graph


def test_balance_with_heavier_blocks_within_clusters_has_the_same_optimum_on_a_graph():
    model = Blockmodel(3, "balance", block_penalties=(1 + 2 * np.eye(3)).tolist())
    problem = Problem(planted(14, 3, "balance", noise=0.35, seed=3).network, model)
    assert isinstance(engine_for(problem, ALL_SPARSE), GraphEngine)
    on_tables, on_a_graph = (
        evaluate(problem, heuristics.search(problem, Budget(), parameters=each).partition).criterion
        for each in (DEFAULTS, ALL_SPARSE)
    )
    assert on_tables == on_a_graph


def test_cluster_numbers_matter_in_two_mode_balance():
    assert is_symmetric(Problem(SIGNS, Blockmodel(3, "balance")))
    assert not is_symmetric(Problem(SIGNS, Blockmodel((3, 3), "balance")))


def test_a_staircase_is_recognised_in_any_order_of_its_clusters():
    rows, columns = [3, 0, 4, 1, 2], [4, 3, 2, 1, 0]
    shuffled = tuple(tuple(STAIRS[row][column] for column in columns) for row in rows)
    assert (staircase_steps(shuffled) == np.argsort([rows, columns])).all()
    assert not staircase_steps(named_image("balance", (5, 5), "P", "N")).size

    # With weights that leave no unit between two clusters, the runs differ only in those numbers.
    random = np.random.default_rng(0)
    network = Network(random.integers(-9999, 9999, (40, 60)))
    only_steps = Parameters(staircase_mix=Mix._make([0] * 10)._replace(step=1))

    def run(image, row_numbers, column_numbers):
        start = Partition(row_numbers[np.arange(40) % 5], column_numbers[np.arange(60) % 5])
        problem = Problem(network, Blockmodel(image=image))
        outcome = heuristics.search(problem, Budget(restarts=1), start, parameters=only_steps)
        return evaluate(problem, outcome.partition).criterion, outcome.statistics["iterations"]

    in_order = run(STAIRS, np.arange(5), np.arange(5))
    assert run(shuffled, *np.argsort([rows, columns])) == in_order
    patience = TableEngine(Problem(network, Blockmodel(image=STAIRS)), DEFAULTS).patience
    assert in_order[1] > patience + 1  # some step improved on the first descent


@pytest.mark.parametrize(
    "change",
    [{"persistence": 1}, {"vacate_by_price": 0}, {"split_rivals": 2}, {"priced_mix": Mix(seed=9)}],
    ids=str,
)
def test_a_parameter_changes_the_search_and_compiles_nothing(change):
    network = Network(np.random.default_rng(0).choice([-1, 1], (40, 60)))
    usual = course(network, Blockmodel((5, 5)))
    with event.install_recorder("numba:compile") as compiled:
        assert course(network, Blockmodel((5, 5)), Parameters(**change)) != usual
    assert not compiled.buffer


@pytest.mark.parametrize(("columns", "alpha"), [(276, 0.6), (320, 0.01), (32_000, 0.5)])
def test_ordinary_weights_and_sizes_share_the_narrow_types_without_overflow(columns, alpha):
    cells = np.random.default_rng(0).choice([-1, 1], (12, columns))
    cells[:2], cells[2:4] = 1, -1  # the largest sums that a line can have
    network = Network(cells)
    model = Blockmodel((4, 2), alpha=alpha, row_constraints=Constraints(min_size=3))
    assert TableEngine(Problem(network, model), DEFAULTS).allocator.packing.table_type is np.int16
    brief = Parameters(patience=5, patience_per_block=0, work=1e10)
    narrow = course(network, model, brief)[0]
    with mock.patch.object(costs, "_WIDTHS", costs._WIDTHS[1:]):
        assert course(network, model, brief)[0] == narrow


def test_every_parameter_is_read():
    source = "".join(
        path.read_text("utf-8") for path in Path(heuristics.__file__).parent.rglob("*.py")
    )
    read = set(re.findall(r"\bparameters\.(\w+)", source))
    assert {each.name for each in dataclasses.fields(Parameters)} <= read


@pytest.mark.parametrize(
    "change",
    [
        {"most_sweeps": 0},
        {"split_rivals": 2.5},
        {"slack": np.nan},
        {"zeros_mix": Mix(seed=-1)},
        {"first_climb": 1},
        {"median_bins": 2**15},
    ],
    ids=str,
)
def test_a_parameter_out_of_range_is_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        Parameters(**change)
