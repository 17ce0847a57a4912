import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, Constraints, analysis, plots
from blockfit.analysis.selection.grid_search import GridSearch
from blockfit.core.partition import Partition
from blockfit.core.problem import Problem
from blockfit.plots.raster import unit_labels

# Two blocs, and twins who agree with neither. The twins can join either bloc, but only together.
TWINS = pd.DataFrame(
    [[1, 1, 1, -1], [1, 1, 1, 0], [-1, -1, -1, -1], [-1, -1, -1, 0], [0, 0, 0, 1], [0, 0, 0, 1]],
    ["a1", "a2", "b1", "b2", "twin1", "twin2"],
    list("wxyz"),
)


def marked_rows(page):
    return re.findall(r"<span>(\w+\d)</span><em>unsettled", page)


@pytest.fixture(scope="module")
def fit():
    return blockfit.fit(TWINS, Blockmodel((2, 2)), "search", seed=1, restarts=20)


def test_units_that_only_move_together_are_unsettled(fit):
    assert (fit.tied_rows, fit.unsettled_rows) == ([], ["twin1", "twin2"])
    assert "twin1*, twin2*" in str(fit) and "a1*" not in str(fit)
    assert unit_labels(fit, 0, np.array([0, 4])) == ["a1", "twin1*"]
    assert marked_rows(plots.report_html(fit, shuffles=0, runs=0)) == ["twin1", "twin2"]
    assert analysis.compare(fit, fit).rows.units["unsettled"].tolist() == [False] * 4 + [True] * 2


def test_every_export_says_so(run, fit):
    TWINS.to_csv("twins.csv")
    run("fit twins.csv -k 2,2 --method search --seed 1 --restarts 20 --out fit.json")
    assert json.loads(Path("fit.json").read_text())["unsettled_rows"] == ["twin1", "twin2"]
    run("judge fit.json --shuffles 0 --runs 0 --units units.csv")
    run("export fit.json --partition p.csv --permuted n.graphml")
    for name in ("units.csv", "p.csv"):
        table = pd.read_csv(name, index_col="label").query("mode == 'row'")
        assert table.index[table["unsettled"] > 0].tolist() == ["twin1", "twin2"]
    nodes = nx.read_graphml("n.graphml").nodes.values()
    assert [node["label"] for node in nodes if node["unsettled"] == "1"][:2] == ["twin1", "twin2"]
    for option in ("--partition p.clu", "--network n.paj"):
        assert "'twin1', 'twin2'" in run(f"export fit.json {option}")


def test_a_move_that_the_model_forbids_unsettles_nobody():
    cells = [[1, -1], [-1, 1], [0, 0]]
    model = Blockmodel((2, 2), row_constraints=Constraints(together=[(0, 2)]))
    fit = blockfit.fit(cells, model, all_optima=True, seed=1)
    assert (fit.n_optima, fit.tied_rows, fit.unsettled_rows) == (1, [2], [])


def test_a_page_has_one_count_which_includes_what_judging_met(fit):
    given = blockfit.score(TWINS, Blockmodel(), fit)
    assert (given.n_optima, given.unsettled_rows) == (1, [])
    page = plots.report_html(given, shuffles=0, seed=1)
    met = analysis.judge(given, shuffles=0, seed=1).fit.n_optima
    assert met > 1 and re.findall(r"at least (\d+)[.<] ?\D", page) == [str(met)] * 2
    assert re.findall(r"At least (\d+) other", page) == [str(met - 1)] * 2
    assert marked_rows(page) == ["twin1", "twin2"]


def test_a_cap_is_never_a_count():
    cells = np.array([[1, -1], [-1, 1]] + [[0, 0]] * 6)  # 64 optima
    whole, cut = (
        blockfit.fit(cells, Blockmodel((2, 2)), all_optima=True, max_optima=most, seed=1)
        for most in (100, 5)
    )
    assert "exactly 64" in str(whole.details()) and "Exactly 63 other" in " ".join(
        str(whole).split()
    )
    assert "unknown (the list stops at 5)" in str(cut.details()) and "Exactly" not in str(cut)
    swept = analysis.sweep(cells, "2,2", method="search", seed=1, restarts=60)
    assert f"at least {swept[2, 2].n_optima}" in str(swept)
    assert not swept.table()["optima_complete"].any()


def test_a_sweep_keeps_the_optima_that_its_neighbours_lead_to():
    problem = Problem(blockfit.Network([[1, -1], [-1, 1], [0, 0]]), Blockmodel((2, 2)))
    search = GridSearch({(2, 2): problem}, {"method": "relocation", "seed": 1, "restarts": 1}, None)
    search.run()
    assert search.best((2, 2)).n_optima == 1  # one run meets one partition
    for rows in ([0, 1, 0], [0, 1, 1], [0, 0, 1]):
        search.offer((2, 2), Partition(np.array(rows), np.array([0, 1])))
    assert search.best((2, 2)).n_optima == 2
