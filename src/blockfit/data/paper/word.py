"""Tables as a Word document, ruled as journals rule them."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Pt, RGBColor

from blockfit.core.table import Table
from blockfit.core.wording import one_line
from blockfit.data.paper.layout import GAP, LINE, TIGHT_LINE, Panel, panels

_WIDTH = Inches(6.25)  # between the margins, on A4 as on Letter
_TIGHTEST_LINE = 100  # in 8-point type
_RULE = {"val": "single", "sz": "6", "color": "000000"}


def word(tables: Sequence[Table]) -> bytes:
    document = Document()
    about = document.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    body, caption = document.styles["Normal"], document.styles["Caption"]
    body.font.name, body.font.size = "Times New Roman", Pt(10)
    body.paragraph_format.space_before = body.paragraph_format.space_after = Pt(1.5)
    body.paragraph_format.line_spacing = 1
    caption.font.bold, caption.font.size, caption.font.color.rgb = False, Pt(10), RGBColor(0, 0, 0)
    caption.paragraph_format.keep_with_next = True
    caption.paragraph_format.space_before, caption.paragraph_format.space_after = Pt(14), Pt(6)
    for table in tables:
        for at, panel in enumerate(panels(table, _TIGHTEST_LINE)):
            paragraph = document.add_paragraph(style=caption)
            paragraph.add_run(one_line(table.title) + (" (continued)" if at else ".")).bold = True
            if table.note and not at:
                paragraph.add_run(f" {one_line(table.note)}")
            _add_panel(document, panel)
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _add_panel(document: Any, panel: Panel) -> None:
    table = document.add_table(0, len(panel.columns))
    table.autofit = False
    shares = panel.shares
    widths = [share * (TIGHT_LINE - GAP * len(shares)) + GAP for share in shares]
    if panel.natural <= LINE:
        widths = [column.natural + GAP + 1 for column in panel.columns]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Emu(int(_WIDTH * width / max(sum(widths), LINE)))
    rows = [[column.heading for column in panel.columns], *panel.rows]
    for at, texts in enumerate(rows):
        row = table.add_row()
        if at == 0:
            _child(row._tr.get_or_add_trPr(), "tblHeader")
        rules = ("top", "bottom") if at == 0 else ("bottom",) if at == len(rows) - 1 else ()
        for cell, text, column in zip(row.cells, texts, panel.columns, strict=True):
            paragraph = cell.paragraphs[0]
            run = paragraph.add_run(text)
            if panel.least > LINE:
                run.font.size = Pt(9 if panel.least <= TIGHT_LINE else 8)
            if at == 0:
                run.bold = paragraph.paragraph_format.keep_with_next = True
            if column.is_figures:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if rules:
                borders = _child(cell._tc.get_or_add_tcPr(), "tcBorders")
                for side in rules:
                    _child(borders, side, **_RULE)


def _child(parent: Any, tag: str, **attributes: str) -> Any:
    """python-docx has no call for rules, or for a header that repeats."""
    child = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): text for name, text in attributes.items()})
    parent.append(child)
    return child
