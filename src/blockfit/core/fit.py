"""The result of fitting or scoring a blockmodel."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import pandas as pd

from blockfit.core import fit_tables, prediction, screen, storage, summary
from blockfit.core.fit_record import FitRecord
from blockfit.core.result import Loadable, Page, Part
from blockfit.core.table import Table


class Fit(FitRecord, Loadable):
    __doc__ = FitRecord.__doc__

    def predict(self) -> pd.DataFrame:
        """Estimate the chance of a positive tie in every cell, missing ones too.

        It is the share of such ties in the cell's block, with half a tie of each kind added. In
        signed data it is the chance that a tie is positive and not negative.

        Returns
        -------
        DataFrame
            The chances, labelled as the data are. A categorical fit has none.
        """
        return prediction.predicted(self)

    def parts(self) -> Iterable[Part]:
        return screen.parts(self)

    def details(self) -> Page:
        """List every member of every cluster, the whole image, and the record of the run."""
        return Page(summary.parts(self))

    def tables(self) -> dict[str, Table]:
        """Give the tables "members", "image" and "column-members", for `data.write_table`."""
        return fit_tables.tables(self)

    def fields(self) -> dict[str, Any]:
        return storage.encode(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild a fit from plain values.

        Parameters
        ----------
        saved : dict
            What `to_dict` gave.

        Returns
        -------
        Fit
            The fit, without its data.
        """
        return cls(**storage.decode(saved))

    def __repr__(self) -> str:
        return f"<Fit {summary.headline(self)}>"
