"""Times to a target for `search_held_out.py`, by whichever blockfit is on the path.

It reads pickled cases from standard input, and uses only calls that every release has.
"""

import json
import pickle
import sys
import time

import blockfit

# The median of eleven seeds is noisy, so a case that is quick gets more.
FEWEST_SEEDS, MOST_SEEDS, QUICK_SECONDS, EFFORT = 11, 101, 0.5, 1


def median_time(network, model, target):
    """(processor seconds, whether that search reached the target). Misses rank last."""
    blockfit.fit(network, model, "search", effort=0, jobs=1)  # compiles
    runs, seeds = [], FEWEST_SEEDS
    while len(runs) < seeds and sum(missed for missed, _ in runs) <= seeds // 2:
        began, limits = time.process_time(), {"target": target, "effort": EFFORT, "jobs": 1}
        fit = blockfit.fit(network, model, "search", seed=len(runs), **limits)
        runs.append((bool(fit.criterion > target), time.process_time() - began))
        if len(runs) == FEWEST_SEEDS and sum(seconds for _, seconds in runs) < QUICK_SECONDS:
            seeds = MOST_SEEDS
    missed, seconds = sorted(runs)[seeds // 2]
    return seconds, not missed


if __name__ == "__main__":
    for cells, options, least_sizes, target in pickle.load(sys.stdin.buffer):
        limits = {name: blockfit.Constraints(min_size=size) for name, size in least_sizes.items()}
        model = blockfit.Blockmodel(**options, **limits)
        print(json.dumps(median_time(blockfit.Network(cells), model, target)), flush=True)
