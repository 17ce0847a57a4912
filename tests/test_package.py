"""What the package imports: from itself, and from others under which licences."""

import ast
import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import networkx as nx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]
# Imported by a feature that says what to install if they are absent.
OPTIONAL = {"countrycode", "distributed", "pytoulbar2", "sklearn"}
FREE = re.compile(r"\b(MIT|BSD|Apache|MPL|PSF|Python Software Foundation|ISC|HPND)")
COPYLEFT = re.compile(r"GPL|General Public")


def module_name(path):
    return ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in (ROOT / "src").rglob("*.py")}


def imported_by(path):
    """Modules, with those imported inside functions or only for type checking."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def installed_with(requirements, found):
    """Add each (distribution, extra) that the requirements bring on this platform."""
    for requirement in requirements:
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if (name, extra) not in found:
                found.add((name, extra))
                needs = map(Requirement, metadata.requires(name) or [])
                wanted = [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
                installed_with(wanted, found)
    return found


def is_free(name):
    about = metadata.metadata(name)
    labels = [line for line in about.get_all("Classifier", []) if line.startswith("License")]
    # Some put whole texts in this field, with those of their compiler's runtime libraries.
    first_line = about.get("License", "").strip().partition("\n")[0]
    licence = " ".join([about.get("License-Expression", ""), first_line, *labels])
    return bool(FREE.search(licence)) and not COPYLEFT.search(licence)


def test_no_files_import_each_other_in_a_circle():
    graph = nx.DiGraph({name: set(imported_by(path)) for name, path in MODULES.items()})
    assert graph.has_edge("blockfit.__main__", "blockfit.cli")
    assert [sorted(each) for each in nx.strongly_connected_components(graph) if len(each) > 1] == []


def test_what_is_imported_is_declared_and_nothing_else():
    names = {name.partition(".")[0] for path in MODULES.values() for name in imported_by(path)}
    names -= {"blockfit", *sys.stdlib_module_names, *OPTIONAL}
    homes = metadata.packages_distributions()
    imported = {canonicalize_name(home) for name in names for home in homes[name]}
    assert imported == {canonicalize_name(each.name) for each in REQUIRED}


def test_every_dependency_has_a_lower_bound_and_no_upper_one():
    assert [str(each) for each in REQUIRED if [s.operator for s in each.specifier] != [">="]] == []


def test_a_plain_install_brings_no_gpl_code():
    names = {name for name, _ in installed_with(REQUIRED, set())}
    assert {"numpy", "urllib3"} <= names
    assert sorted(name for name in names if not is_free(name)) == []


@pytest.mark.parametrize("name", ["igraph", "countrycode"])
def test_the_licence_check_knows_gpl_code(name):
    pytest.importorskip(name)
    assert not is_free(name)
