"""The second process of a first fit starts only when it can help, and never outlives the fit."""

import os
import subprocess
import sys
import threading
import time
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
import psutil
import pytest

from blockfit import Blockmodel, Network, fit, heuristics
from blockfit.core.problem import Problem
from blockfit.fitting import compiling_ahead as ahead
from blockfit.heuristics import driver
from blockfit.jit import sums
from blockfit.jit.cache import report_miss

VOTES = np.array([[1, -1, 1], [-1, 1, 1], [1, 1, -1]])
PROBLEM = Problem(Network(VOTES), Blockmodel(k=(2, 2)))
ENDLESS_SOLVER = """import os, time

def solve(path, problem, budget, start):
    path.with_suffix(".part").write_text(f"{os.getpid()} {problem.cells}")
    path.with_suffix(".part").rename(path)
    time.sleep(60)
"""


@pytest.fixture(autouse=True)
def first_time(monkeypatch):
    monkeypatch.setattr(ahead, "_first_time", threading.Lock())


@pytest.fixture
def attempts(monkeypatch):
    """No process can be started, and each attempt is listed."""
    commands = []

    def refuse(command, **_):
        commands.append(command)
        raise OSError("no room for a process")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    return commands


def test_the_child_gets_the_problem_and_ends_on_ctrl_c(tmp_path, monkeypatch):
    (tmp_path / "endless_solver.py").write_text(ENDLESS_SOLVER)
    monkeypatch.syspath_prepend(tmp_path)
    path, deadline = tmp_path / "child", time.monotonic() + 30
    solve = partial(import_module("endless_solver").solve, path)
    with pytest.raises(KeyboardInterrupt), ahead.compiling_ahead(PROBLEM, solve, True):
        report_miss(driver.search_tables.__wrapped__)
        while not path.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        raise KeyboardInterrupt
    pid, cells = map(int, path.read_text().split())
    assert cells == VOTES.size and pid != os.getpid() and not psutil.pid_exists(pid)


def test_only_the_first_miss_of_the_search_starts_a_child(attempts, monkeypatch):
    def miss(kernel):
        with ahead.compiling_ahead(PROBLEM, print, True):
            report_miss(kernel.__wrapped__)
        return len(attempts)

    assert miss(sums.add_dense_rows) == 0
    with monkeypatch.context() as frozen:
        frozen.setattr(sys, "frozen", True, raising=False)
        assert miss(driver.search_tables) == 0
    assert miss(driver.search_tables) == miss(driver.search_graph) == 1


def test_data_that_cannot_be_pickled_start_no_child(attempts):
    class Party:
        pass

    network = Network(VOTES, row_attributes=pd.DataFrame({"party": [Party()] * 3}))
    with ahead.compiling_ahead(Problem(network, PROBLEM.model), print, True):
        report_miss(driver.search_tables.__wrapped__)
    assert not attempts


@pytest.mark.parametrize(("jobs", "expected"), [(1, 0), (2, 1)])
def test_a_fit_needs_no_child_and_one_job_starts_none(attempts, monkeypatch, jobs, expected):
    search = heuristics.search

    def search_after_a_miss(*arguments, **options):
        report_miss(driver.search_tables.__wrapped__)
        return search(*arguments, **options)

    monkeypatch.setattr(heuristics, "search", search_after_a_miss)
    assert fit(VOTES, PROBLEM.model, jobs=jobs, seed=1).status == "optimal"
    assert len(attempts) == expected
