import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import plots
from blockfit.analysis import (
    allegiance_curve,
    diplomatic_path,
    line_islands,
    multiple_correspondence,
    projection,
)
from blockfit.cli import main

COURT = "example:supreme-court"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        out, error = capsys.readouterr()
        return error if status else json.loads(out) if "--json" in arguments else out

    return command


@pytest.fixture
def countries(tmp_path):
    (tmp_path / "votes.csv").write_text(
        "state,x,y,z\nFrance,yes,no,no\nItaly,yes,no,absent\n=Malta,yes,no,no\n"
        "Peru,no,yes,yes\n$\\Chile$,no,yes,abstain\n"
    )
    (tmp_path / "trade.csv").write_text(
        "from,to,weight\nFRA,ITA,50\nITA,FRA,20\nPER,CHL,7\nCHL,PER,12\nROM,FRA,4\nFRA,ROM,1\n"
    )


@pytest.mark.parametrize(
    ("arguments", "suffix"),
    [
        (["map", "-k", 3], "csv"),
        (["centrality"], "clu"),
        (["islands"], "json"),
        (["communities"], "xlsx"),
        (["communities", "--algorithm", "louvain"], "csv"),
        (["communities", "--algorithm", "girvan-newman", "--threshold", 10], "csv"),
        (["similarity"], "csv"),
        (["allegiance"], "csv"),
    ],
)
def test_every_partition_is_scored_compared_and_starts_a_fit(run, arguments, suffix):
    path = f"partition.{suffix}"
    found = run("view", arguments[0], COURT, *arguments[1:], "--partition", path, "--json")
    scored = run("score", COURT, path, "--json", "--out", "scored.json")
    assert scored["rows"] == found["clusters"]
    k = ",".join(map(str, scored["k"]))
    options = ("--method", "search", "--restarts", 1, "--seed", 1, "--json")
    assert run("fit", COURT, "-k", k, "--start", path, *options)["criterion"] <= scored["criterion"]
    if suffix != "clu":  # which has no labels to compare by
        assert "excellent" in run("compare", "scored.json", path)


@pytest.mark.parametrize(
    ("arguments", "text", "key"),
    [
        (["projection", "votes.csv"], "Signed projection", "projection"),
        (["map", "votes.csv", "--show-columns"], "dimension 2", "categories"),
        (["centrality", "votes.csv"], "1 (3): France, Italy, =Malta", "centrality"),
        (["islands", "votes.csv", "--max-size", 2], "residual", "levels"),
        (["similarity", "votes.csv"], "6 of 10 pairs are negative", "similarity"),
        (["paths", "votes.csv"], "4 of 10 pairs have a path", "intermediaries"),
        (["paths", "votes.csv", "France", "Italy"], "France - Italy: mean similarity 1", "path"),
        (["paths", "votes.csv", "France", "Peru"], "No path", "threshold_needed"),
        (["trade", "trade.csv"], "2 (2): ", "modularity"),
        (["trade", "trade.csv", "votes.csv"], "trade, unknown name or code: ROM", "unmatched"),
        (["allegiance", "votes.csv", "--over", "fits"], "estimated k = 2", "summed_change"),
        (["merge", "trade.csv", "trade.csv"], "6 ties", "graph"),
        (["table", "votes.csv", "-k", "2,2"], "line islands", "methods"),
    ],
)
def test_text_json_table_and_figure(run, countries, tmp_path, arguments, text, key):
    assert text in run("view", *arguments, "--out", "table.csv", "--plot", "figure.svg")
    assert key in run("view", *arguments, "--json")
    assert "<svg" in (tmp_path / "figure.svg").read_text()
    cells = (tmp_path / "table.csv").read_text().replace("\n", ",").split(",")
    assert len(cells) > 3
    assert not any(cell.startswith("=") for cell in cells)


def test_a_projection_of_chosen_clusters_can_be_fitted(run):
    fit = run("fit", COURT, "-k", "2,2", "--method", "search", "--out", "fit.json", "--json")
    chosen = ("--clusters", "fit.json", "--column-clusters", 2)
    run("view", "projection", COURT, *chosen, "--out", "ties.csv")
    columns = [label for label, cluster in fit["columns"].items() if cluster == 2]
    assert np.array_equal(blockfit.read("ties.csv").dense(), projection(COURT, columns=columns))
    balance = run("fit", "ties.csv", "-k", 2, "--image", "balance", "--method", "search", "--json")
    assert balance["rows"] == balance["columns"]


def test_our_coordinates_come_back_and_a_fit_gives_allegiance(run):
    ours = run("view", "map", COURT, "-k", 2, "--out", "map.csv", "--partition", "p.csv", "--json")
    again = ("--coordinates", "map.csv", "--clusters", "p.csv", "--plot", "map.svg", "--json")
    assert run("view", "map", COURT, *again)["rows"] == ours["rows"]
    found = run("view", "allegiance", COURT, "--clusters", "p.csv", "--plot", "a.svg", "--json")
    assert found["allegiance"] == blockfit.analysis.allegiance(COURT, ours["clusters"]).to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["islands", "votes.csv", "--out", "votes.csv"], "would replace"),
        (["trade", "trade.csv", "votes.csv", "--network", "votes.csv"], "would replace"),
        (["islands", "votes.csv", "--plot", "figure.gif"], ".png"),
        (["islands", "votes.csv", "--min-size", 1], "min_size"),
        (["communities", "votes.csv", "-k", 2], "does not apply"),
        (["similarity", "votes.csv", "--threshold", "nan"], "threshold"),
        (["paths", "votes.csv", "france", "Peru"], "Did you mean 'France'"),
        (["paths", "votes.csv", "France"], "two labels"),
        (["projection", "votes.csv", "--row-clusters", 1], "--clusters"),
        (["map", "votes.csv", "--partition", "p.csv"], "needs -k"),
        (["trade", "trade.csv", "votes.csv", "--rename", "XYZ=FRA"], "XYZ"),
        (["trade", "trade.csv", "--min-votes", 3], "needs VOTES"),
    ],
)
def test_mistakes_get_one_message(run, countries, arguments, message):
    assert message in run("view", *arguments, status=2)


def test_the_network_figure_shows_each_tie_and_cluster():
    ties = pd.DataFrame([[0, 2, -1], [2, 0, 0], [-1, 0, 0]], list("abc"), list("abc"))
    figure = plots.plot_signed_network(ties, {"a": "East", "b": "East"})
    legend = [text.get_text() for text in figure.legends[0].get_texts()]
    assert legend == ["East (2)", "None (1)", "Positive", "Negative"]
    assert figure.texts[0].get_text() == "Network: 3 units, 2 ties"


def test_labels_of_the_map_never_touch():
    figure = plots.plot_voting_map(multiple_correspondence("example:senate"))
    figure.draw_without_rendering()
    boxes = [text.get_window_extent().padded(-1) for text in figure.axes[0].texts]
    assert len(boxes) > 20
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_figures_of_degenerate_results(tmp_path):
    empty = np.zeros((2, 2))
    for figure in (
        plots.plot_signed_network(line_islands(empty)),
        plots.plot_allegiance(allegiance_curve(empty, 1)),
        plots.plot_ties(empty),
        plots.plot_path(diplomatic_path(empty, 0, 1)),
        plots.plot_voting_map(multiple_correspondence(np.array([[1, 1, 1], [-1, -1, -1]]))),
    ):
        plots.save_figure(figure, tmp_path / "figure.png", dpi=40)
        assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("drawn", [False, True])
def test_matplotlib_loads_only_for_a_figure(drawn, tmp_path):
    arguments = ["view", "communities", "example:supreme-court"] + ["--plot", "a.png"] * drawn
    code = f"import sys, blockfit.cli as c; c.main({arguments}); print('matplotlib' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split()[-1] == str(drawn) and (tmp_path / "a.png").exists() == drawn
