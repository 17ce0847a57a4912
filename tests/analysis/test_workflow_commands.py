import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from blockfit import Fit
from blockfit.cli import main

QUICK = "--method search --seed 1 --restarts 3"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        capsys.readouterr()
        assert main(shlex.split(command)) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.fixture
def saved(run):
    run("convert example:supreme-court court.csv")
    run(f"fit court.csv -k 2,3 {QUICK} --out fit.json")


@pytest.mark.parametrize(
    ("command", "field"),
    [
        (f"sweep court.csv -k 2:3,2:3 {QUICK}", "fits"),
        (f"alpha court.csv -k 2,2 {QUICK}", "stretches"),
        ("judge fit.json --shuffles 19 --runs 3", "permutation_test"),
        ("indirect court.csv -k 2,3", "rows"),
        (f"refine fit.json --rows Scalia --columns 1,2 -k 2,2 {QUICK}", "rows"),
        ("compare fit.json fit.json", "columns"),
    ],
)
def test_prints_saves_and_draws(run, saved, command, field):
    printed = json.loads(run(f"{command} --json --out result.json --plot result.svg"))
    assert printed[field] and printed == json.loads(Path("result.json").read_text())
    assert "<svg" in Path("result.svg").read_text()
    if field in ("fits", "stretches", "rows"):
        run("plot result.json --out again.png")
        assert Path("again.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "command",
    [
        "sweep court.csv -k 2,2",
        "alpha court.csv -k 2,2",
        "indirect court.csv -k 2,2",
        "judge fit.json",
        "refine fit.json -k 2,2",
        "compare fit.json fit.json",
        "report fit.json",
    ],
)
def test_no_output_replaces_the_data(run, saved, command):
    before = Path("court.csv").read_bytes()
    assert "would replace" in run(f"{command} --out court.csv", 2)
    assert Path("court.csv").read_bytes() == before


def test_indirect_starts_a_direct_fit(run, saved):
    ward = json.loads(run("indirect court.csv -k 3,4 --json --out w.json --save-image image.txt"))
    direct = json.loads(run(f"fit court.csv --image image.txt --start w.json {QUICK} --json"))
    assert direct["image"] == ward["image"] and direct["criterion"] <= ward["criterion"]


def test_judge_writes_its_tables(run, saved):
    run("judge fit.json --shuffles 0 --units units.csv --breaks breaks.csv --name Scalia=Right")
    units, breaks = pd.read_csv("units.csv", index_col=0), pd.read_csv("breaks.csv")
    assert units.loc["Thomas", "cluster"] == "Right" and len(units) == 9 + 43
    assert breaks["cost"].sum() == Fit.load("fit.json").criterion


def test_names_are_kept_and_moved_data_are_checked(run, saved):
    shutil.move("court.csv", "moved.csv")
    assert "no longer at" in run("report fit.json", 2)
    assert "not the data" in run("report fit.json example:senate", 2)
    run(
        "report fit.json moved.csv --shuffles 0 --save-names "
        "--name scalia=Right --column-name 1=Easy"
    )
    assert "Right" in Path("fit.html").read_text(encoding="utf-8")
    assert Fit.load("fit.json").cluster_names(1) == ["Easy", "2", "3"]


def test_the_default_name_of_a_report_replaces_no_other_page(run, saved):
    Path("fit.html").write_text("mine")
    assert "--out" in run("report fit.json", 2)
    assert Path("fit.html").read_text() == "mine"


@pytest.mark.parametrize("name", ["clusters.csv", "clusters.clu"])
def test_compare_reads_partitions(run, saved, name):
    run(f"export fit.json --partition {name}")
    result = json.loads(run(f"compare fit.json {name} --json"))
    assert result["rows"]["ari"] == result["columns"]["ari"] == 1
