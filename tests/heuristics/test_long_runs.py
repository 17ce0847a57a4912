"""What the search keeps up to date over many moves, on arrays too large for brute force."""

import itertools

import numpy as np
import pytest

import blockfit
from blockfit import Blockmodel, Network
from blockfit.core.criterion import evaluate
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.experiments import planted
from blockfit.heuristics.driver import Plan
from blockfit.heuristics.engines import TableEngine
from blockfit.heuristics.parameters import DEFAULTS
from blockfit.heuristics.runs import Runs

NAN = np.nan
TIES, COUNTS, GAPS = [0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 2, 5], [-1.5, 0, 0, 1, 2, 7, NAN]
DIAGONALS = [None, "ordinary", "separate", "ignore"]


def problem_of(values, diagonal, **options):
    """Two-mode if there is no rule for the diagonal."""
    cells = np.random.default_rng(4).choice(values, (37, 37) if diagonal else (21, 35))
    return Problem(
        Network(cells), Blockmodel(3 if diagonal else (3, 4), diagonal=diagonal, **options)
    )


def searched(problem):
    """(the value that the search believes in, its partition, its state)"""
    engine = TableEngine(problem, DEFAULTS)
    state = engine.new_state(np.zeros(1, np.int8))
    engine.new_state = lambda _: state
    plan = Plan(patience=25, annealing=5, most_work=10**9)
    runs = Runs(engine, engine.search_kernel, Budget(), None, lambda _: plan, lambda _: "restarts")
    partition = runs.outcome().partition
    return runs.tally.value * float(engine.unit), partition, state


@pytest.mark.parametrize("diagonal", DIAGONALS)
@pytest.mark.parametrize(
    ("values", "options"),
    [
        (TIES, {"blocks": "nul,com,reg"}),
        (TIES, {"blocks": "rre,cfn,rfn", "scale_lines": False}),
        ([*TIES, NAN], {"blocks": "nul,reg,rdo"}),
        (TIES, {"blocks": "nul,rdo,cdo"}),
        (COUNTS, {"blocks": "nul,reg,cfn", "sufficient": 3}),
        ([*TIES, *TIES, NAN], {"blocks": "regular"}),
        ([*TIES, *COUNTS, 0.5, NAN], {"blocks": "nul,com,reg,rre,cre", "sufficient": 3}),
        (GAPS, {"approach": "absolute"}),
        (GAPS, {"approach": "absolute", "blocks": "nul,com", "penalties": {"com": 1.25}}),
        (GAPS, {"approach": "absolute", "blocks": "com,rre"}),
    ],
    ids=str,
)
def test_the_value_of_a_run_is_the_criterion(values, options, diagonal):
    problem = problem_of(values, diagonal, **options)
    value, partition, _ = searched(problem)
    assert value == pytest.approx(float(evaluate(problem, partition).criterion))


@pytest.mark.parametrize("diagonal", DIAGONALS)
def test_distances_from_the_medians_follow_every_move(diagonal):
    problem = problem_of(GAPS, diagonal, approach="absolute")
    state = searched(problem)[2]
    cells, held = problem.network.dense() * problem.relation.ties.scale, state.medians.held
    rows, columns = (mode.state.cluster[: mode.units] for mode in state.modes)
    loops = cells.diagonal().copy()
    if diagonal:
        np.fill_diagonal(cells, NAN)

    def distances(lines, weights_and_centres):
        weights, centres = weights_and_centres.T
        return np.nansum(weights * abs(lines - centres), 1)

    for cluster in range(3):
        as_row = distances(cells, held[0, cluster, columns])
        as_column = distances(cells.T, held[1, rows, cluster])
        if diagonal in ("ordinary", "separate"):
            as_row += distances(loops[:, None], held[0, cluster, -1:])
        expected = [as_row + as_column] if diagonal else [as_row, as_column]
        assert as_row.any()
        for mode, wanted in zip(state.modes, expected, strict=False):
            assert mode.state.features[cluster - mode.k, : mode.units] == pytest.approx(wanted)


@pytest.mark.parametrize("one_mode", [False, True])
@pytest.mark.parametrize("options", [{}, {"image": "staircase"}, {"blocks": "nul,com"}], ids=str)
def test_relocation_leaves_no_exchange_that_helps(options, one_mode):
    shape, k = (36, 3) if one_mode else ((18, 24), (3, 3))
    cells = planted(shape, k, "free", noise=0.3, seed=8).network.dense()
    network = Network(cells > 0 if "blocks" in options else cells)
    problem = Problem(network, Blockmodel(k, **options))
    for seed in range(4):
        fit = blockfit.fit(network, problem.model, "relocation", seed=seed, restarts=1)
        for mode, cluster in enumerate(fit.partition[: 2 - one_mode]):
            for first, second in itertools.combinations(range(len(cluster)), 2):
                swapped = cluster.copy()
                swapped[[first, second]] = cluster[[second, first]]
                pair = [swapped, swapped] if one_mode else list(fit.partition)
                pair[mode] = swapped
                assert evaluate(problem, Partition(*pair)).criterion >= fit.criterion


def test_five_ties_a_row_are_enough_to_beat_the_planted_partition():
    given = planted((10_000, 2_000), (8, 8), "free", density=1 / 400, seed=7)
    model = Blockmodel((8, 8))
    truth = blockfit.score(given.network, model, given.rows, given.columns)
    fit = blockfit.fit(given.network, model, "search", seed=1, restarts=3, target=truth.criterion)
    assert fit.criterion <= truth.criterion
