import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from proofreading import proofread
from scipy.stats import binom, binomtest

import blockfit
from blockfit import InputError
from blockfit.cli import main
from blockfit.data.paper.latex import latex
from blockfit.experiments import Study, benchmark_set, packing, run, summarize
from blockfit.experiments.running.attempts import Task
from blockfit.experiments.running.results import check_proofs
from blockfit.experiments.summaries import comparisons, markup, measures, tables


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    groups = [
        {"name": "small", "shape": "8x10", "k": "3,3", "noise": [0.1, 0.3], "missing": 0.05},
        {"name": "court", "data": "example:supreme-court", "shape": "6x12", "k": "2,2"},
        {"name": "hard", "shape": "50x60", "k": "3,3", "noise": 0.4, "replicates": 1},
    ]
    methods = {"relocation": {"restarts": [1, 20]}, "exact": {"effort": 0.02}}
    out = tmp_path_factory.mktemp("study")
    run(Study(groups, methods, replicates=3, proof={"effort": 0.05}), out, jobs=1)
    return out


def marked(rows):
    """Runs on instances with an optimum of 5."""
    rows = pd.DataFrame(rows)
    usual = {"instance": "a", "group": "g", "cell": "c", "checksum": "x", "method": "m"}
    usual |= {"status": "feasible", "kind": "heuristic", "optimum": 5, "best_known": 5}
    rows = rows.assign(**{name: usual[name] for name in usual.keys() - set(rows)})
    return measures.marked(rows.assign(family=rows["method"]))


@pytest.mark.parametrize(("hits", "count"), [(0, 7), (7, 7), (3, 10), (999, 1000)])
def test_wilson_interval(hits, count):
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    assert measures.wilson(hits / count, count) == pytest.approx(tuple(expected))


def test_rounding_never_hides_a_miss():
    assert [tables.percent(x) for x in (0, 1e-6, 0.99999, 1)] == ["0.0%", "0.1%", "99.9%", "100.0%"]


def test_restarts_and_profiles_from_known_runs():
    rows = pd.DataFrame(
        [
            ("a", "slow", "feasible", 5, 100, 10, 0.999),
            ("a", "fast", "feasible", 5, 100, 100, 0.099),
            ("b", "slow", "feasible", 5, 100, 50, 2.0),
            ("b", "fast", "feasible", 6, 100, 100, 0.1),
        ],
        columns=["instance", "method", "status", "criterion", "runs", "hits", "seconds"],
    )
    rows = marked(rows.assign(checksum=rows["instance"]))
    assert measures.restarts_needed(rows)["needed"].tolist() == [44, 1, 7, np.inf]
    assert measures.performance_ratios(rows)["ratio"].round(9).tolist() == [10, 1, 1, np.inf]


def test_runs_on_one_array_and_model_are_one_instance():
    criteria = {"a": [5, 5, 5, 9], "b": [7]}
    rows = marked(
        {"instance": f"{array}{at}", "checksum": array, "criterion": value, "gap": value - 5}
        | {"runs": 10, "hits": 4}
        for array, values in criteria.items()
        for at, value in enumerate(values)
    )
    assert tables.tally(rows, "hit") == "0.75 of 2"
    assert measures.mean(rows, "gap") == (1 + 2) / 2
    assert measures.interval(rows, "hit") == measures.wilson(0.375, 2)
    assert measures.shares_within(rows, "gap", np.array([0, 2, 4])).tolist() == [0.375, 0.875, 1]
    assert measures.restarts_needed(rows)["needed"].tolist() == [13, np.inf]  # 12 hits in 40


def test_intervals_cover_the_truth_when_models_of_an_array_fail_together():
    arrays = np.repeat(np.arange(10), 6)
    runs = pd.DataFrame({"checksum": arrays, "problem": np.arange(60)})
    covered = counting_rows = 0
    for solved in range(11):
        chance = binom.pmf(solved, 10, 0.7)
        low, high = measures.interval(runs.assign(hit=arrays < solved), "hit")
        covered += chance * (low <= 0.7 <= high)
        low, high = measures.wilson(solved / 10, 60)
        counting_rows += chance * (low <= 0.7 <= high)
    assert counting_rows < 0.75 < 0.92 < covered


def test_only_a_run_that_stops_at_the_optimum_has_a_time_to_target():
    rows = marked(
        [
            {"method": "goes on", "to_optimum": False, "criterion": 5, "seconds": 2.0},
            {"method": "stops", "to_optimum": True, "criterion": 5, "seconds": 0.1},
            {"method": "misses", "to_optimum": True, "criterion": 6, "seconds": 0.2},
        ]
    ).assign(runs=3, hits=1)
    times = measures.times_to_target(rows).set_index("method")["seconds"]
    assert times.to_dict() == {"stops": 0.1, "misses": np.inf}
    assert measures.performance_ratios(rows)["ratio"].tolist() == [1]
    assert measures.restarts_needed(rows)["family"].tolist() == ["goes on"]


def test_an_answer_with_a_false_bound_is_in_no_mean():
    rows = marked([{"status": "false bound", "criterion": 5, "gap": 0, "ari_optimal": 1}])
    assert rows[["gap", "ari_optimal"]].isna().all(axis=None) and not rows["best"].any()


def test_a_folder_of_version_0_1_0_is_summarized_rightly_and_resumed(tmp_path):
    """It has six planted arrays, and three replicates of the court under each of two models."""
    shutil.copytree(Path(__file__).with_name("study_version_1"), tmp_path, dirs_exist_ok=True)
    out = tmp_path / "out"
    written = pd.read_csv(out / "results.csv")
    assert set(written["status"]) == {"feasible"}
    summary = summarize(out)
    gaps = summary.tables()[0].cells.set_index("method")
    assert gaps["optimum found"].tolist() == ["8 of 8", "2 of 8", "0 of 8"]
    assert gaps["share (95% interval)"]["search"] == "100.0% (62.5-100.0)"  # 6.4 arrays
    late = summary.rows.query("method == 'late'")  # it sleeps for ten times its limit
    assert set(late["status"]) == {"overran"} and late["gap"].isna().all()
    (legend,) = summary.figures()["time-to-target"].legends
    assert [text.get_text() for text in legend.texts] == ["search"]
    assert packing.pack(out, tmp_path / "set.jsonl") == 8

    again = run(tmp_path / "study.toml", out, progress=pytest.fail)
    assert again["seconds"].tolist() == pytest.approx(written["seconds"].tolist())
    assert str(summarize(out)) == str(summary)


def test_a_solver_that_fails_at_once_is_not_the_fastest():
    rows = pd.DataFrame(
        [("good", "optimal", 5, 1.0), ("slow", "feasible", 5, 4.0), ("bad", "crashed", None, 0.0)],
        columns=["method", "status", "criterion", "seconds"],
    ).assign(instance="a", kind="exact", optimum=5, best_known=5, method_bound=5)
    (table,) = tables.solvers(marked(rows))
    assert table.cells["times the fastest"].tolist() == ["1.0", "4.0", "4.0"]


def test_only_heuristics_count_restarts(folder):
    counted = pd.read_csv(folder / "results.csv").dropna(subset="runs")
    assert set(counted["family"]) == {"relocation"}


def test_two_studies_are_not_pooled_as_one(folder):
    with pytest.raises(InputError, match="twice"):
        summarize(pd.concat([pd.read_csv(folder / "results.csv")] * 2))


def test_the_seed_varies_the_runs_on_a_benchmark_set():
    studies = [Study({"benchmark": "one-mode"}, seed=seed) for seed in (1, 2)]
    first, second = (Task(study.instances()[0], study.methods[0]) for study in studies)
    assert first.seed != second.seed and first.instance.seed == second.instance.seed
    with pytest.raises(InputError, match="would change nothing"):
        Study({"benchmark": "one-mode"}, replicates=5)


def test_unproved_instances_are_reported_apart(folder):
    found = {table.title: table for table in summarize(folder).tables()}
    assert found["Gaps on proved instances"].note.startswith("9 of 10 ")
    assert found["Gaps on unproved instances"].note.startswith("1 of 10 ")
    assert found["Solvers"].cells["proved"].tolist() == ["9 of 10"]
    results = pd.read_csv(folder / "results.csv").query("method == 'relocation/1'")
    first = found["Gaps on proved instances"].cells.iloc[0]
    assert first["optimum found"] == f"{(results['gap'] == 0).sum()} of 9"
    assert found["Effects of each factor"].cells["level"].tolist() == ["0.1", "0.3"]
    assert found["Cells of small"].cells["proved"].tolist() == ["100%", "100%"]


def test_summarize_writes_tables_and_figures(folder, capsys):
    assert main(["experiment", "summarize", str(folder), "--latex", "--figures", "svg"]) == 0
    assert capsys.readouterr().out == (folder / "summary.tex").read_text()
    names = {"effects", "gap-profile", "performance-profile", "restarts"}
    assert {path.stem for path in (folder / "figures").iterdir()} == names
    assert "![restarts](figures/restarts.svg)" in (folder / "summary.md").read_text()
    assert main(["experiment", "summarize", str(folder / "figures")]) == 2


def test_text_stays_text():
    table = tables.Table("T", "95%", pd.DataFrame({"a_b": ["x|<b>\\input{y} & $"]}))
    assert r"x\|\<b\>\\input{y} \& \$" in markup.markdown(table)
    assert r"\textbackslash{}input\{y\} \& \$" in latex([table])
    assert r"a\_b" in latex([table]) and r"95\%" in latex([table])


@pytest.mark.parametrize(
    ("value", "optimum", "verdict"),
    [
        (5, 5, "optimal"),
        (6, 5, "beaten"),
        (4, 5, "below the bound"),
        (5, np.nan, "equalled, not proved"),
        (4, np.nan, "not reached"),
    ],
)
def test_verdicts_on_published_values(value, optimum, verdict):
    row = {"published": value, "optimum": optimum, "best_known": 5}
    assert tables.verdict(row | {"lower_bound": 3 if np.isnan(optimum) else 5}) == verdict


def test_a_partition_below_a_proved_bound_is_an_alarm():
    with pytest.raises(RuntimeError, match="A proof is wrong"):
        check_proofs(pd.DataFrame([{"instance": "a", "best_known": 4, "lower_bound": 5}]))


def test_a_packed_set_is_exported_and_reused_without_proofs(folder, tmp_path):
    packed, files = tmp_path / "mine.jsonl", tmp_path / "files"
    assert main(["experiment", "pack", str(folder), "--out", str(packed)]) == 0
    export = ["experiment", "export", str(packed), "--out", str(files)]
    assert (main(export), main(export)) == (0, 2)
    index = pd.read_csv(files / "index.csv")
    assert len(index) == 9
    for row in index.itertuples():
        array = np.loadtxt(files / row.file, delimiter=",")
        model = blockfit.Blockmodel((row.k_rows, row.k_columns), row.image, alpha=row.alpha)
        assert blockfit.fit(array, model, "exact", jobs=1).criterion == row.optimum
        clusters = (
            list(map(int, each.split())) for each in (row.row_clusters, row.column_clusters)
        )
        assert blockfit.score(array, model, *clusters).criterion == row.optimum
    study = Study({"benchmark": packed}, {"relocation": {"restarts": 1}}, proof={"effort": 1e-9})
    results = run(study, tmp_path / "out", jobs=1)
    assert results["optimum"].tolist() == index["optimum"].tolist()
    assert results.query("gap > 0")["ari_optimal"].lt(1).sum() == (results["gap"] > 0).sum() > 0

    cell = json.loads(packed.read_text().splitlines()[0])
    cell["instances"][0][3] -= 0.5
    (tmp_path / "boast.jsonl").write_text(json.dumps(cell))
    with pytest.raises(InputError, match="does not have the set's value"):
        benchmark_set(tmp_path / "boast.jsonl")[0].build()
    cell["instances"] = [cell["instances"][1][:4]]  # as release 0.1 wrote them
    (tmp_path / "plain.jsonl").write_text(json.dumps(cell))
    (plain,) = benchmark_set(tmp_path / "plain.jsonl")
    assert (plain.optimum, plain.rows) == (index["optimum"][1], None)

    cell = json.loads(packed.read_text().splitlines()[0])
    cell["instances"][0][1] += 1
    packed.write_text(json.dumps(cell))
    with pytest.raises(InputError, match="checksum differs"):
        benchmark_set(packed)[0].build()
    cell["instances"].reverse()
    packed.write_text(json.dumps(cell))
    assert main([*export[:-1], str(tmp_path / "part")]) == 2
    assert not list((tmp_path / "part").iterdir())


def test_exported_certificates_verify_against_the_exported_arrays(folder, tmp_path):
    packing.pack(folder, tmp_path / "set.jsonl")
    instances = [*benchmark_set(tmp_path / "set.jsonl")[::4], benchmark_set("one-mode")[0]]
    packing.export(instances, tmp_path / "files", certificates=True)
    for row in pd.read_csv(tmp_path / "files/index.csv").itertuples():
        certificate = tmp_path / "files" / row.certificate
        data = certificate.with_suffix(".csv")
        verdict = blockfit.verify.check(certificate, data)
        assert verdict.valid and verdict.lower_bound == row.certified_bound == row.optimum
        assert main(["verify", str(certificate), str(data)]) == 0
        plain = np.loadtxt(tmp_path / "files" / row.file, delimiter=",")
        np.testing.assert_array_equal(plain, blockfit.read(data).dense())


def test_an_open_problem_keeps_its_value_and_bound_and_has_no_optimum(folder, tmp_path):
    packed = tmp_path / "open.jsonl"
    assert main(["experiment", "pack", str(folder), "--open", "--out", str(packed)]) == 0
    (hard,), before = benchmark_set(packed), summarize(folder).rows.query("not proved").iloc[0]
    assert (hard.optimum, hard.lower_bound) == (None, before["lower_bound"])
    scored = blockfit.score(hard.network, hard.model, hard.rows, hard.columns)
    assert scored.criterion == hard.best_known == before["best_known"] > hard.lower_bound
    study = Study({"benchmark": packed}, {"relocation": {"restarts": 1}})
    (row,) = run(study, tmp_path / "out", jobs=1).itertuples()
    assert np.isnan(row.optimum) and row.gap_to_bound == row.criterion - hard.lower_bound
    assert row.best_known <= hard.best_known


def test_the_open_problems_are_rebuilt_from_a_data_folder(shared):
    instances = benchmark_set("open-problems", shared / "data")
    assert len({instance.settings["data"] for instance in instances}) > 5
    for instance in instances:
        assert instance.build().best is not None  # scored again, on an array with its checksum
        assert 0 < instance.lower_bound < instance.best_known


def test_the_proofs_can_be_given_more_effort():
    assert "effort" not in Study.load("open-problems").proof.settings
    assert Study.load("open-problems", proof_effort=60).proof.settings["effort"] == 60


def paired(criteria, arrays):
    """The table for one run of each method on each instance."""
    rows = pd.DataFrame(criteria).assign(checksum=arrays, seconds=1.0)
    rows = rows.assign(instance=rows.index, cell=rows.index)
    rows = rows.melt(rows.columns[len(criteria) :], var_name="method", value_name="criterion")
    rows["status"] = np.where(rows["criterion"].isna(), "crashed", "feasible")
    return next(comparisons.paired_tests(marked(rows))).cells


def test_a_paired_test_has_its_exact_chance_and_a_failure_loses():
    first, second = [5, 5, 5, 5, 5, 5, 0, None], [6, 7, 8, 9, 10, None, 0, None]
    line = paired({"a": first, "b": second}, range(8)).iloc[0]
    assert line[["first lower", "equal", "second lower"]].tolist() == ["6", "2", "0"]
    assert line["p"] == line["adjusted p"] == f"{2 / 2**6:.2g}"
    assert comparisons.holm(np.array([0.04, 0.01, 0.03])).tolist() == [0.06, 0.03, 0.06]


def test_equal_methods_are_seldom_told_apart_however_many_models_an_array_has():
    random, arrays, alarms = np.random.default_rng(0), np.repeat(np.arange(16), 8), []
    for _ in range(40):
        luck = {name: 100 + random.normal(size=16)[arrays] for name in "abc"}
        alarms.append(paired(luck, arrays)["adjusted p"].astype(float).min() < 0.05)
    assert sum(alarms) <= 4
    luck["c"] += 3
    assert (paired(luck, arrays)["adjusted p"].astype(float) < 0.05).tolist()[1:] == [True, True]


def test_run_times_are_given_for_every_method(folder):
    summary = summarize(folder)
    times = next(each for each in summary.tables() if each.title == "Run times").cells
    longest = summary.rows.groupby("method", sort=False)["seconds"].max()
    assert times["method"].tolist() == ["relocation/1", "relocation/20", "exact"]
    assert times["longest"].astype(float).tolist() == pytest.approx(longest.tolist(), rel=0.01)


def test_a_method_has_one_colour_in_all_figures(folder):
    figures, colours = summarize(folder).figures(), set()
    for figure in figures.values():
        proofread(figure)
        (legend,) = figure.legends
        lines = zip(legend.texts, legend.get_lines(), strict=False)
        colours |= {(text.get_text(), line.get_color()) for text, line in lines}
    assert "restarts" in figures
    assert len(colours) == len(dict(colours)) == len(set(dict(colours).values())) == 3


@pytest.mark.parametrize("name", ["one-mode", "two-mode"])
def test_bundled_sets_still_give_the_arrays_that_were_proved(name):
    instances = benchmark_set(name)
    networks = [instance.network for instance in instances]  # each is checked against its checksum
    assert all(instance.known.clusters for instance in instances)  # and its partition's value
    smallest = sorted(zip(networks, instances, strict=True), key=lambda pair: pair[0].stored.size)
    for network, instance in smallest[:5]:
        assert blockfit.fit(network, instance.model, "exact", jobs=1).criterion == instance.optimum
