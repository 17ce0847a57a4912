"""The facts that end a page, for whoever would repeat the run."""

from collections.abc import Mapping
from typing import Any

from blockfit.data.sidecar import origin
from blockfit.plots.report.methods.source import file_name

MOST_DROPPED = 2_000


def data_record(provenance: dict[str, Any]) -> dict[str, str]:
    facts = {
        "File": file_name(provenance),
        **origin(provenance, MOST_DROPPED),
        "Checksum": provenance.get("checksum"),
    }
    return {name: text for name, text in facts.items() if text}


def versions_record(versions: Mapping[str, str]) -> dict[str, str]:
    return {"Versions": ", ".join(" ".join(pair) for pair in versions.items())}
