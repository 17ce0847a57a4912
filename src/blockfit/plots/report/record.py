"""The facts that end a page, for whoever would repeat the run."""

import re
from collections.abc import Mapping
from typing import Any

from blockfit.core import summary
from blockfit.core.fit import Fit
from blockfit.data.sidecar import origin
from blockfit.plots.report.methods.source import file_name

MOST_DROPPED = 2_000
_TERMS = {
    "k": "The number of clusters: of the rows, and then of any columns.",
    "Image": "The table of block types. In a free one, each block takes the type that fits best.",
    "Alpha": "The cost of a negative tie in a positive block. The reverse costs 1 minus alpha.",
    "Feasible": "The partition obeys the model, but is not proved to be the best.",
    "Gap": "The criterion less the lower bound, below which no partition can go.",
    "Seed": "The number that fixes the random choices of the search.",
    "Checksum": "A fingerprint of the data, which changes if they do.",
}


def data_record(provenance: dict[str, Any]) -> dict[str, str]:
    facts = {
        "File": file_name(provenance),
        **origin(provenance, MOST_DROPPED),
        "Checksum": provenance.get("checksum"),
    }
    return {name: text for name, text in facts.items() if text}


def versions_record(versions: Mapping[str, str]) -> dict[str, str]:
    return {"Versions": ", ".join(" ".join(pair) for pair in versions.items())}


def fit_record(fit: Fit) -> dict[str, str]:
    versions = fit.description.versions
    return summary.facts(fit) | data_record(fit.provenance) | versions_record(versions)


def record_terms(record: Mapping[str, str]) -> dict[str, str]:
    """The terms that this record uses, with their meanings."""
    words = set(re.findall(r"\w+", " ".join([*record, *record.values()]).lower()))
    return {term: meaning for term, meaning in _TERMS.items() if term.lower() in words}
