"""The incremental costs of every family against the plain criterion."""

import numpy as np
import pytest
from cases import FAMILIES, partitions, problems
from hypothesis import given, settings

from blockfit import Blockmodel, Network
from blockfit.core.criterion import evaluate
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.heuristics import move_costs
from blockfit.heuristics.packing.structure import is_counted


def check_prices(problem, partition):
    before = evaluate(problem, partition).criterion
    for mode, changes in enumerate(move_costs(problem, partition)):
        for (unit, target), change in np.ndenumerate(changes):
            moved = partition[mode].copy()
            moved[unit] = target
            pair = [moved, moved] if problem.relation.one_mode else list(partition)
            pair[mode] = moved
            if problem.broken_by(Partition(*pair)) is None:
                after = evaluate(problem, Partition(*pair)).criterion
                assert change == pytest.approx(float(after - before), abs=1e-9 * (1 + before))


@pytest.mark.parametrize("one_mode", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_move_is_priced_as_the_criterion_changes(family, one_mode):
    @settings(max_examples=settings().max_examples * 2)
    @given(problems((family,), one_mode))
    def check(problem):
        candidates = partitions(problem)
        check_prices(problem, candidates[len(candidates) // 3])

    check()


@pytest.mark.parametrize("diagonal", [None, "ordinary", "separate", "ignore"])
@pytest.mark.parametrize("scale_lines", [True, False])
@pytest.mark.parametrize("blocks", ["rdo", "cdo", "nul,reg,rdo,cfn"])
def test_dominant_blocks_without_loops_are_priced_from_counts(blocks, scale_lines, diagonal):
    random = np.random.default_rng(3)
    ties = (random.random((19, 19)) < 0.4) & ~np.eye(19, dtype=bool)
    model = Blockmodel(
        3 if diagonal else (3, 3), blocks=blocks, scale_lines=scale_lines, diagonal=diagonal
    )
    problem, cluster = Problem(Network(ties), model), np.repeat([0, 1, 2], [1, 2, 16])
    assert is_counted(problem.relation)
    check_prices(problem, Partition(cluster, cluster if diagonal else cluster[::-1].copy()))


@pytest.mark.parametrize("diagonal", [None, "ordinary", "separate", "ignore"])
@pytest.mark.parametrize("blocks", ["reg", "rre", "cre", "nul,com,reg"])
@pytest.mark.parametrize(
    ("sufficient", "missing", "scale_lines"),
    [(None, 0.3, True), (4, 0.3, True), (2.5, 0, True), (4, 0, False)],
)
def test_values_and_missing_cells_are_priced_by_levels(
    sufficient, missing, scale_lines, blocks, diagonal
):
    random = np.random.default_rng(5)
    ties = random.integers(1, 6, (11, 11)) * (random.random((11, 11)) < 0.5)
    ties = np.where(random.random(ties.shape) < missing, np.nan, ties)
    options = {"sufficient": sufficient, "scale_lines": scale_lines, "diagonal": diagonal}
    model = Blockmodel(3 if diagonal else (3, 3), blocks=blocks, **options)
    problem, cluster = Problem(Network(ties), model), np.repeat([0, 1, 2], [2, 4, 5])
    assert is_counted(problem.relation)
    check_prices(problem, Partition(cluster, cluster if diagonal else cluster[::-1].copy()))
