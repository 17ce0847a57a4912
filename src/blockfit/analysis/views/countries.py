"""Matching two lists of countries, whatever names or codes each uses."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from blockfit.core.checks import choice
from blockfit.errors import InputError

# Our names for the code systems, and those of countryinfo and of countrycode.
ISO = {"iso3": "alpha3", "iso2": "alpha2", "iso-number": "numeric"}
COW = {"cow": "cowc", "cow-number": "cown"}
CODES = ("names", *ISO, *COW)
# The systems share codes: AUS is Australia to ISO and Austria to COW. ISO knows under half of
# COW's codes, so a list is taken for ISO if it knows this share of the labels that look like codes.
CLEAR_SHARE = 0.7
# Fewer numbers than this could reach that share by chance.
FEWEST_NUMBERS = 20


@dataclass(frozen=True, eq=False)
class CountryMatch:
    """Two lists of countries, as `match_countries` paired them.

    Attributes
    ----------
    matched : DataFrame
        Each country's label in the two lists.
    unmatched : DataFrame
        Every other label, with its list and the reason.
    codes : dict
        The code system in which each list was read.
    """

    matched: pd.DataFrame
    unmatched: pd.DataFrame
    codes: Mapping[str, str]


def match_countries(
    first: Iterable[Any],
    second: Iterable[Any],
    *,
    renames: Mapping[Any, Any] | None = None,
    codes: tuple[str | None, str | None] = (None, None),
    names: tuple[str, str] = ("first", "second"),
) -> CountryMatch:
    """Pair the labels that mean one country.

    Parameters
    ----------
    first, second : iterable
        English names, or ISO or Correlates of War codes.
    renames : dict, optional
        Labels to read as another name or code, such as `{"ZAR": "COD"}`.
    codes : (str, str), default (None, None)
        Each list's system: "names", "iso3", "iso2", "iso-number", "cow" or "cow-number". With None
        it is the one that knows most of its labels.
    names : (str, str), default ("first", "second")
        What to call the lists in the result.

    Returns
    -------
    CountryMatch
        The pairs, and the labels that are left over.
    """
    renames = {str(old): str(new) for old, new in (renames or {}).items()}
    lists, systems, problems = [list(first), list(second)], {}, []
    if unused := set(renames) - {str(label) for labels in lists for label in labels}:
        raise InputError(f"Cannot rename {min(unused)!r}: neither list has that label.")
    sides: list[dict[str, Any]] = []
    known = set()
    for name, labels, system in zip(names, lists, codes, strict=True):
        texts = [renames.get(str(label), str(label)).strip() for label in labels]
        systems[name] = choice(system or _system(texts, name), "A code system", CODES)
        claims = defaultdict(list)
        for label, text, country in zip(
            labels, texts, _countries(texts, systems[name]), strict=True
        ):
            # A label that the library lacks still matches its twin in the other list.
            claims[country or text.casefold()].append(label)
            known.add(country)
        sides.append({})
        for country, rivals in claims.items():
            exact = [label for label in rivals if str(label) == country]
            chosen = rivals if len(rivals) == 1 else exact
            sides[-1] |= dict.fromkeys([country], chosen[0]) if chosen else {}
            reason = f"one of {len(rivals)} labels for {country}"
            problems += [(name, label, reason) for label in rivals if label not in chosen]
    shared = [country for country in sides[0] if country in sides[1]]
    for side, name, other in zip(sides, names, names[::-1], strict=True):
        for country, label in side.items():
            if country not in shared:
                reason = f"not in {other}" if country in known else "unknown name or code"
                problems.append((name, label, reason))
    index = pd.Index([c if c in known else str(sides[0][c]) for c in shared], name="country")
    pairs = {name: [side[c] for c in shared] for name, side in zip(names, sides, strict=True)}
    unmatched = pd.DataFrame(problems, columns=["data", "label", "reason"])
    return CountryMatch(pd.DataFrame(pairs, index), unmatched, systems)


def _system(texts: list[str], name: str) -> str:
    def known(system: str) -> int:
        return sum(_code(text) in _by_code(system) for text in texts)

    numbers = sum(text.isdigit() for text in texts)
    if 2 * numbers > len(texts):
        if numbers >= FEWEST_NUMBERS and known("iso-number") >= CLEAR_SHARE * numbers:
            return "iso-number"
        if numbers >= FEWEST_NUMBERS and known("cow-number") >= CLEAR_SHARE * numbers:
            return "cow-number"
        raise InputError(
            f"The country numbers in {name} could be Correlates of War or ISO codes; "
            "give their codes as cow-number or iso-number, or as names if they are neither."
        )
    if 2 * known("iso2") >= max(len(texts), 1):
        return "iso2"
    if not known("iso3"):
        return "names"
    triples = sum(len(text) == 3 for text in texts)
    if 2 * triples < len(texts) or known("iso3") >= CLEAR_SHARE * triples:
        return "iso3"
    return "iso3" if known("iso3") >= CLEAR_SHARE * known("cow") else "cow"


def _countries(texts: list[str], system: str) -> list[str | None]:
    by_code = {} if system == "names" else _by_code(system)
    return [by_code.get(_code(text)) or _by_name().get(_words(text)) for text in texts]


def _code(text: Any) -> str:
    return str(text).upper().lstrip("0")


def _words(name: str) -> frozenset[str]:
    """What "Korea, Republic of" shares with "the Republic of Korea", and "St." with "Saint"."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).casefold())
    return frozenset(re.findall(r"\w+", re.sub(r"\bst\b", "saint", plain))) - {"the", "of", "and"}


@cache
def _english_names() -> Mapping[str, str]:
    """Unicode's name for each two-letter code, by which the result knows a country."""
    from babel import Locale

    return {code: name for code, name in Locale("en").territories.items() if code.isalpha()}


@cache
def _iso_countries() -> dict[str, Any]:
    from countryinfo import all_countries

    # An entry without a number, such as Wales, only borrows its state's letters.
    listed = [country for country in all_countries() if "numeric" in country.iso()]
    return {_english_names().get(country.iso(2), country.name()): country for country in listed}


@cache
def _by_name() -> dict[frozenset[str], str]:
    meanings = defaultdict(set)
    for name, country in _iso_countries().items():
        for spelling in {country.name(), *country.alt_spellings()} - {country.iso(2)}:
            meanings[_words(spelling)].add(name)
    certain = {words: min(names) for words, names in meanings.items() if words and len(names) == 1}
    return certain | {_words(name): name for name in _english_names().values()}


@cache
def _by_code(system: str) -> dict[str, str]:
    if system in ISO:
        return {_code(each.iso()[ISO[system]]): name for name, each in _iso_countries().items()}
    try:
        from countrycode import codelist
    except ImportError as error:
        raise InputError(
            'Correlates of War codes need a package under the GPL: pip install "blockfit[cow]". '
            "If the labels are ISO codes, give their codes as iso3 or iso-number. If both lists "
            "use the same labels, give the codes of both as names."
        ) from error
    rows = zip(codelist[COW[system]], codelist["iso2c"], codelist["country.name.en"], strict=True)
    return {_code(code): _english_names().get(iso, name) for code, iso, name in rows if code}
