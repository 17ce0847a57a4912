"""The class of every figure."""

from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

SETTINGS: Any = {
    "pdf.fonttype": 42,  # TrueType, which journals ask for and which keeps text searchable
    "svg.hashsalt": "blockfit",
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # as `lettering` measures text, and quicker to draw
}


class PlainFigure(Figure):
    """A figure whose text is never read as mathematics, and that shows itself in a notebook."""

    def draw(self, renderer: Any) -> None:
        for text in self.findobj(Text):
            text.set_parse_math(False)
        with rc_context(SETTINGS):
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with rc_context(SETTINGS):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()
