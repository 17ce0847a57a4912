"""Whatever fits takes --jobs, and gives the same result whatever that is."""

import argparse
import inspect
import re

import pytest

from blockfit import analysis, experiments, plots
from blockfit.cli import build_parser, main

# An option that only a command which fits can have. `view --partition` fits the other mode.
SIGNS_OF_FITTING = {
    *("--method", "--restarts", "--effort", "--resamples", "--shuffles", "--folds", "--report"),
    *("--certificates", "--proof-effort", "--fit", "--partition"),
}


def commands(parser):
    nested = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if not nested:
        yield parser.prog, {flag for each in parser._actions for flag in each.option_strings}
    for action in nested:
        for each in action.choices.values():
            yield from commands(each)


def test_every_command_that_fits_takes_jobs():
    options = dict(commands(build_parser()))
    fitting = {name for name, flags in options.items() if flags & SIGNS_OF_FITTING}
    assert {"blockfit score", "blockfit view table", "blockfit experiment export"} <= fitting
    assert {name for name in fitting if "--jobs" not in options[name]} == set()


def test_every_library_call_that_fits_takes_jobs():
    fits = re.compile(r"(?<![\w.`])(fitting\.fit|fit|refit|searched|_most_allegiant)\(")
    public = [
        getattr(each, name) for each in (analysis, experiments, plots) for name in each.__all__
    ]
    calls = [f for f in public if inspect.isfunction(f) and fits.search(inspect.getsource(f))]
    assert analysis.method_table in calls
    for call in calls:
        assert {"jobs", "options"} & inspect.signature(call).parameters.keys(), call


@pytest.mark.parametrize(
    "command",
    [
        "view communities example:supreme-court --partition out.csv",
        "view allegiance example:supreme-court --over fits --max-k 3 --partition out.csv",
    ],
)
def test_the_result_is_the_same_whatever_jobs_is(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    results = []
    for jobs in "13":
        capsys.readouterr()
        assert main([*command.split(), "--jobs", jobs]) == 0
        results.append((capsys.readouterr().out, (tmp_path / command.split()[-1]).read_bytes()))
    assert results[0] == results[1]
    assert main([*command.split(), "--jobs", "0"]) == 2


def test_a_report_is_given_the_commands_jobs(tmp_path, monkeypatch):
    given = {}
    monkeypatch.setattr(plots, "write_report", lambda *_, **options: given.update(options))
    page = str(tmp_path / "page.html")
    assert (
        main(["indirect", "example:supreme-court", "-k", "2,2", "--report", page, "--jobs=3"]) == 0
    )
    assert given["jobs"] == 3
