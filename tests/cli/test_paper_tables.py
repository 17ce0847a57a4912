"""Every result's tables can be written as LaTeX and Word, and labels stay text in both."""

import re
import shutil
import subprocess
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

import blockfit
from blockfit import Blockmodel, InputError
from blockfit.cli import build_parser, main
from blockfit.core.table import Table
from blockfit.data import write_table

ODD = ["Côte d'Ivoire", r"\input{x} & 50% $_#^~", "[a]--b", "<w:p>=1+1"]
CELLS = np.kron([[1, -1], [-1, 1]], np.ones((4, 4), int))
CELLS[0, 0] = -1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    labels = [*ODD, *"efgh"]
    for name, order in (("a", range(8)), ("b", [0, 1, 2, 7, 4, 5, 6, 7])):
        frame = pd.DataFrame(CELLS[list(order)], labels, [f"{name}{at}" for at in range(8)])
        write_table(frame, folder / f"{name}.csv")
        fit = blockfit.fit(folder / f"{name}.csv", Blockmodel((2, 2)), seed=1)
        fit.save(folder / f"{name}.json")
    return folder


def rows_of(path, number=0):
    table = docx.Document(path).tables[number]
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.mark.parametrize(
    "command",
    [
        "fit a.csv -k 2,2",
        "fit a.csv -k 2,2 --table first.tex --and b.csv -k 2,2",
        "confidence a.json --resamples 3",
        "judge a.json --shuffles 0 --runs 1 --samples 2",
        "profile a.json",
        "compare a.json b.json",
        "sweep a.csv -k 2:3,2 --resamples 0",
        "alpha a.csv -k 2,2",
        "validate a.csv -k 2,2 --folds 2",
        "track a.csv b.csv -k 2,2 --switch-cost 1 --effort 0.001",
    ],
)
def test_every_table_that_a_command_names_is_written(command, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    with pytest.raises(SystemExit):
        build_parser().parse_args([*command.split()[:2], "--table", "nothing=t.tex"])
    names = re.search(r"The tables are (.*)\. \(", capsys.readouterr().err)[1].split(", ")
    files = [f"{name}={name}.{suffix}" for name in names for suffix in ("tex", "csv")]
    assert main([*command.split(), *(f"--table={each}" for each in [*files, "main.docx"])]) == 0
    for name in names:
        text = (folder / f"{name}.tex").read_text(encoding="utf-8")
        assert all(word in text for word in (r"\caption[", r"\toprule", r"\endhead"))
        assert r"\input" not in text and not re.search(r"\d\.\d{5}|nan|True|[a-z]\\_", text)
        assert len(pd.read_csv(f"{name}.csv").columns) > 1
    assert (folder / "first.tex").exists() or "first.tex" not in command
    heading, *rows = rows_of("main.docx")
    assert rows and all(text[:1] == text[:1].upper() for text in {*heading} - {"a", "b"})


def test_labels_stay_text_and_a_header_repeats(tmp_path):
    frame = pd.DataFrame({"mean_tie": [0.123456, -2.5, np.nan, 1]}, pd.Index(ODD, name="state"))
    write_table(frame, tmp_path / "ties.tex")
    write_table(frame, tmp_path / "ties.docx")
    assert (tmp_path / "ties.tex").read_text(encoding="utf-8").splitlines()[-6:-2] == [
        r"Côte d'Ivoire & 0.123 \\",
        r"\textbackslash{}input\{x\} \& 50\% \$\_\#\^{}\textasciitilde{} & $-$2.500 \\",
        r"{[}a]-{}-b &  \\",
        r"\ensuremath{<}w:p\ensuremath{>}=1+1 & 1.000 \\",
    ]
    heading, *rows = rows_of(tmp_path / "ties.docx")
    assert heading == ["State", "Mean tie"] and [row[0] for row in rows] == ODD
    document = docx.Document(tmp_path / "ties.docx")
    assert ["tblHeader" in row._tr.xml for row in document.tables[0].rows] == [True] + [False] * 4
    assert document.paragraphs[0].text == "Ties."


def test_a_wide_table_goes_on_below_and_a_long_cell_in_the_next_row(tmp_path):
    wide = pd.DataFrame([[f"{at}000.5" for at in range(30)]], ["Peru"]).add_prefix("Vote ")
    write_table(wide, tmp_path / "wide.docx")
    panels = [rows_of(tmp_path / "wide.docx", at)[1] for at in range(3)]
    assert {row[0] for row in panels} == {"Peru"}
    assert [cell for row in panels for cell in row[1:]] == wide.iloc[0].tolist()
    members = [f"member{at}" for at in range(2000)]
    write_table(Table("All", "", pd.DataFrame({"Who": [" ".join(members)]})), tmp_path / "a.tex")
    text = (tmp_path / "a.tex").read_text()
    assert re.findall(r"member\d+", text) == members and max(map(len, text.splitlines())) < 2500


def test_views_and_exports_take_the_same_suffixes(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert main(["view", "centrality", "a.csv", "--out", "v.docx"]) == 0
    assert main(["export", "a.json", "--partition", "p.docx", "--resamples", "3"]) == 0
    assert main(["export", "a.json", "--table", "image=i.docx"]) == 0
    assert "It is proved" in docx.Document("i.docx").paragraphs[0].text
    assert sorted(rows_of("i.docx")[1][2:]) in (["neg 100%", "pos 100%"], ["neg 100%", "pos 94%"])
    assert set(ODD) <= {row[0] for row in rows_of("v.docx")}
    assert rows_of("p.docx", 1)[0] == ["Column", "Cluster", "Unsettled", "Stability"]


def test_what_cannot_be_written_is_refused_and_nothing_is_lost(folder, monkeypatch):
    monkeypatch.chdir(folder)
    before = (folder / "a.csv").read_bytes()
    for command in ("fit a.csv -k 2,2", "profile a.json", "track a.csv b.csv -k 2,2"):
        assert main([*command.split(), "--table", "a.csv"]) == 2
    assert (folder / "a.csv").read_bytes() == before
    with pytest.raises(InputError, match=r"Write \.csv"):
        write_table(pd.DataFrame(np.zeros((1000, 1000))), "big.docx")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_any_script_and_any_length_of_label_compile_within_the_page(tmp_path, caplog):
    labels = ["Ħamrun", "Ελλάδα", "Россия", "中国", "a\u200bb\x07", "x_" * 150, *ODD]
    write_table(pd.DataFrame({"label": labels, "bloc": 1}), tmp_path / "t.tex")
    assert "lualatex" in caplog.text
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{array,booktabs,longtable}"
        r"\begin{document}\input{t}\end{document}"
    )
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "paper"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert b"Overfull" not in log


def test_no_table_replaces_a_file_that_was_read_beside_the_votes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("votes.csv").write_text(
        "rcid,country,vote\n1,Chile,yes\n2,Chile,no\n1,Peru,no\n2,Peru,yes\n"
    )
    Path("issues.csv").write_text(issues := "rcid,short_name,issue\n1,hr,Human rights\n")
    assert main(["fit", "votes.csv", "-k", "1,1", "--out", "fit.json"]) == 0
    for command in ("fit votes.csv -k 1,1", "export fit.json", "profile fit.json"):
        assert main([*command.split(), "--table", "issues.csv"]) == 2
        assert "would replace" in capsys.readouterr().err
    assert Path("issues.csv").read_text() == issues


def test_a_read_only_folder_is_refused_before_the_fit(folder, monkeypatch, capsys):
    monkeypatch.setattr("os.access", lambda *_: False)  # the tests may run as root
    assert main(["fit", str(folder / "a.csv"), "-k", "2,2", "--table", str(folder / "x.tex")]) == 2
    printed, said = capsys.readouterr()
    assert not printed and "read-only" in said
