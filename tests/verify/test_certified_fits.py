"""What a fit prints with a certificate is what the checker confirms."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cases import ADDITIVE, CONSTRAINTS, brute_force, partitions, problems
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from single_proofs import by_medians, by_tree

import blockfit
from blockfit import Blockmodel, Constraints, InputError, Network
from blockfit.cli import main
from blockfit.experiments.design.benchmark import benchmark_set
from blockfit.models.two_mode import evidence
from blockfit.verify import check, checker

CELL_WISE = (*ADDITIVE, *ADDITIVE, "squares", "absolute")
SOME_CONSTRAINTS = st.sampled_from([(), CONSTRAINTS])
FEWER = settings(max_examples=settings.default.max_examples // 3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("certificates") / "fit.cert"


def noise(shape, seed=1):
    return Network(np.random.default_rng(seed).choice([-1, 1], shape))


def confirmed(data, model, path, method="exact", **options):
    fit = blockfit.fit(data, model, method, seed=1, certificate=path, **options)
    verdict = check(path, data)
    assert verdict.valid, verdict.reason
    assert verdict.criterion == pytest.approx(fit.criterion, rel=1e-14, abs=0)
    assert verdict.lower_bound == pytest.approx(fit.lower_bound, rel=1e-14, abs=0)
    assert verdict.optimal == (fit.status == "optimal")
    assert verdict.checksum == fit.provenance["checksum"]
    return verdict


@given(st.data(), SOME_CONSTRAINTS, st.booleans())
def test_every_cell_wise_model_has_a_certificate_of_its_optimum(path, data, constraints, every):
    problem = data.draw(problems(CELL_WISE, constraints=constraints))
    assume(problem.additive and (optimum := brute_force(problem)[0]) is not None)
    verdict = confirmed(problem.network, problem.model, path, all_optima=every)
    assert verdict.lower_bound <= float(optimum)
    assert verdict.optimal or not problem.relation.costs.exact


@given(problems(rounded=True))
@FEWER
def test_rounded_costs_give_a_true_bound(path, problem):
    verdict = confirmed(problem.network, problem.model, path)
    assert verdict.lower_bound <= float(brute_force(problem)[0])


@given(st.data(), SOME_CONSTRAINTS, st.booleans(), st.sampled_from([1, 4, 10**6]))
@FEWER
def test_the_tree_has_a_certificate_at_any_moment(path, data, constraints, flipped, visits):
    problem = data.draw(problems(one_mode=False, constraints=constraints))
    assume(problem.relation.costs.exact and (feasible := partitions(problem)))
    assume(bound := by_tree(problem, feasible[0], path, flipped, visits))
    verdict = check(path, problem.network)
    assert verdict.valid, verdict.reason
    assert verdict.lower_bound == float(bound)


@given(st.booleans(), st.data(), st.booleans(), st.sampled_from([1, 1, 2]), st.booleans())
@FEWER
def test_the_bound_with_free_rows_has_a_certificate(path, rounded, data, flipped, groups, ranges):
    problem = data.draw(problems(one_mode=False, rounded=rounded))
    assume(bound := by_medians(problem, partitions(problem)[0], path, flipped, groups, ranges))
    verdict = check(path, problem.network)
    assert verdict.valid, verdict.reason
    assert verdict.lower_bound == float(bound)


@pytest.mark.parametrize("name", ["two-mode", "one-mode"])
def test_benchmark_instances_have_certificates(path, name):
    instances = benchmark_set(name)
    for instance in instances[:: len(instances) // 6]:
        verdict = confirmed(instance.network, instance.model, path)
        assert verdict.lower_bound == instance.optimum


@pytest.mark.parametrize(
    ("shape", "model", "reason"),
    [
        ((50, 60), Blockmodel((3, 3), "staircase"), "tree"),
        ((60, 70), Blockmodel((6, 6)), "medians"),
        ((70, 70), Blockmodel(3), "search"),
    ],
)
def test_a_fit_that_is_not_proved_prints_the_bound_of_its_certificate(path, shape, model, reason):
    verdict = confirmed(noise(shape), model, path, effort=0.25, restarts=1)
    assert 0 < verdict.lower_bound < verdict.criterion
    assert checker.read_certificate(path)["proof"]["reason"] == reason


def test_an_interrupted_fit_has_a_certificate(path):
    def interrupt(progress):
        if progress.lower_bound:
            raise KeyboardInterrupt

    model = Blockmodel((4, 4), "staircase")
    assert confirmed(noise((50, 60)), model, path, restarts=1, progress=interrupt).lower_bound > 0


def test_the_tree_stops_before_the_file_is_too_large(path, monkeypatch):
    monkeypatch.setattr(evidence, "MAX_WITNESS_BYTES", 1)
    confirmed(noise((50, 60)), Blockmodel((3, 3), "staircase"), path, effort=0.5, restarts=1)
    (root,) = checker.read_certificate(path)["proof"]["roots"]
    assert len(root["steps"]) == 1


def test_balance_with_a_free_number_of_clusters(path):
    verdict = confirmed(noise((14, 14)), Blockmodel(image="balance"), path)
    assert verdict.optimal
    assert "k = free" in verdict.model


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Blockmodel((2, 2)), {"method": "search"}, "exact or auto"),
        (Blockmodel((2, 2)), {"method": "mip"}, "exact or auto"),
        (Blockmodel((2, 2), blocks="regular", approach="binary"), {}, "cell by cell"),
        (Blockmodel((2, 2), approach="squares"), {}, "cell by cell"),
        (Blockmodel(image="balance"), {}, "a given k"),
        (Blockmodel(251), {}, "at most 250"),
        (Blockmodel((2, 2)), {"checkpoint": "state"}, "checkpoint"),
        (Blockmodel((2, 2)), {"certificate": "no/folder/fit.cert"}, "Cannot write"),
    ],
)
def test_what_cannot_be_certified_is_refused_before_solving(
    tmp_path, monkeypatch, model, options, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("blockfit.fitting.entry.solve", None)
    with pytest.raises(InputError, match=message):
        blockfit.fit(noise((260, 260)), model, **{"certificate": "fit.cert"} | options)
    assert not list(tmp_path.iterdir())


def test_several_relations_and_categories_are_refused(path):
    ties = noise((3, 3)).to_frame()
    ties.index, ties.columns = ["Chad", "Peru", "Fiji"], ["arms", "trade", "rights"]
    relations = {"first": ties, "second": -ties}
    with pytest.raises(InputError, match="one relation"):
        blockfit.fit(relations, Blockmodel((2, 2)), certificate=path)
    with pytest.raises(InputError, match="than categorical"):
        blockfit.fit(noise((5, 6)), Blockmodel((2, 2), approach="categorical"), certificate=path)


def test_the_commands(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["fit", "example:supreme-court", "-k", "3,4", "--certificate", "c"]) == 0
    capsys.readouterr()
    assert main(["verify", "c", "example:supreme-court", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["optimal"]
    with pytest.raises(SystemExit, match="1"):
        main(["verify", "c", "example:senate"])
    assert "NOT valid: it was made for other data" in capsys.readouterr().out
    assert main(["verify", "absent", "example:senate"]) == 2


def test_the_checker_runs_alone_on_a_plain_csv_and_says_what_it_checked(tmp_path):
    frame = noise((8, 9)).to_frame().rename(index="r{}".format, columns="c,{}".format)
    frame.iloc[2, 3] = np.nan
    frame.to_csv(tmp_path / "data.csv")
    rules = Constraints(max_size=5, inside={"r0": 1}, apart=[("r1", "r2")])
    model = Blockmodel((2, 3), alpha=0.25, penalties={"N": 2}, row_constraints=rules)
    fit = blockfit.fit(tmp_path / "data.csv", model, certificate=tmp_path / "c")
    shutil.copy(checker.__file__, tmp_path)
    command = [sys.executable, "checker.py", "c", "data.csv"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    expected = [
        "alpha 1/4",
        "positive or negative (penalty 2)",
        "to [5, 5]",
        "'r0' in [1]",
        "'r2' and 'r1' apart",
        "optimal",
    ]
    for text in (*expected, fit.provenance["checksum"]):
        assert text in said


def test_the_checker_imports_only_numpy_and_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text(encoding="utf-8"))))
    names = {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
    names |= {alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"numpy"}


def test_one_mode_data_may_list_their_columns_in_another_order(path):
    frame = noise((7, 7)).to_frame()
    assert confirmed(frame.iloc[:, ::-1], Blockmodel(2), path).optimal
    assert check(path, frame).valid


def test_the_verdict_says_which_partition_was_checked(tmp_path, capsys):
    data, path = "example:supreme-court", str(tmp_path / "court.cert")
    fit = blockfit.fit(data, Blockmodel((2, 2)), seed=1, certificate=path)
    clusters = check(path, blockfit.read(data)).clusters
    for found, own in zip(clusters, (fit.rows, fit.columns), strict=True):
        assert found == [labels.index.tolist() for _, labels in own.groupby(own)]
    assert main(["verify", path, data]) == 0
    out = capsys.readouterr().out
    assert f"Bloc 1 ({len(clusters[0][0])}): {clusters[0][0][0]}" in out and "optimal" in out
