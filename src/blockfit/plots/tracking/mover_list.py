"""The list of movers under a tracking's figure."""

from itertools import groupby

from blockfit.analysis.tracking import summary
from blockfit.analysis.tracking.record import TrackingRecord
from blockfit.plots import style
from blockfit.plots.flows import ARROW, LIST_COLUMNS, fitted_list
from blockfit.plots.lettering import LINE, Line, fitted, name_lines
from blockfit.plots.sheet import MARGIN, SWATCH

_KEPT_TOGETHER = 22  # lines of one period that are not broken between columns
_NARROW = 4.3  # inches, under which the list has one column


def mover_columns(tracking: TrackingRecord, page_width: float, height: float) -> list[list[Line]]:
    """A period that has to run on into another column has its heading there again."""
    count = LIST_COLUMNS if page_width >= _NARROW else 1
    width = (page_width - MARGIN) / count - 2 * MARGIN
    height = height * count / LIST_COLUMNS - LINE  # a line is kept for a repeated heading
    # The moves of a single step are spread over the columns.
    together = min(_KEPT_TOGETHER, int(height / LINE)) if len(tracking.blocs) > 2 else 0
    columns = fitted_list(lambda most: _paragraphs(tracking, width, most, together), height)
    if count == 1:
        columns = [[line for column in columns for line in column]]
    heading = ""
    for column in filter(None, columns):
        if column[0] == Line():
            del column[0]
        runs_on = [Line(fitted(f"{heading}, continued", width, bold=True))] * bool(column[0].swatch)
        heading = next((x.head for x in reversed(column) if x.head and not x.swatch), heading)
        column[:0] = runs_on
    return columns


def _paragraphs(
    tracking: TrackingRecord, width: float, most: int, together: int
) -> list[list[Line]]:
    """Period by period, each flow with its surest movers in `most` lines, the largest first."""
    dates = tracking.rows.columns.tolist()
    groups = sorted(summary.move_groups(tracking), key=lambda x: (dates.index(x[0]), -len(x[3])))
    paragraphs: list[list[Line]] = []
    for period, own in groupby(groups, lambda group: group[0]):
        flows = []
        for _, old, _, moves in own:
            ends = (end.removeprefix("bloc ") for end in summary.way(tracking, moves))
            names = (fitted(end, 0.36 * width, bold=True) for end in ends)
            way = f"{ARROW.join(names)} ({len(moves):,})"
            first, *rest = name_lines(way, summary.marked_movers(moves), width - SWATCH, most)
            lines = [first._replace(swatch=style.cluster_colour(old - 1))]
            flows.append(lines + [line._replace(swatch="none") for line in rest])
        heading = Line(fitted(f"Moves into {period}", width, bold=True))
        flows[0][:0] = [Line(), heading] if paragraphs else [heading]
        whole = [line for lines in flows for line in lines]
        paragraphs += [whole] if len(whole) <= together else flows
    return paragraphs
