"""Sphinx's settings. The pages are plain Markdown; what only a site can have is added here."""

import argparse
import re
import textwrap
from importlib import import_module
from importlib.metadata import version as installed_version
from pathlib import Path

from sphinx.util import logging

from blockfit.cli import build_parser

DOCS = Path(__file__).parent

project = "blockfit"
release = installed_version("blockfit")
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["**/.ipynb_checkpoints"]

html_theme = "furo"
html_title = "blockfit"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site/static"]
html_css_files = ["manual.css"]
highlight_language = "text"

myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]
nb_execution_mode = "off"  # tests/docs/shown_output.py runs the notebook, and checks its output

autodoc_default_options = {
    "members": True,
    "imported-members": True,
    "inherited-members": "object,tuple,BaseException",
}
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # the docstrings give the types in the reader's words
default_role = "literal"
napoleon_google_docstring = False
# Unlike the built-in forms, this one can show an entry that names several attributes.
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"


def with_navigation(index):
    """Each list of links in the index becomes a part of the sidebar."""
    for heading, body in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", index, re.MULTILINE):
        pages = re.findall(r"^- \[.*?\]\(([^)#]+)\)", body, re.MULTILINE)
        if "guide/reference.md" in pages:
            pages += ["site/commands", "site/api"]
        if pages:
            entries = "\n".join(pages)
            index += f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{entries}\n```\n"
    return index


def help_texts(parser):
    """A section with the help of each command."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                text = textwrap.indent(command.format_help(), "    ")
                yield f"\n{command.prog}\n{'-' * len(command.prog)}\n\n::\n\n{text}"
                yield from help_texts(command)


def without_links_to_source(page, folder):
    """The site does not hold the rest of the repository, so such a link names its file."""

    def rewrite(link):
        target = (folder / link[2]).resolve()
        if target.is_relative_to(DOCS) or not target.exists():
            return link[0]
        return f"{link[1]} (`{target.relative_to(DOCS.parent).as_posix()}`)"

    return re.sub(r"\[([^\]]+)\]\((\.\./[^)#]+)[^)]*\)", rewrite, page)


def complete_page(app, name, source):
    if name == "index":
        source[0] = with_navigation(source[0])
    elif name == "site/commands":
        source[0] += "".join(help_texts(build_parser()))
    source[0] = without_links_to_source(source[0], (DOCS / name).parent)


def is_bare_field(app, what, name, member, skip, options):
    """Python gives each field of a named tuple a docstring that says nothing."""
    return (getattr(member, "__doc__", None) or "").startswith("Alias for field number") or None


def keep_summary_whole(app, what, name, member, options, lines):
    """napoleon takes what precedes a property's first colon for its type, so this leaves none."""
    if what in ("property", "attribute") and lines and ": " in lines[0]:
        lines[0] = f": {lines[0]}"


def require_every_public_name(app, environment):
    """autodoc passes over a name without a docstring, or a package that api.rst leaves out."""
    described = environment.domains["py"].objects
    public = import_module("blockfit")
    subpackages = [getattr(public, name) for name in dir(public) if name not in public.__all__]
    for package in [public, *subpackages, import_module("blockfit.estimator")]:
        for name in package.__all__:
            full_name = f"{package.__name__}.{name}"
            if full_name not in described:
                logging.getLogger(__name__).warning("The API reference lacks %s.", full_name)


def setup(app):
    app.connect("source-read", complete_page)
    app.connect("autodoc-skip-member", is_bare_field)
    app.connect("autodoc-process-docstring", keep_summary_whole, priority=400)  # before napoleon
    app.connect("env-check-consistency", require_every_public_name)
