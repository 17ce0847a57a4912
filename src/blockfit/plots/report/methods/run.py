"""How a partition was sought, what was proved and with which software, as sentences for a paper."""

from collections.abc import Iterator, Mapping
from importlib import metadata
from typing import Any

from blockfit.analysis.results import counted
from blockfit.core import finding
from blockfit.core.method_names import EXACT_METHODS
from blockfit.core.wording import number
from blockfit.plots.report.phrases import series

_HEURISTICS = {"relocation": "the relocation algorithm", "search": "iterated local search"}
_SOLVERS = {
    "auto": "exact methods",
    "exact": "exact methods",
    "mip": "mixed-integer programming",
    "cpsat": "constraint programming (CP-SAT)",
}
_ENGINES = {
    "russian_doll": "Russian doll search, a form of branch and bound",
    "semidefinite": "branch and bound on a semidefinite relaxation",
    "p_median": "a p-median relaxation",
    "decomposition_bound": "a decomposition into parts that were bounded separately",
    "four_cycle_packing": "a packing of inconsistent cycles of length four",
}


def run_sentences(fit: Any) -> Iterator[str]:
    """Of a Fit or a JointFit."""
    yield from _search(fit)
    yield f"The partition that we report has a criterion of {number(fit.criterion)}."
    yield finding.proof(fit, advice=False)
    yield _bound(fit)
    yield finding.alternatives(fit)


def _search(fit: Any) -> Iterator[str]:
    if fit.method == "score":
        return  # the sentence on proof says that the partition was given
    if fit.method == "indirect":
        yield "We clustered the units by Ward's method on Euclidean distances."
        return
    settings, figures = fit.settings, fit.statistics
    seed = "" if fit.seed is None else f", with the random seed {fit.seed}"
    solver = _SOLVERS.get(fit.method)
    if name := settings.get("solver_options", {}).get("solver"):
        solver = f"{solver} with the solver {name}"
    if settings.get("cold_start"):
        yield f"We minimised the criterion by {solver}{seed}."
    else:
        search = _HEURISTICS.get(fit.method, _HEURISTICS["search"])
        yield f"We minimised the criterion by {search}{seed}."
        if (runs := figures.get("runs", 0)) > 1 and (hits := figures.get("hits")):
            yield f"Of its {runs:,} runs, {hits:,} reached the least value that it found."
        if children := figures.get("children"):
            yield f"Another {counted(children, 'run')} began from pairs of earlier results."
        if fit.method in EXACT_METHODS or (solver and fit.lower_bound > 0):
            yield f"We then used {solver} to seek a better partition or a proof that there is none."
    if "start" in settings:
        yield "The search began from a given partition."
    if fit.stopped == "alpha path":
        yield "The partition was taken from a series of fits over a range of values of alpha."
    if limits := list(_limits(settings)):
        yield f"The work was limited to {series(limits)}."
    if settings.get("target") is not None:
        yield f"The search was set to stop at a criterion of {number(settings['target'])}."


def _limits(settings: Mapping[str, Any]) -> Iterator[str]:
    if (seconds := settings.get("time_limit")) is not None:
        yield f"{seconds:g} second{'s' * (seconds != 1)}"
    if (effort := settings.get("effort")) is not None:
        yield f"an effort of {effort:g} in blockfit's units of counted work"
    if (restarts := settings.get("restarts")) is not None:
        yield counted(restarts, "run")


def _bound(fit: Any) -> str:
    """Names an engine only if its own record holds this very bound."""
    for engine, record in fit.statistics.get("engines", {}).items() if fit.lower_bound else ():
        name = next((text for key, text in _ENGINES.items() if engine.startswith(key)), None)
        if name and record.get("bound") == fit.lower_bound:
            return f"The {'proof' if fit.status == 'optimal' else 'bound'} comes from {name}."
    return ""


def software(versions: Mapping[str, str], with_checks: bool = False) -> str:
    python = f" under Python {versions['python']}" if "python" in versions else ""
    text = f"We used blockfit {versions['blockfit']}{python}"
    if with_checks and (now := metadata.version("blockfit")) != versions["blockfit"]:
        return f"{text} for the fit, and blockfit {now} for the checks."
    return f"{text}."
