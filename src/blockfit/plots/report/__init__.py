"""A fit as one HTML page that needs no network."""

from typing import Any

from blockfit.analysis.diagnostics.judging import judge
from blockfit.analysis.diagnostics.workload import affordable, routine_confidence
from blockfit.analysis.fits import Show, with_data
from blockfit.core.files import PathLike, write_text
from blockfit.core.fit import Fit
from blockfit.core.joint_fit import JointFit
from blockfit.plots.report.judged import judged_html
from blockfit.plots.report.overview import overview_html


def write_report(fit: Fit | JointFit, path: PathLike, data: Any = None, **options: Any) -> None:
    """Write a fit as one HTML page that needs no network.

    Parameters
    ----------
    fit : Fit or JointFit
        The fitted blockmodel.
    path : str or path
        The file to write.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    **options
        The options of `report_html`.
    """
    write_text(path, report_html(fit, data, **options))


def report_html(
    fit: Fit | JointFit,
    data: Any = None,
    *,
    title: str | None = None,
    resamples: int | None = None,
    groups: Any = None,
    row_groups: Any = None,
    show: Show = None,
    **judging: Any,
) -> str:
    """Describe and check a fit, as one HTML page that needs no network.

    By default large data get fewer shuffles and resamples, and huge data none. A categorical fit,
    or one of several relations, is described and not judged.

    Parameters
    ----------
    fit : Fit or JointFit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    title : str, optional
        In place of the usual title.
    resamples : int, optional
        As in `blockfit.analysis.confidence`; 0 leaves stability out.
    groups, row_groups : str, Series or dict, optional
        Columns, and rows, that are resampled together, as in `blockfit.analysis.confidence`.
    show : callable, optional
        Called with a line of text as the work goes on.
    **judging
        Passed to `blockfit.analysis.judge`. Its seed, by default the fit's, and its jobs serve the
        resampling too.

    Returns
    -------
    str
        The page.
    """
    if isinstance(fit, JointFit) or getattr(fit, "approach", None) == "categorical":
        return overview_html(fit, data, title)
    fit = with_data(fit, data)
    given = {name: value for name, value in judging.items() if value is not None}
    judging = {"seed": fit.seed or 0} | affordable(fit)[0] | given
    resampling = {"resamples": resamples, "groups": groups, "row_groups": row_groups}
    resampling |= {"seed": judging["seed"], "jobs": judging.get("jobs")}
    try:
        confidence = routine_confidence(fit, show, **resampling)
        interrupted = confidence is not None and confidence.interrupted
    except KeyboardInterrupt:
        confidence, interrupted = None, True
    judging |= {"shuffles": 0, "runs": 0} if interrupted else {}
    return judged_html(judge(fit, **judging, show=show), confidence, title)
