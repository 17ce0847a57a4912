"""The API reference stays true: docstrings match the code, and their examples run."""

import dataclasses
import doctest
import inspect
from functools import cached_property
from importlib import import_module

import pytest
from numpydoc.docscrape import NumpyDocString

import blockfit

SUBPACKAGES = sorted({*dir(blockfit)} - {*blockfit.__all__})
PACKAGES = [blockfit, *(import_module(f"blockfit.{name}") for name in [*SUBPACKAGES, "estimator"])]
# By its own name, so that what two packages offer is checked once.
PUBLIC = {name: getattr(package, name) for package in PACKAGES for name in package.__all__}


def documented(thing, section):
    """The names that a section describes, in order. An entry may stand for several: `a, b`."""
    entries = NumpyDocString(inspect.getdoc(thing))[section]
    return [name for entry in entries if entry.desc for name in entry.name.split(", ")]


def parameters(function):
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    found = inspect.signature(function).parameters.values()
    return [stars.get(each.kind, "") + each.name for each in found if each.name != "self"]


def members(cls):
    """The public methods and properties that blockfit gives a class."""
    kinds = property | cached_property | classmethod | staticmethod
    return {
        name: getattr(cls, name)
        for base in cls.__mro__
        if base.__module__.startswith("blockfit.")
        for name, member in vars(base).items()
        if not name.startswith("_") and (isinstance(member, kinds) or inspect.isfunction(member))
        # scikit-learn adds methods of its own to an estimator.
        if getattr(member, "__module__", "blockfit").partition(".")[0] != "sklearn"
    }


def fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return [] if issubclass(cls, Exception) else parameters(cls)


CLASSES = {name: each for name, each in PUBLIC.items() if inspect.isclass(each)}
MEMBERS = {f"{at}.{name}": each for at in CLASSES for name, each in members(CLASSES[at]).items()}
EVERYTHING = PUBLIC | MEMBERS


def test_everything_public_has_a_summary_of_one_line():
    texts = {name: inspect.getdoc(each) or "" for name, each in EVERYTHING.items()}
    summaries = {name: NumpyDocString(text)["Summary"] for name, text in texts.items()}
    assert not [name for name, lines in summaries.items() if len(lines) != 1 or not lines[0]]


def test_functions_document_exactly_their_parameters():
    functions = {
        name: each
        for name, each in EVERYTHING.items()
        if inspect.isfunction(each) or inspect.ismethod(each)
    }
    found = {name: documented(each, "Parameters") for name, each in functions.items()}
    assert found == {name: parameters(each) for name, each in functions.items()}


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_its_fields(name):
    """As parameters if users make it, and otherwise as attributes."""
    cls = CLASSES[name]
    listed = documented(cls, "Parameters") or documented(cls, "Attributes")
    assert sorted(listed) == sorted(fields(cls))


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_an_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
