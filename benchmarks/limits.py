"""The first fit with an empty cache, and a fit of 700 x 30,000: wall time and peak memory.

    python benchmarks/limits.py [first | large]

Each case runs in a new process. CPU seconds and the peak of resident memory include its children.
The library's time and memory include making the array, which its caller keeps.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

SHAPE, K, NOISE = (700, 30_000), 7, 0.1
TIME1 = Path(__file__).parents[2] / "shared/data/unga/time1.csv"
COMMAND = [sys.executable, "-m", "blockfit", "fit", "--seed", "1"]


def planted(image, missing):
    """Each member misses one stretch of the votes, as in a parliament over many years."""
    random = np.random.default_rng(1)
    rows, columns = (random.integers(K, size=count) for count in SHAPE)
    stairs = np.where(np.add.outer(range(K), range(K)) < K, 1, -1)
    blocks = stairs if image == "staircase" else random.choice([1, -1], (K, K))
    votes = np.empty(SHAPE)
    for line, cluster in zip(votes, rows, strict=True):
        line[:] = blocks[cluster, columns] * np.where(random.random(SHAPE[1]) < NOISE, -1, 1)
        away = random.integers(SHAPE[1]) + np.arange(int(missing * SHAPE[1]))
        line[away % SHAPE[1]] = np.nan
    return votes


def in_the_library(image, missing):
    import blockfit

    votes = planted(image, float(missing))
    fit = blockfit.fit(votes, blockfit.Blockmodel((K, K), image), seed=1)
    assert fit.description  # it is made when first read
    print(f"bound {fit.lower_bound / fit.criterion:.0%} of {fit.criterion}")


def write_csv(path, votes):
    cells = np.array(["-1", "", "1"])
    with path.open("w", encoding="utf-8") as file:
        print("member", *(f"v{at}" for at in range(SHAPE[1])), sep=",", file=file)
        for at, line in enumerate(votes):
            print(f"m{at},{','.join(cells[np.nan_to_num(line).astype(int) + 1])}", file=file)


def measure(name, command, **variables):
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        began, peak, cpu = time.perf_counter(), 0, {}
        run = psutil.Popen(
            command, env=os.environ | variables, stdout=output, stderr=subprocess.STDOUT
        )
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [run, *run.children()]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        output.seek(0)
        lines = output.read().splitlines()
    if run.returncode:
        sys.exit("\n".join(lines))
    shares = " + ".join(f"{each:.1f}" for each in cpu.values())
    note = lines[-1] if lines[-1].startswith("bound") else ""
    print(f"{name:<42}{seconds:5.1f} s {peak / 1e6:6.0f} MB   CPU {shares} s   {note}", flush=True)


def first_fits():
    print("With an empty cache (target: 10 s)")
    cases = {
        "Senate (3,4)": ["example:senate", "-k", "3,4"],
        "Supreme Court (3,4), exact": ["example:supreme-court", "-k", "3,4", "--method", "exact"],
    }
    if TIME1.exists():
        cases["time1 (7,7)"] = [TIME1, "-k", "7,7"]
        cases["time1 (7,7) staircase"] = [TIME1, "-k", "7,7", "--image", "staircase"]
    for name, arguments in cases.items():
        with tempfile.TemporaryDirectory() as cache:
            measure(name, COMMAND + arguments, NUMBA_CACHE_DIR=cache)


def large_fits():
    print("700 x 30,000 at (7,7) (target: 15 s and 700 MB, once compiled)")
    library = [sys.executable, __file__, "library"]
    measure("a run that compiles what is missing", [*library, "free", "0"])
    for image in ("free", "staircase"):
        for name, missing in (("complete", 0), ("a third missing", 1 / 3)):
            measure(f"library, {image}, {name}", [*library, image, str(missing)])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "votes.csv")
        write_csv(path, planted("free", 1 / 3))
        measure("command, free, a third missing", [*COMMAND, path, "-k", f"{K},{K}"])


if __name__ == "__main__":
    if sys.argv[1:2] == ["library"]:
        in_the_library(*sys.argv[2:])
    else:
        for part in sys.argv[1:] or ["first", "large"]:
            {"first": first_fits, "large": large_fits}[part]()
