"""Choose the search's parameters on the tuning half of `search_cases`, by counted work.

    python benchmarks/search_tuning.py free|staircase [CPU SECONDS] [SEED]

Each trial draws all tuned values around the present ones, and searches every case for its best
known value. One search is mostly luck, so trials are not compared: a ridge regression over all of
them gives each value's effect on the log of the work, and the values move against it.
"""

import dataclasses
import math
import sys
import time

import numpy as np
from search_cases import BEST, tuning

from blockfit import heuristics
from blockfit.core.criterion import evaluate
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget
from blockfit.heuristics.parameters import DEFAULTS, Mix, Parameters

CHANCES = {"misfit_chance", "misfit_block", "vacate_by_price", "same_mode_first"}
CHANCES |= {"vacate_alike", "step_from_below", "step_from_afar"}
TUNED = {
    "free": [
        *("misfit_chance", "misfit_block", "vacate_by_price", "same_mode_first"),
        *("bred_slack", "bred_patience", "patience_per_block", "persistence", "zeros_patience"),
        *("vacate_rivals", "misfit_rivals", "founders", "founder_every", "child_patience"),
        *(
            "vacate_alike",
            "alike_rivals",
            "block_rivals",
            "block_bar",
            "flip_rivals",
            "zeros_slack",
        ),
        *(f"priced_mix.{name}" for name in ("resplit", "seed", "block", "flip", "border", "heat")),
        *(f"zeros_mix.{name}" for name in ("seed", "flip", "heat", "transfer")),
    ],
    "staircase": [
        *("step_from_below", "step_from_afar", "step_candidates", "step_rivals"),
        *("step_places", "staircase_slack", "staircase_patience"),
        *(f"staircase_mix.{name}" for name in Mix._fields if name != "flip"),
    ],
}
EFFORT, ROUNDS, SPREAD = 0.1, 4, 0.9
FIT_WORK = 4e5  # what a fit takes beside its search


def moved(names, steps) -> Parameters:
    """The defaults, with each amount, or the odds of each chance, multiplied by exp(step)."""
    changes = {}
    for name, factor in zip(names, np.exp(steps).tolist(), strict=True):
        field, _, part = name.partition(".")
        value = changes.get(field, getattr(DEFAULTS, field))
        if part:
            value = value._replace(**{part: round(getattr(value, part) * factor, 1)})
        elif name in CHANCES:
            value = round(value * factor / (value * factor + 1 - value), 2)
        else:
            whole = Parameters.__annotations__[field] is int
            value = max(round(value * factor), 1) if whole else round(value * factor, 2)
        changes[field] = value
    return dataclasses.replace(DEFAULTS, **changes)


def log_work(name, problem, parameters, seed):
    """To the best known value. A miss counts as more than the whole effort, by how far it is."""
    budget = Budget(seed=seed, effort=EFFORT, target=BEST[name])
    outcome = heuristics.search(problem, budget, parameters=parameters)
    gap = float(evaluate(problem, outcome.partition).criterion) - BEST[name]
    return math.log(outcome.statistics["search_work"] + FIT_WORK) + math.log1p(2 * max(gap, 0))


def main(image, seconds=180, seed=0):
    problems = {
        name: Problem(network, model) for name, network, model in tuning() if model.image == image
    }
    names, seconds = TUNED[image], float(seconds)
    random, centre = np.random.default_rng(int(seed)), np.zeros(len(names))
    for _ in range(ROUNDS):
        ends, steps, scores = time.process_time() + seconds / ROUNDS, [], []
        while time.process_time() < ends:
            steps.append(random.choice([-SPREAD, SPREAD], (len(problems), len(names))))
            scores.append(
                [
                    log_work(*case, moved(names, centre + step), int(random.integers(2**31)))
                    for case, step in zip(problems.items(), steps[-1], strict=True)
                ]
            )
        design, excess = np.vstack(steps) / SPREAD, (scores - np.mean(scores, 0)).ravel()
        ridge = design.T @ design + len(design) / 10 * np.eye(len(names))
        effects = np.linalg.solve(ridge, design.T @ excess)
        sureness = effects / (excess.std() / math.sqrt(len(excess)))
        centre -= np.sign(sureness) * np.clip((abs(sureness) - 1) / 3, 0, 1) * SPREAD
        print(f"{len(design)} searches, geometric mean of the work {np.exp(np.mean(scores)):.3g}")
        print(*(f"{name} {z:+.1f}" for name, z in zip(names, sureness, strict=True)), flush=True)
    for field in dict.fromkeys(name.partition(".")[0] for name in names):
        print(field, "=", getattr(moved(names, centre), field))


if __name__ == "__main__":
    main(*sys.argv[1:])
