"""The options that choose roll calls and voters."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blockfit.data.contents import read_text
from blockfit.data.options import Refusing, as_list, checked
from blockfit.errors import InputError

COMPANIONS = ("roll_calls", "issues", "members")
USUAL_ABSENCE = 0.25


@dataclass(frozen=True)
class VoteOptions(Refusing):
    """docs/guide/votes.md explains each."""

    roll_calls: str | None = None
    issues: str | None = None
    members: str | None = None
    date_format: str | None = None
    preset: str | None = None
    session: Any = None
    since: Any = None
    until: Any = None
    issue: Any = None
    important: bool = False
    amendments: str = "include"
    paragraphs: str = "include"
    chamber: str | None = None
    ids: Any = None
    drop_unanimous: bool = False
    drop_absent: bool | float = False
    paired: str = "count"
    president: bool = False

    def __post_init__(self) -> None:
        share = self.drop_absent
        if not isinstance(share, bool) and not (isinstance(share, int | float) and 0 < share <= 1):
            raise InputError(f"--drop-absent is a share above 0 and at most 1, not {share!r}.")

    @property
    def absence_limit(self) -> float | None:
        return USUAL_ABSENCE if self.drop_absent is True else self.drop_absent or None

    @classmethod
    def resolved(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Checked, and with a file of ids spelled out, so that a fit does not depend on it."""
        checked(cls, given)
        ids = given.get("ids")
        if isinstance(ids, str) and "," not in ids and len(ids) < 255 and Path(ids).is_file():
            text = read_text(ids)
            listed = as_list(re.split(r"[\n,;]", text.replace('"', "")))
            is_header = listed and not re.search(r"\d", listed[0]) and re.search(r"\d", listed[-1])
            return given | {"ids": listed[1:] if is_header else listed}
        return given
