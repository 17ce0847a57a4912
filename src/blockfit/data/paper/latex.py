"""Tables as LaTeX, for \\input. Every cell is text, and stays text."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from tabulate import LATEX_ESCAPE_RULES

from blockfit.core.table import Table
from blockfit.core.wording import one_line
from blockfit.data.paper.layout import LINE, LONGEST_WORD, TIGHT_LINE, Panel, panels

PACKAGES = r"% Needs \usepackage[T1]{fontenc} and \usepackage{array,booktabs,longtable}."
OTHER_SCRIPTS = "% Some letters here need lualatex or xelatex, with a font that has them."
# At the start of a row, LaTeX would take [ or * for an argument of the line break before it.
_ESCAPES = str.maketrans(
    LATEX_ESCAPE_RULES
    | {"\N{ZERO WIDTH SPACE}": r"\allowbreak{}"}
    | {"|": r"\textbar{}", "[": "{[}", "*": "{*}", "`": r"\textasciigrave{}", '"': r"{\char34}"}
)
_LIGATURES = re.compile(r"([-,'])(?=\1)")
_BEYOND_PDFLATEX = re.compile(
    r"[^\x00-\u017f\u0218-\u021b\u2013\u2014\u2018-\u201e\u2026\u20ac]"
    r"|[\u0126\u0127\u0138\u013f\u0140\u0149\u0166\u0167\u017f\u201b]"
)
_LONG_WORD = re.compile(rf"\S{{{LONGEST_WORD + 1},}}")
_TIGHTEST_LINE = 92  # in the smallest type that is still easy to read
_MOST_LINES = 25  # a page breaks only between rows, so a longer cell goes on in the next row


def latex_text(text: str) -> str:
    text = _LONG_WORD.sub(_breakable, one_line(text))
    return _LIGATURES.sub(r"\1{}", text.translate(_ESCAPES))


def _breakable(word: re.Match[str]) -> str:
    return "\N{ZERO WIDTH SPACE}".join(re.findall(".{1,6}", word[0]))


def latex(tables: Sequence[Table]) -> str:
    lines = [
        line
        for table in tables
        for at, panel in enumerate(panels(table, _TIGHTEST_LINE))
        for line in _longtable(table, panel, is_first=at == 0)
    ]
    text = "\n".join(lines)
    letters = sorted(set(_BEYOND_PDFLATEX.findall(text)))
    notes = [PACKAGES, *[OTHER_SCRIPTS] * bool(letters), *map(_stand_in, letters)]
    return "\n".join([*notes, text, ""])


def _stand_in(letter: str) -> str:
    """pdflatex stops at a letter that the paper has not set up, so it prints its code instead."""
    name = rf"u8:\detokenize{{{letter}}}\endcsname"
    code = rf"{{\allowbreak[U+{ord(letter):04X}]}}"
    return rf"\ifcsname {name}\else\expandafter\gdef\csname {name}{code}\fi"


def _longtable(table: Table, panel: Panel, is_first: bool) -> Iterator[str]:
    head = [r"\toprule", _row([latex_text(each.heading) for each in panel.columns]), r"\midrule"]
    title = latex_text(table.title)
    again = rf"\caption[]{{{title} (continued)}} \\"
    yield ""
    size, padding = ("small" if panel.natural <= LINE else "footnotesize"), 4
    if panel.least > TIGHT_LINE:
        size, padding = "scriptsize", 3
    yield rf"\begingroup\{size}"
    yield rf"\setlength{{\tabcolsep}}{{{padding}pt}}\setlength{{\LTcapwidth}}{{\linewidth}}"
    if not is_first:
        yield r"\addtocounter{table}{-1}"
    yield rf"\begin{{longtable}}{{@{{}}{_specification(panel, padding)}@{{}}}}"
    yield rf"\caption[{{{title}}}]{{{latex_text(table.caption)}}} \\" if is_first else again
    yield from (*head, r"\endfirsthead", again, *head, r"\endhead", r"\bottomrule", r"\endfoot")
    room = [int(share * TIGHT_LINE * _MOST_LINES) for share in panel.shares]
    for row in panel.rows:
        for part in zip_longest(*map(_pieces, row, room), fillvalue=""):
            pairs = zip(part, panel.columns, strict=True)
            yield _row([_cell(text, column.is_figures) for text, column in pairs])
    yield from (r"\end{longtable}", r"\endgroup")


def _pieces(text: str, most: int) -> list[str]:
    if len(text) <= most:
        return [text]
    return textwrap.wrap(text, most, break_long_words=False, break_on_hyphens=False)


def _cell(text: str, is_figure: bool) -> str:
    text = latex_text(text)
    return re.sub(r"^-(?=\d)", "$-$", text) if is_figure else text


def _row(cells: Sequence[str]) -> str:
    # After a rule, booktabs would take ( for the start of an argument.
    return re.sub(r"^\(", "{(}", " & ".join(cells)) + r" \\"


def _specification(panel: Panel, padding: int) -> str:
    if panel.natural <= LINE:
        return "".join("r" if column.is_figures else "l" for column in panel.columns)
    gaps = 2 * padding * (len(panel.columns) - 1)  # in points
    return "".join(
        rf">{{\ragged{'left' if column.is_figures else 'right'}\arraybackslash}}"
        rf"p{{\dimexpr{share - 5e-4:.3f}\linewidth-{share * gaps:.1f}pt}}"
        for column, share in zip(panel.columns, panel.shares, strict=True)
    )
