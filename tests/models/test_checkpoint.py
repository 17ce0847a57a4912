"""A proof that is stopped anywhere goes on to the same answer, and only from its own file."""

import hashlib
import io
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from cases import CONSTRAINTS, brute_force, problems
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from waiting import wait_until

from blockfit import Blockmodel, Constraints, fit
from blockfit.cli import main
from blockfit.core import checkpoint as checkpoints
from blockfit.core.checkpoint import FILE_NAME, Checkpoint
from blockfit.core.network import Network
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.core.threads import WorkerPool
from blockfit.errors import InputError
from blockfit.models import one_mode, resuming, two_mode
from blockfit.models.incumbent import Incumbent
from blockfit.models.one_mode.branch_and_bound import russian_doll
from blockfit.models.one_mode.branch_and_bound.table import Layout
from blockfit.models.one_mode.solve_state import SolveState
from blockfit.models.two_mode import search
from blockfit.models.two_mode.images import images_of
from blockfit.models.two_mode.model import model_of
from blockfit.models.two_mode.parameters import TREE
from blockfit.models.two_mode.sdp_branch_and_bound import Tree
from blockfit.models.two_mode.ties import Ties

STAIRCASE = Blockmodel((3, 3), image="staircase")


def noise(shape, seed=1):
    return np.random.default_rng(seed).choice([-1, 1], shape)


def any_problem(one_mode):
    return problems(one_mode=one_mode) | problems(one_mode=one_mode, constraints=CONSTRAINTS)


def dolls(problem, incumbent, saved, pool):
    model, ties = model_of(problem, incumbent.budget.max_optima > 0), Ties(problem, False)
    engine = search.RussianDollSearch(model, ties.whole, np.arange(ties.shape[0]), incumbent)
    if saved:
        engine.resume(saved)
    return engine


def tree(problem, incumbent, saved, pool):
    model, ties = model_of(problem, incumbent.budget.max_optima > 0), Ties(problem, False)
    few = TREE._replace(
        tuning=TREE.tuning._replace(updates=1, steps=10), small_node=500, max_saved_pairs=4000
    )
    engine = Tree(model, images_of(model), ties.whole, incumbent, np.inf, few)
    if saved:
        engine.resume(saved)
    return engine


class OneModeDolls:
    name = "russian_doll"

    def __init__(self, problem, incumbent, saved, pool):
        state = SolveState(problem, incumbent.budget, pool)
        state.incumbent, state.width, order = incumbent, 3, np.arange(problem.network.shape[0])
        table = Layout(problem).table(order, len(order))
        self.dolls = russian_doll.RussianDoll(table, order, state, True)
        self.state, self.incumbent = self.dolls.saved, incumbent
        if saved:
            self.dolls.resume(saved)

    def advance(self, work, pool):
        """A doll's first solutions are found again, so a call goes on until there is more."""
        solved = self.dolls.solved
        for _ in self.dolls.steps():
            if self.dolls._open or self.dolls.solved < solved:
                return

    @property
    def bound(self):
        return int(self.dolls.values[0]) if self.dolls.solved else self.incumbent.cutoff + 1


def in_pieces(make, problem, folder, work, max_optima=0, short_turns=20):
    """Nothing but the file passes from one turn to the next. Returns (the incumbent, the turns)."""
    (folder / FILE_NAME).unlink(missing_ok=True)
    for turn in range(10_000):
        checkpoint = Checkpoint(folder, problem, max_optima)
        incumbent = Incumbent(problem, Budget(jobs=(2, 1, 3)[turn % 3], max_optima=max_optima))
        if resuming.restore(checkpoint, incumbent) > incumbent.cutoff:
            return incumbent, turn
        with WorkerPool(incumbent.budget.jobs) as pool:
            saved = next(iter(checkpoint.state.get("engines", {}).values()), None)
            engine = make(problem, incumbent, saved, pool)
            engine.advance(work * (1 + turn // short_turns) ** 3, pool)
        resuming.save(checkpoint, incumbent, engine.bound, [engine])
    raise AssertionError("The proof makes no progress.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.fsync", lambda _: None)
        patch.setattr(checkpoints, "version", lambda _: "1")
        patch.setattr(search, "SEARCH", search.SEARCH._replace(worth_sharing=0, subtrees=4))
        patch.setattr(russian_doll, "SEARCH", russian_doll.SEARCH._replace(first_slice=300))
        yield tmp_path_factory.mktemp("checkpoints")


@pytest.mark.parametrize("make", [dolls, OneModeDolls])
@settings(max_examples=settings().max_examples // 2)
@given(st.data(), st.sampled_from([0, 2, 500]))
def test_dolls_that_resume_at_every_turn_agree_with_brute_force(folder, make, data, max_optima):
    problem = data.draw(any_problem(make is OneModeDolls))
    optimum, keys = brute_force(problem)
    assume(optimum is not None and problem.relation.costs.exact and len(keys) < 30)
    incumbent, _ = in_pieces(make, problem, folder, 60, max_optima, short_turns=6)
    assert incumbent.criterion == optimum
    assert set(incumbent.optima) <= keys
    assert len(incumbent.optima) == min(len(keys), max_optima + bool(max_optima))


@pytest.mark.parametrize(
    ("make", "shape", "model", "work"),
    [
        (dolls, (13, 20), STAIRCASE, 20_000),
        (dolls, (10, 14), Blockmodel((3, 3)), 50_000),
        (tree, (12, 16), STAIRCASE, 1),
        (OneModeDolls, (11, 11), Blockmodel(3, image="balance"), 1),
    ],
)
def test_larger_proofs_in_pieces_list_the_same_optima(folder, make, shape, model, work):
    problem = Problem(Network(noise(shape)), model)
    solver = one_mode if make is OneModeDolls else two_mode
    whole = solver.solve(problem, Budget(max_optima=500))
    incumbent, turns = in_pieces(make, problem, folder, work, 500)
    assert turns > 3
    assert (incumbent.criterion, len(incumbent.optima)) == (whole.bound, len(list(whole.optima)))


@pytest.mark.parametrize("shape", [(20, 26), (26, 26)])
def test_calls_with_too_little_effort_add_up_to_a_proof(tmp_path, shape):
    model = STAIRCASE if shape[0] < shape[1] else Blockmodel(3, image="balance")
    whole = fit(noise(shape), model, "exact", seed=1, effort=100)
    effort = sum(each["effort"] for each in whole.statistics["engines"].values()) / 3
    bounds = []
    while not bounds or bounds[-1] < whole.criterion:
        piece = fit(
            noise(shape), model, "exact", effort=effort, checkpoint=tmp_path, seed=len(bounds)
        )
        bounds.append(piece.lower_bound)
        assert len(bounds) < 40
    assert len(bounds) > 1
    assert bounds == sorted(bounds)
    assert (piece.status, piece.criterion) == ("optimal", whole.criterion)


def test_rounded_costs_keep_a_true_bound(tmp_path):
    ties = noise((7, 8)) * np.random.default_rng(0).random((7, 8)) / 3
    problem = Problem(Network(ties), STAIRCASE.replace(alpha=1 / 3), Fraction(1, 3))
    assert not problem.relation.costs.exact
    first, again = (
        two_mode.solve(problem, Budget(checkpoint=Checkpoint(tmp_path, problem, 0))) for _ in "ab"
    )
    assert first.bound == again.bound == two_mode.solve(problem, Budget()).bound


def test_a_proof_killed_three_times_ends_with_the_same_value(tmp_path):
    data, saved = tmp_path / "ties.csv", tmp_path / "proof" / FILE_NAME
    Network(noise((21, 26))).to_frame().rename(index="r{}".format, columns="c{}".format).to_csv(
        data
    )
    problem = Problem(Network(noise((21, 26))), STAIRCASE)
    command = f"fit {data.name} -k 3,3 --image staircase --method exact --jobs 1 --checkpoint proof"
    command += " --seed 1"  # the order of the rows, and so the proof's length, follows the seed
    # It saves at every turn, and waits after the third so that it cannot finish first.
    program = f"""
import pathlib, time
from blockfit.cli import main
from blockfit.core.checkpoint import Checkpoint
from blockfit.models.two_mode import solver
solver._LONG_HEAD_START = 0  # which has no turns, and may finish a resumed proof
save, turns = Checkpoint.save, []
def save_and_wait(self, state):
    save(self, state)
    turns.append(state)
    if len(turns) == 3:
        pathlib.Path("waiting").touch()
        time.sleep(600)
Checkpoint.due, Checkpoint.save = True, save_and_wait
main({command.split()})
"""
    files = set()
    for _ in range(3):
        with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as process:
            try:
                wait_until(
                    lambda: (tmp_path / "waiting").exists() or process.poll() is not None, 300
                )
            finally:
                process.kill()
        (tmp_path / "waiting").unlink()
        files.add(saved.read_bytes())
    assert len(files) == 3
    resumed = fit(data, STAIRCASE, "exact", checkpoint=saved.parent)
    assert resumed.status == "optimal"
    assert resumed.criterion == two_mode.solve(problem, Budget()).bound


@pytest.fixture
def proved(tmp_path):
    fit(noise((6, 7)), STAIRCASE, "exact", checkpoint=tmp_path)
    return tmp_path / FILE_NAME


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": noise((6, 7), 2)}, "other data"),
        ({"model": STAIRCASE.replace(alpha=0.4)}, "another model"),
        ({"model": STAIRCASE.replace(image="free")}, "another model"),
        ({"model": STAIRCASE.replace(row_constraints=Constraints(apart=[(0, 1)]))}, "constraints"),
        ({"fix_rows": [1, 1, 2, 2, 3, 3]}, "constraints"),
        ({"all_optima": True}, "number of optimal partitions"),
        ({"method": "search"}, "exact or auto"),
        ({"model": Blockmodel((2, 2), approach="squares")}, "cell by cell"),
    ],
)
def test_another_call_is_refused_and_the_file_is_kept(proved, change, message):
    before, call = proved.read_bytes(), {"data": noise((6, 7)), "model": STAIRCASE}
    with pytest.raises(InputError, match=message):
        fit(**call | change, checkpoint=proved.parent)
    assert proved.read_bytes() == before


def test_damage_anywhere_is_refused(proved):
    whole, problem = proved.read_bytes(), Problem(Network(noise((6, 7))), STAIRCASE)
    for at in [*range(90), *range(90, len(whole), 97)]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            proved.write_bytes(damaged)
            with pytest.raises(InputError, match=r"is damaged|format version 0"):
                Checkpoint(proved.parent, problem, 0)


def test_a_pickle_is_not_loaded(proved):
    class Trap:
        def __reduce__(self):
            return proved.with_name("sprung").touch, ()

    np.savez(archive := io.BytesIO(), json=np.array([Trap()]))
    digest = hashlib.sha256(archive.getvalue()).hexdigest()
    proved.write_bytes(f"blockfit checkpoint 1 {digest}\n".encode() + archive.getvalue())
    with pytest.raises(InputError, match="is damaged"):
        fit(noise((6, 7)), STAIRCASE, "exact", checkpoint=proved.parent)
    assert not proved.with_name("sprung").exists()


def test_a_cutoff_that_no_saved_partition_bears_out_is_refused(proved):
    problem = Problem(Network(noise((6, 7))), STAIRCASE)
    checkpoint = Checkpoint(proved.parent, problem, 0)
    checkpoint.save(checkpoint.state | {"cutoff": checkpoint.state["cutoff"] - 1})
    with pytest.raises(InputError, match="is damaged"):
        fit(noise((6, 7)), STAIRCASE, "exact", checkpoint=proved.parent)


def test_another_release_keeps_the_bound_but_not_the_search(proved, monkeypatch, caplog):
    monkeypatch.setattr(checkpoints, "version", lambda _: "99")
    state = Checkpoint(proved.parent, Problem(Network(noise((6, 7))), STAIRCASE), 0).state
    assert (state["engines"], state["bound"]) == ({}, state["value"])
    assert "starts again" in caplog.text


def test_a_full_disk_keeps_the_last_file_and_the_result(proved, monkeypatch, caplog):
    def full(_):
        raise OSError(28, "No space left on device")

    problem = Problem(Network(noise((6, 7))), STAIRCASE)
    checkpoint, before = Checkpoint(proved.parent, problem, 0), proved.read_bytes()
    monkeypatch.setattr("os.fsync", full)
    assert two_mode.solve(problem, Budget(checkpoint=checkpoint)).stopped == "proved"
    assert "No space left" in caplog.text
    assert [each.read_bytes() for each in proved.parent.iterdir()] == [before]


def test_the_command_refuses_a_file_as_the_folder(proved, capsys):
    assert main(["fit", "example:supreme-court", "-k", "2,2", "--checkpoint", str(proved)]) == 2
    assert "Cannot keep a checkpoint" in capsys.readouterr().err
