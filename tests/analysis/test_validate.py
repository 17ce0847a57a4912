import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from blockfit import Blockmodel, Fit, InputError, fit, score
from blockfit.analysis import cross_validate
from blockfit.cli import main
from blockfit.experiments import planted

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/verdicts.py"))
SMALL = {"rows": (60, 70), "columns": (80, 90), "clusters": (2, 4), "folds": 5, "jobs": 1}
NO_EVIDENCE = "no evidence of blocs beyond a continuum"


def called_blocs(kinds, repeats):
    arrays = [*kinds.values()] * repeats
    return [SIMULATION["called_blocs"](array, seed, **SMALL) for seed, array in enumerate(arrays)]


def test_continua_are_seldom_called_blocs():
    assert np.mean(called_blocs(SIMULATION["CONTINUA"], 2)) <= 0.1


def test_planted_blocs_are_found():
    assert np.mean(called_blocs(SIMULATION["BLOCS"], 4)) >= 0.9


def test_blocks_that_win_by_having_fewer_parameters_are_not_blocs():
    random = np.random.default_rng(1)
    votes = SIMULATION["votes"](random, random.random((50, 1)), 60, slopes=(0.6, 0.6), cuts=0.3)
    found = cross_validate(votes, Blockmodel((2, 2)), seed=1, folds=5)
    assert found.table["log_loss"].idxmin() == "blockmodel" and found.verdict == NO_EVIDENCE


@pytest.mark.parametrize("shape", [(40, 60), 40])
def test_blocs_without_noise_are_separate(shape):
    model = Blockmodel(3, "balance") if shape == 40 else Blockmodel((3, 3), "staircase")
    found = cross_validate(
        planted(shape, model.k, model.image, noise=0).network, model, folds=3, seed=1
    )
    assert (found.verdict, found.error) == ("separate blocs", 0)


def test_no_predictor_sees_the_hidden_cells():
    noise = np.random.default_rng(1).choice([-1, 1], (40, 50))
    found = cross_validate(noise, Blockmodel((5, 5)), seed=1, folds=4)
    assert (found.table["error"] > 0.46).all() and (found.table["log_loss"] > np.log(2)).all()


def test_a_second_dimension_predicts_better_where_there_is_one():
    random = np.random.default_rng(1)
    votes = SIMULATION["votes"](random, random.normal(size=(60, 2)), 80, slopes=(4, 4))
    table = cross_validate(votes, Blockmodel((2, 2)), seed=1, folds=4).table
    _, majority, one, two = table["error"]
    assert two < one < majority
    assert table["apre"].tolist() == pytest.approx((1 - table["error"] / majority).tolist())


def test_the_seed_decides_whatever_the_jobs():
    network, model = planted((30, 40), (3, 3), missing=0.1).network, Blockmodel((3, 3))
    first, second, other = (
        cross_validate(network, model, seed=seed, jobs=jobs, folds=4).to_dict()
        for seed, jobs in ((1, 1), (1, 3), (2, 1))
    )
    assert first == second and first["table"] != other["table"]


@pytest.mark.parametrize(
    ("data", "k", "reason"),
    [
        ("example:supreme-court", (2, 3), "too few justices"),
        (planted((30, 30), (2, 2)).network, (1, 2), "one cluster of rows"),
        (np.ones((20, 25)), (2, 2), "too few rows"),
    ],
)
def test_what_cannot_be_tested_is_no_evidence(data, k, reason):
    found = cross_validate(data, Blockmodel(k), seed=1, folds=3)
    assert (found.verdict, found.p_value) == (NO_EVIDENCE, 1)
    assert reason in " ".join(str(found).split()) and json.loads(found.to_json())


def test_a_model_without_k_is_refused():
    with pytest.raises(InputError, match="with its k"):
        cross_validate("example:senate", Blockmodel(image="balance"))


def test_the_command_prints_and_saves_one_result(tmp_path, capsys):
    command = "validate example:southern-women -k 2,3 --seed 1 --folds 3 --jobs 2 --json --out"
    assert main([*command.split(), str(tmp_path / "result.json")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == json.loads((tmp_path / "result.json").read_text())
    assert printed["cells"] == 18 * 14 and len(printed["table"]) == 4
    assert main(["validate", "example:senate", "-k", "2,2", "--folds", "1"]) == 2


def test_predict_gives_each_block_s_share_of_positive_ties(tmp_path):
    votes = pd.DataFrame(
        [[1, 1, -1], [1, -1, 0], [-1, -1, np.nan]], index=list("abc"), columns=list("xyz")
    )
    scored = score(votes, Blockmodel(), [1, 1, 2], [1, 1, 2])
    shares = [[3.5 / 5, 3.5 / 5, 0.5 / 2]] * 2 + [[0.5 / 3, 0.5 / 3, 0.5]]
    expected = pd.DataFrame(shares, votes.index, votes.columns)
    pd.testing.assert_frame_equal(scored.predict(), expected)
    scored.save(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(Fit.load(tmp_path / "fit.json").predict(), expected)


def test_predict_in_binary_data_is_the_chance_of_a_tie():
    found = fit(np.kron(np.eye(2), np.ones((2, 3))), Blockmodel((2, 2)), "search", seed=1)
    assert found.predict().iloc[0].tolist() == pytest.approx([6.5 / 7] * 3 + [0.5 / 7] * 3)
