"""Fills a template. Every page has the same base, styles and script, and escapes every text."""

import base64
import hashlib
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from blockfit.plots.report.record import record_terms

_TABLE_SCRIPTS = ("common", "sorting", "scrolling", "printing")
_ARRAY_SCRIPTS = ("view", "drawing", "reading", "gestures", "keyboard", "search", "arrays")

_PAGES = Environment(
    loader=PackageLoader("blockfit.plots", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def rendered(template: str, has_arrays: bool = True, **contents: Any) -> str:
    """contents: what the template asks for, and title, subtitle, tiles, methods and record."""
    folder = resources.files("blockfit.plots.report") / "scripts"
    names = _TABLE_SCRIPTS + _ARRAY_SCRIPTS * has_arrays
    script = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in names)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    contents["record_terms"] = record_terms(contents["record"])
    return _PAGES.get_template(template).render(script=script, script_hash=digest, **contents)
