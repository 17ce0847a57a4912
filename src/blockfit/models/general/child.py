"""A solver in a child process, which can simply be ended, with whatever programs it has started.

The child imports only the module of the function that it serves.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from blockfit.models.general.watch import watching

Send = Callable[[Any], None]
# Windows has no process groups, and no signal stronger than SIGTERM.
_signal_group = getattr(os, "killpg", os.kill)
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


class Child:
    """Calls `function(job, send)` for each job. Close it after use.

    folder: for its temporary files. It removes the folder itself if it outlives this process.
    """

    def __init__(self, function: Callable[[Any, Send], None], folder: str | None = None) -> None:
        code = (
            f"from {__name__} import serve; from {function.__module__} import {function.__name__}; "
            f"serve({function.__name__}, {folder!r})"
        )
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        # In a session of its own it gets no Ctrl-C from the terminal, and leads a process group.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | ({} if folder is None else {"TMPDIR": folder}),
            start_new_session=True,
        )

    def run(
        self, job: Any, listen: Send, must_stop: Callable[[], object], grace: float = 0
    ) -> None:
        """Pass what the function sends to `listen`, until it returns or the child is ended.

        grace: seconds between a Ctrl-C to the solver, which may then report, and its end.
        """
        jobs, reports, done = self._process.stdin, self._process.stdout, threading.Event()
        assert jobs is not None and reports is not None

        def stop() -> None:
            if grace:
                self._signal(signal.SIGINT)
                done.wait(grace)
            self._signal(_KILL)

        # A child that is ended leaves its pipes broken, perhaps in the middle of a report.
        with (
            watching(must_stop, stop),
            contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError),
            contextlib.ExitStack() as ending,
        ):
            ending.callback(done.set)
            pickle.dump(job, jobs)
            jobs.flush()
            while (report := pickle.load(reports)) is not None:
                listen(report)

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process:
            self._signal(_KILL)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # it has ended already
            _signal_group(self._process.pid, number)


def serve(function: Callable[[Any, Send], None], folder: str | None) -> None:
    # Ctrl-C is for the solver's program, which would inherit SIG_IGN but not a handler.
    signal.signal(signal.SIGINT, lambda *_: None)
    # Solvers get neither pipe: some print whatever they are told, or wait for commands.
    source, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
    lock = threading.Lock()

    def send(report: Any) -> None:
        with lock, contextlib.suppress(BrokenPipeError):
            pickle.dump(report, reports)
            reports.flush()

    def read_until_the_parent_ends() -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                jobs.put(pickle.load(source))
        if folder is not None:
            shutil.rmtree(folder, ignore_errors=True)
        _signal_group(os.getpid(), _KILL)

    threading.Thread(target=read_until_the_parent_ends, daemon=True).start()
    while True:
        function(jobs.get(), send)
        send(None)
