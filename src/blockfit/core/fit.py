"""The result of fitting or scoring a blockmodel."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import pandas as pd

from blockfit.core import fit_tables, prediction, screen, storage, summary
from blockfit.core.files import PathLike
from blockfit.core.fit_record import FitRecord
from blockfit.core.result import Page, Part, Result, read_result
from blockfit.core.table import Table


class Fit(FitRecord, Result):
    __doc__ = FitRecord.__doc__

    def predict(self) -> pd.DataFrame:
        """The chance of a positive tie in every cell, missing ones too: its share in the block.

        In signed data it is the chance that a tie is positive and not negative.
        """
        return prediction.predicted(self)

    def parts(self) -> Iterable[Part]:
        return screen.parts(self)

    def details(self) -> Page:
        """Every member of every cluster, the whole image, and the record of the run."""
        return Page(summary.parts(self))

    def tables(self) -> dict[str, Table]:
        """For `blockfit.data.write_table`: "members", "image" and "column-members"."""
        return fit_tables.tables(self)

    def fields(self) -> dict[str, Any]:
        return storage.encode(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**storage.decode(saved))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return read_result(path, cls.from_dict)

    def __repr__(self) -> str:
        return f"<Fit {summary.headline(self)}>"
