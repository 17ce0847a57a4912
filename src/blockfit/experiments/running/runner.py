"""Running a study in a folder, from the start or from wherever it last stopped."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from blockfit.core.checks import whole
from blockfit.core.files import PathLike, write_text
from blockfit.data import write_table
from blockfit.errors import InputError
from blockfit.experiments import workers
from blockfit.experiments.design.instances import Instance
from blockfit.experiments.design.study import Study
from blockfit.experiments.running import journal as journals
from blockfit.experiments.running import results
from blockfit.experiments.running.attempts import Task
from blockfit.experiments.running.journal import Journal
from blockfit.experiments.sandbox import Stopped

log = logging.getLogger("blockfit")

MAX_JOBS = 1024


class StudyProgress(NamedTuple):
    """`done` and `total` count runs and proofs, with those of earlier sittings."""

    done: int
    total: int
    seconds: float
    seconds_left: float | None


def run(
    study: Study | PathLike,
    out: PathLike,
    *,
    data: PathLike | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    redo: Collection[str] = (),
    progress: Callable[[StudyProgress], None] | None = None,
) -> pd.DataFrame:
    """Run a study, or whatever part of it the folder `out` does not hold yet.

    Parameters
    ----------
    study : Study, str or path
        A study, its file, or the name of a bundled one.
    out : str or path
        The folder for results.csv and for the record that lets a study resume.
    data : str or path, optional
        The folder of the real files; by default the study's own.
    jobs : int, optional
        How many runs at once; by default the study's `jobs`, or else all cores.
    scheduler : str or cluster, optional
        The address of a Dask scheduler, or a cluster object, in place of local cores.
    redo : collection of str, optional
        Methods whose rows are discarded first, as after mending a plug-in; or "proof".
    progress : callable, optional
        Called after each run or proof with one tuple: (done, total, seconds, seconds_left).

    Returns
    -------
    DataFrame
        The table in results.csv, with a row for each instance and method.
    """
    study = study if isinstance(study, Study) else Study.load(study)
    if jobs is not None and scheduler is not None:
        raise InputError("--jobs counts local cores, so it does not go with --scheduler.")
    jobs = study.jobs if jobs is None else whole(jobs, "jobs", 1)
    instances, folder = study.instances(data), _claimed(Path(out))
    place = workers.cluster(scheduler) if scheduler else workers.local(jobs and min(jobs, MAX_JOBS))
    with Journal(folder, create=True) as journal:
        journal.adopt(study.design(instances), [redo] if isinstance(redo, str) else redo)
        journal.put("cells", {instance.cell: instance.settings for instance in instances})
        try:
            with place as work:
                _finish(study, instances, journal, work, progress)
        except Stopped:
            raise KeyboardInterrupt from None
        finally:
            table = _write(study, instances, journal)
    results.check_proofs(table)
    return table


def _claimed(folder: Path) -> Path:
    taken = [name for name in results.OUTPUTS if (folder / name).exists()]
    if taken and not (folder / journals.FILE).exists():
        raise InputError(f"{folder} holds a {taken[0]} that no study here wrote. Name another.")
    results.make_folder(folder)
    return folder


def _finish(
    study: Study,
    instances: Sequence[Instance],
    journal: Journal,
    work: workers.Workers,
    progress: Callable[[StudyProgress], None] | None,
) -> None:
    tasks = {task.key: task for task in reversed(list(_tasks(study, instances)))}
    finished = journal.keys()
    left = [task for key, task in reversed(tasks.items()) if key not in finished]
    if earlier := len(tasks) - len(left):
        log.info("Resuming: %d of %d runs and proofs are done.", earlier, len(tasks))
    machines = journal.get("machines") or []
    started, first, done = time.monotonic(), 0.0, 0
    # Methods that stop at the optimum wait until the proofs are in.
    for needs_proof in (False, True):
        now = [
            task for task in left if task.method.settings.get("to_optimum", False) == needs_proof
        ]
        if needs_proof:
            now = [_aimed(task, study, journal) for task in now]
        for key, record in work(now):
            if (machine := record.pop("machine", None)) and machine not in machines:
                machines.append(machine)
                journal.put("machines", machines)
            journal.put(key, record)
            done, seconds = done + 1, time.monotonic() - started
            first = first or seconds  # the first result waits for start-up, so it sets no pace
            remaining = (seconds - first) / (done - 1) * (len(left) - done) if done > 1 else None
            if progress is not None:
                progress(StudyProgress(earlier + done, len(tasks), seconds, remaining))


def _tasks(study: Study, instances: Sequence[Instance]) -> Iterator[Task]:
    """Cells are mixed, so that the pace so far predicts the rest and a part is a fair sample."""
    for instance in sorted(instances, key=lambda each: (each.replicate, each.seed)):
        yield Task(instance, study.proof, is_proof=True)
        yield from (Task(instance, method) for method in study.methods)


def _aimed(task: Task, study: Study, journal: Journal) -> Task:
    proof = journal.get(Task(task.instance, study.proof, is_proof=True).key)
    return Task(task.instance, task.method, target=proof.get("criterion"))


def _write(study: Study, instances: Sequence[Instance], journal: Journal) -> pd.DataFrame:
    table = results.assemble(study, instances, journal)
    write_table(table, journal.folder / results.RESULTS)
    complete = len(table) == len(instances) * len(study.methods)
    about = {"title": study.title, "complete": complete, "machines": journal.get("machines") or []}
    about |= {"seed": study.seed, "proof": study.proof.definition}
    about |= {"methods": {method.name: method.definition for method in study.methods}}
    if study.tables and complete:
        from blockfit.experiments.summaries import papers

        about["tables"] = {
            own.title: {"note": own.note, **own.cells.to_dict("split", index=False)}
            for own in papers.tables(study, instances, journal, table)
        }
    write_text(journal.folder / results.ABOUT, json.dumps(about, indent=1) + "\n")
    return table
