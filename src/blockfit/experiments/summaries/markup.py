"""Tables as Markdown. Every cell is text, and stays text."""

import re

from tabulate import tabulate

from blockfit.core.table import Table, is_figures


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&$]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def markdown(table: Table) -> str:
    cells = table.cells.fillna("").astype(str)
    cells = cells.loc[:, (cells != "").any()]
    sides = ["right" if is_figures(column) else "left" for _, column in cells.items()]
    cells = cells.map(markdown_text).rename(columns=markdown_text)
    grid = tabulate(cells, "keys", "pipe", showindex=False, disable_numparse=True, colalign=sides)
    return f"## {markdown_text(table.title)}\n\n{markdown_text(table.note)}\n\n{grid}\n"
