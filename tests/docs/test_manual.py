"""The manual stays true: its commands parse, its links lead somewhere, and its snippets run."""

import argparse
import re
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

import blockfit
from blockfit.cli import build_parser
from blockfit.experiments import Study, planted, run
from docs import shown_output

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PARSER = build_parser()
# The files that snippets ask the reader to bring, and the fixtures that take their place.
STAND_INS = {
    '"un"': "un_folder",
    '"time1.csv"': "time1",
    '"monks.net"': "one_mode_network",
    '"mine.toml"': "study_for_a_cluster",
}


@pytest.fixture
def un_folder(shared):
    return shared / "data/unga"


@pytest.fixture
def time1(un_folder, tmp_path):
    """As the tutorial makes it, with the resolutions' titles beside it."""
    blockfit.write(blockfit.read_votes(un_folder, preset="time1"), tmp_path / "time1.csv")
    return tmp_path / "time1.csv"


@pytest.fixture
def one_mode_network(tmp_path):
    blockfit.write(planted(12, 3, "balance").network, tmp_path / "monks.net")
    return tmp_path / "monks.net"


@pytest.fixture
def study_for_a_cluster(tmp_path, monkeypatch):
    """A cluster on the loopback address stands in for Slurm's."""

    class Cluster(pytest.importorskip("distributed").LocalCluster):
        def __init__(self, **_):
            loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            one_thread = {"n_workers": 1, "threads_per_worker": 1, "processes": False}
            super().__init__(protocol="tcp://", **loopback, **one_thread)

        def scale(self, n=1, jobs=None):
            return super().scale(n)

    monkeypatch.setitem(sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=Cluster))
    (tmp_path / "mine.toml").write_text('[[instances]]\nshape = "6x8"\nk = "2,2"')
    yield tmp_path / "mine.toml"
    assert (tmp_path / "out/results.csv").read_text().count("\n") == 1 + 2


def blocks(page, *languages):
    return [code for language, code in FENCE.findall(PAGES[page]) if language in languages]


def commands(page):
    """The arguments of each command in a shell block, and of each inline one that names DATA."""
    inline = re.findall(r"`(blockfit \w+ [^\s`]+[.:]\w[^`]*)`", FENCE.sub("", PAGES[page]))
    return shown_output.commands("\n".join([*blocks(page, "", "sh"), *inline]))


def anchors(text):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for each in action.choices.values():
                yield from parsers(each)


@pytest.mark.parametrize(
    "arguments", [each for page in PAGES for each in commands(page)], ids=" ".join
)
def test_a_command_parses(arguments):
    assert callable(PARSER.parse_args(arguments).run)


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCE.sub("", PAGES[page])):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
            broken.append(link)
    assert not broken


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), 1)
    ],
)
def test_a_snippet_runs(code, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    for name, fixture in STAND_INS.items():
        if name in code:
            code = code.replace(name, repr(str(request.getfixturevalue(fixture))))
    exec(compile(code, "snippet", "exec"), {})


def test_the_study_file_and_plug_in_work(tmp_path):
    (study,) = map(tomllib.loads, blocks("docs/guide/experiments.md", "toml"))
    plug_ins, _ = map(tomllib.loads, blocks("docs/internals/studies.md", "toml"))
    assert len(Study(**study).instances()) == (8 + 1) * study["replicates"]
    (code,) = (
        code for code in blocks("docs/internals/studies.md", "python") if "def solve" in code
    )
    (tmp_path / "annealing.py").write_text(code)
    methods = {"annealing": plug_ins["methods"]["annealing"]}
    results = run(Study({"shape": "6x8", "k": "2,3"}, methods, folder=tmp_path), tmp_path, jobs=1)
    assert results["status"].tolist() == ["feasible"] * 2


def test_every_command_and_option_is_described():
    manual = "\n".join(PAGES.values())
    absent = {parser.prog for parser in parsers(PARSER) if parser.prog not in manual}
    for parser in parsers(PARSER):
        for action in parser._actions:
            if action.help != argparse.SUPPRESS:  # --column-min-size and so on
                absent |= set(action.option_strings) - set(re.findall(r"--?\w[\w-]*", manual))
    assert absent <= {"-h"}


def test_the_index_lists_the_public_names_and_no_others():
    index = PAGES["docs/guide/reference.md"].partition("## Index of names")[2]
    listed, package = {}, None
    for first, names in re.findall(r"^\| (?:`(blockfit\S*)` )?\|(.*?)\|", index, re.MULTILINE):
        package = first or package
        listed.setdefault(package, set()).update(re.findall(r"`(\w+)`", names))
    public = ["blockfit", *(f"blockfit.{name}" for name in {*dir(blockfit)} - {*blockfit.__all__})]
    assert listed == {name: set(import_module(name).__all__) for name in public}
    for package, names in listed.items():
        for name in names:
            assert callable(getattr(import_module(package), name)), name
