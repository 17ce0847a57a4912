"""What a study found, as tables and figures."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from blockfit.core.files import PathLike, write_text
from blockfit.data.paper.latex import latex
from blockfit.data.table_writers import write_table
from blockfit.errors import InputError
from blockfit.experiments.running.results import make_folder, read_about, read_results
from blockfit.experiments.summaries import comparisons, markup, measures, tables
from blockfit.experiments.summaries.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Summary:
    """What a study found, as tables and figures.

    Attributes
    ----------
    rows : DataFrame
        The rows of results.csv, with columns added such as `proved` (the optimum is known), `hit`
        (this run reached it) and `best` (it reached the best known value).
    about : dict
        The content of environment.json; empty if only rows were summarized.
    """

    rows: pd.DataFrame
    about: dict[str, Any]

    def headline_tables(self) -> list[Table]:
        """List the tables that `blockfit experiment run` prints."""
        makers = [tables.published, tables.solvers, tables.gaps, tables.failures]
        own = [
            Table(title, table["note"], pd.DataFrame(table["data"], columns=table["columns"]))
            for title, table in self.about.get("tables", {}).items()
        ]
        return own + [table for make in makers for table in make(self.rows)]

    def tables(self) -> list[Table]:
        """List all the tables, the headline ones first."""
        makers = [tables.restarts, tables.effects, tables.cells]
        makers += [comparisons.run_times, comparisons.paired_tests]
        return self.headline_tables() + [table for make in makers for table in make(self.rows)]

    def figures(self) -> dict[str, Figure]:
        """Draw the figures, and give them in a dict by name."""
        from blockfit.experiments.summaries.figures import figures

        return figures(self.rows)

    def to_markdown(self, brief: bool = False) -> str:
        """Give the summary as Markdown.

        Parameters
        ----------
        brief : bool, default False
            Keep only the headline tables.

        Returns
        -------
        str
            The text.
        """
        parts = [f"# {markup.markdown_text(self.about.get('title', 'Study'))}\n"]
        if not self.about.get("complete", True):
            parts.append("The study is unfinished; run it again to resume.\n")
        parts += map(markup.markdown, self.headline_tables() if brief else self.tables())
        if not brief:
            parts += [markup.markdown_text(line) + "\n" for line in self._machines()]
        return "\n".join(parts)

    def to_latex(self) -> str:
        """Give all the tables as LaTeX text."""
        return latex(self.tables())

    def save(self, folder: PathLike, figure_format: str = "png") -> None:
        """Write summary.md, summary.tex, summary.docx and figures/ into a folder.

        Parameters
        ----------
        folder : str or path
            It is made if need be.
        figure_format : {"png", "svg", "pdf"}, default "png"
            The format of the figures.
        """
        from blockfit.plots.style import save_figure

        folder, links = Path(folder), []
        make_folder(folder)
        for name, figure in self.figures().items():
            make_folder(folder / "figures")
            save_figure(figure, folder / "figures" / f"{name}.{figure_format}")
            links.append(f"\n![{name}](figures/{name}.{figure_format})\n")
        write_text(folder / "summary.md", self.to_markdown() + "".join(links))
        write_text(folder / "summary.tex", self.to_latex())
        write_table(self.tables(), folder / "summary.docx")

    def __str__(self) -> str:
        return self.to_markdown(brief=True)

    _repr_markdown_ = to_markdown

    def _machines(self) -> list[str]:
        return [
            f"Run on {machine['processor']} ({machine['cores']} cores, {machine['system']}) with "
            + ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
            + "."
            for machine in self.about.get("machines", [])
        ]


def summarize(results: PathLike | pd.DataFrame) -> Summary:
    """Summarize the results of a study.

    Parameters
    ----------
    results : str, path or DataFrame
        A study's folder, or any selection of the rows of its results.

    Returns
    -------
    Summary
        It prints its headline tables.
    """
    about: dict[str, Any] = {}
    if not isinstance(results, pd.DataFrame):
        results, about = read_results(results), read_about(results)
    if results.empty:
        raise InputError("There are no results to summarize yet.")
    if (twice := results.duplicated(["instance", "method"])).any():
        raise InputError(
            f"The results hold instance {results['instance'][twice].iloc[0]} twice for one method. "
            "To pool studies, give each one's instances names of their own."
        )
    return Summary(measures.marked(results.reset_index(drop=True)), about)
