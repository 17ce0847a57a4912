"""The two functions that users call, and the checks on their arguments."""

import logging
from collections.abc import Callable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, overload

from blockfit.clock import clock
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.checks import choice, drawn, number, threads, whole
from blockfit.core.files import PathLike
from blockfit.core.fit import Fit
from blockfit.core.joint_fit import JointFit
from blockfit.core.joint_model import JointModel
from blockfit.core.linking import Linked
from blockfit.core.method_names import METHODS
from blockfit.core.network import Network
from blockfit.core.partition import Partition, cluster_numbers, read_clusters
from blockfit.core.problem import Problem
from blockfit.core.solver import Budget, Monitor, Outcome, Progress
from blockfit.errors import InputError
from blockfit.fitting import joint
from blockfit.fitting.long_proofs import for_a_long_proof
from blockfit.fitting.methods import solve
from blockfit.fitting.result import fit_of

DEFAULT_MAX_OPTIMA = 1000


@overload
def fit(data: Any, model: Blockmodel, method: str = ..., **options: Any) -> Fit: ...
@overload
def fit(
    data: Any, model: JointModel | Mapping[str, Blockmodel], method: str = ..., **options: Any
) -> JointFit: ...
def fit(  # type: ignore[misc]  # it names the options that the overloads pass on
    data: Any,
    model: Blockmodel | JointModel | Mapping[str, Blockmodel],
    method: str = "auto",
    *,
    seed: int | None = None,
    jobs: int | None = None,
    target: float | None = None,
    time_limit: float | None = None,
    restarts: int | None = None,
    effort: float | None = None,
    all_optima: bool = False,
    max_optima: int = DEFAULT_MAX_OPTIMA,
    start: Any = None,
    fix_rows: Any = None,
    fix_columns: Any = None,
    cold_start: bool = False,
    solver_options: Mapping[str, Any] | None = None,
    certificate: PathLike | None = None,
    checkpoint: PathLike | None = None,
    scheduler: Any = None,
    progress: Callable[[Progress], None] | None = None,
) -> Any:
    """Find the partition with the least criterion, and a lower bound beside it.

    Ctrl-C returns the best answer so far, with `stopped == "interrupted"`.

    Parameters
    ----------
    data : Network, path, DataFrame, array, sparse matrix, graph or dict
        The ties. A dict of these by name, or a file with several relations, is fitted jointly.
    model : Blockmodel, dict or JointModel
        What to fit. For several relations it is one for all, a dict of models, or a `JointModel`.
    method : {"auto", "search", "relocation", "exact", "mip", "cpsat"}, default "auto"
        "auto" searches, and then briefly seeks a proof or a bound. "search" only searches, and
        "exact" goes on until a proof or a limit. docs/guide/reference.md describes them all.
    seed : int, optional
        Seeds the random draws. By default one is drawn and kept in the result.
    jobs : int, optional
        The number of threads; all cores by default.
    target : float, optional
        Stop at a criterion this low.
    time_limit : float, optional
        In seconds, without compilation.
    restarts : int, optional
        The number of independent runs of a heuristic.
    effort : float, optional
        A limit on work that is counted, not timed, so results repeat; 1 is about a second.
    all_optima : bool, default False
        List every optimal partition, up to `max_optima`.
    max_optima : int, default 1000
        The most partitions that `all_optima` lists.
    start : Fit, JointFit, tuple or partition, optional
        Where to begin: a Fit, (rows, columns) with None for a mode left open, or one mode's
        partition. For several relations: a JointFit, or a dict of every mode's partition.
    fix_rows, fix_columns : Series, dict or sequence, optional
        Hold that mode's partition as given; of the first relation, if several.
    cold_start : bool, default False
        Give an exact method no heuristic answer to begin from.
    solver_options : dict, optional
        For "mip" and "cpsat": "solver", "formulation", "parameters" and "log", which
        docs/internals/solvers.md describes.
    certificate : str or path, optional
        A file for the evidence of the lower bound, which `blockfit.verify.check` checks.
    checkpoint : str or path, optional
        A folder in which a proof keeps its place, so that the same call resumes it.
    scheduler : str or cluster, optional
        The address of a Dask scheduler, or a cluster, whose workers share a proof.
    progress : callable, optional
        Called about ten times a second with one tuple: (stage, criterion, lower_bound, seconds).

    Returns
    -------
    Fit or JointFit
        The best partition found, with its criterion and bound; a JointFit for several relations.

    Raises
    ------
    InputError
        If the data, the model or an option is wrong.
    ImpossibleModel
        If no partition satisfies the model's constraints.

    See Also
    --------
    score : Score a partition of your own.
    blockfit.analysis.sweep : Choose the number of clusters.
    blockfit.analysis.confidence : Measure how firm the clusters are.

    Examples
    --------
    >>> import blockfit
    >>> fit = blockfit.fit("example:supreme-court", blockfit.Blockmodel(k=(2, 3)), "exact", seed=1)
    >>> fit.criterion, fit.status
    (28.0, 'optimal')
    >>> sorted(fit.rows.index[fit.rows == fit.rows["Stevens"]])
    ['Breyer', 'Ginsburg', 'Souter', 'Stevens']
    """
    choice(method, "method", METHODS)
    seed = drawn(seed)
    data = data if isinstance(data, Problem) else joint.networks_for(data, model)
    settings: dict[str, Any] = {
        "target": _real(target, "target"),
        "time_limit": _real(time_limit, "time_limit"),
        "effort": _real(effort, "effort"),
        "restarts": None if restarts is None else whole(restarts, "restarts", 1),
        "all_optima": bool(all_optima),
        "max_optima": whole(max_optima, "max_optima", 1),
        "cold_start": bool(cold_start),
        "solver_options": dict(solver_options or {}),
    }
    monitor = Monitor(progress)
    budget = Budget(
        seed=seed,
        jobs=threads(jobs),
        deadline=None if time_limit is None else monitor.started + time_limit,
        effort=effort,
        target=target,
        restarts=settings["restarts"],
        max_optima=settings["max_optima"] if all_optima else 0,
        options=dict(solver_options or {}),
        monitor=monitor,
    )
    problem, linked = _posed(data, model, fix_rows, fix_columns)
    _warn_of_idle_options(problem)
    first = None
    if start is not None:
        first = (
            joint.partition_from(start, linked.labels) if linked else _start(problem, start, budget)
        )
        if reason := problem.broken_by(first):
            raise InputError(f"The start does not satisfy the model: {reason}.")
        settings["start"] = [(cluster + 1).tolist() for cluster in first]
    if certificate is not None:
        from blockfit.fitting import certificates

        budget = certificates.prepared(problem, method, budget, certificate, checkpoint)
    with for_a_long_proof(problem, method, budget, checkpoint, scheduler) as budget:
        outcome = solve(problem, method, budget, first, cold_start)
    if certificate is not None:
        outcome = certificates.certified(problem, outcome, budget, certificate)
    run = outcome, method, seed, clock() - monitor.started, settings
    return joint.joint_fit_of(linked, *run) if linked else fit_of(problem, *run)


@overload
def score(data: Any, model: Blockmodel, rows: Any, columns: Any = None) -> Fit: ...
@overload
def score(data: Any, model: Any, rows: Any, columns: Any = None) -> Any: ...
def score(data: Any, model: Any, rows: Any, columns: Any = None) -> Any:
    """Work out the criterion and the image of a given partition.

    Parameters
    ----------
    data : Network, path, DataFrame, array, sparse matrix, graph or dict
        The ties, as in `fit`.
    model : Blockmodel, dict or JointModel
        As in `fit`. It may leave k to the partition.
    rows : Series, dict, sequence, Fit or JointFit
        Each row's cluster, by label or in the data's order; or a Fit, for both modes. For several
        relations it is a JointFit, or a dict of every mode's partition.
    columns : Series, dict or sequence, optional
        Each column's cluster. Without it the data are one-mode, unless `rows` gives both modes.

    Returns
    -------
    Fit or JointFit
        That partition. Nothing is searched for, so its lower bound is 0.

    Raises
    ------
    InputError
        If a unit has no cluster, or the partition does not satisfy the model.

    See Also
    --------
    fit : Find the best partition; its `fix_rows` holds only one mode.

    Examples
    --------
    >>> import blockfit
    >>> model = blockfit.Blockmodel(k=(2, 3))
    >>> fit = blockfit.fit("example:supreme-court", model, seed=1)
    >>> guess = fit.rows.copy()
    >>> guess["Kennedy"] = guess["Stevens"]
    >>> blockfit.score("example:supreme-court", model, guess, fit.columns).criterion > fit.criterion
    True
    """
    network = joint.networks_for(data, model)
    if isinstance(network, dict):
        return joint.scored(network, model, rows if columns is None else (rows, columns))
    model, names = _checked(model), None
    if isinstance(rows, Fit):
        model = _as_fitted(model, network, rows)
        rows, columns, names = rows.rows, None if rows.one_mode else rows.columns, rows.names
    if columns is None and not network.same_units:
        raise InputError("These data are two-mode: give a partition of the columns too.")
    row_cluster, row_names = column_cluster, column_names = read_clusters(
        rows, network.row_labels, "row"
    )
    k: Any = int(row_cluster.max()) + 1
    if columns is not None:
        column_cluster, column_names = read_clusters(columns, network.column_labels, "column")
        k = k if isinstance(model.k, int) else (k, int(column_cluster.max()) + 1)
    if model.k not in (None, k):
        raise InputError(f"The model has k = {model.k}, but the partition has {k} clusters.")
    problem = Problem(network, model.replace(k=k), answers=True)
    partition = Partition(row_cluster, column_cluster)
    _warn_of_idle_options(problem)
    if reason := problem.broken_by(partition):
        raise InputError(f"The partition does not satisfy the model: {reason}.")
    scored = fit_of(problem, Outcome(partition, Fraction(0), "scored"), "score", None, 0.0, {})
    return scored.replace(names=names or (row_names, column_names))


def export_model(
    data: Any,
    model: Any,
    path: PathLike,
    formulation: str | None = None,
    *,
    fix_rows: Any = None,
    fix_columns: Any = None,
) -> None:
    """Write the model's mixed-integer program as an .lp or .mps file."""
    from blockfit.models import mip

    problem, _ = _posed(joint.networks_for(data, model), model, fix_rows, fix_columns)
    mip.export(problem, path, formulation)


def _as_fitted(model: Blockmodel, network: Network, saved: Fit) -> Blockmodel:
    """Fits in format version 1 may have read signed data as binary without naming the approach."""
    if model.approach is None and saved.approach == "binary" and network.lowest < 0:
        fitted = network.aligned() if saved.one_mode and network.same_units else network
        if fitted.checksum == saved.provenance["checksum"] and model == saved.model:
            return model.replace(approach="binary")
    return model


def _posed(data: Any, model: Any, *fixed: Any) -> tuple[Problem, Linked | None]:
    if not isinstance(data, dict):
        return _problem(data, model, *fixed), None
    linked = joint.linked_for(data, model, *fixed)
    return linked.problem, linked


def _problem(data: Network | Problem, model: Any, fix_rows: Any, fix_columns: Any) -> Problem:
    """The analyses may pass a Problem as the data, so that its exact alpha is kept."""
    network, alpha = (
        (data, None) if isinstance(data, Network) else (data.network, data.relation.alpha)
    )
    model = _fixing(_checked(model), network, fix_rows, fix_columns)
    if isinstance(data, Problem) and model is data.model:
        return data  # a copy would read the cells again, and each fit of a sweep would keep them
    return Problem(network, model, alpha, answers=True)


def _fixing(model: Blockmodel, network: Network, rows: Any, columns: Any) -> Blockmodel:
    """The model with a mode's partition written into its constraints."""
    for mode, given, labels in (
        ("row", rows, network.row_labels),
        ("column", columns, network.column_labels),
    ):
        if given is not None:
            numbers = cluster_numbers(given, labels, mode) + 1
            k = model.k[mode == "column"] if isinstance(model.k, tuple) else model.k
            if k not in (None, numbers.max()):
                raise InputError(
                    f"The fixed {mode}s are in {numbers.max()} clusters, but k asks for {k}."
                )
            clusters = dict(zip(labels, numbers, strict=True))
            name = f"{mode}_constraints"
            model = model.replace(**{name: getattr(model, name).fixing(clusters)})
    return model


def _start(problem: Problem, start: Any, budget: Budget) -> Partition:
    if hasattr(start, "rows") and hasattr(start, "columns"):
        start = (start.rows, start.columns)
    is_pair = (
        isinstance(start, tuple | list) and len(start) == 2 and not isinstance(start[0], Real | str)
    )
    given = list(start) if is_pair else [start, None]
    if any(given[mode.number] is None for mode in problem.modes):
        given = _completed(problem, given, budget)
    return Partition(
        *(
            cluster_numbers(clusters, mode.labels, mode.noun)
            for mode, clusters in zip(problem.relation.modes, given, strict=True)
            if clusters is not None
        )
    )


def _completed(problem: Problem, given: list[Any], budget: Budget) -> list[Any]:
    """The start, with a short search's clusters for the mode that it leaves open."""
    if len(problem.modes) == 1:
        return [() if given[1] is None else given[1], None]
    completing = budget.replace(restarts=3, target=None, max_optima=0, options={})
    held = _problem(problem, problem.model, *given)
    completed = solve(held, "search", completing, None, False).partition
    assert completed is not None
    return list(completed)


def _warn_of_idle_options(problem: Problem) -> None:
    for reason in problem.idle_options():
        logging.getLogger("blockfit").warning(reason)


def _checked(model: Any) -> Blockmodel:
    if not isinstance(model, Blockmodel):
        raise InputError(
            f"The model must be a Blockmodel, such as Blockmodel(k=(4, 4)), not {model!r}."
        )
    return model


def _real(value: Any, name: str) -> float | None:
    return None if value is None else number(value, name, 0)
