"""What each cluster is about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from blockfit.analysis.fits import problem_of, with_data
from blockfit.analysis.profiling.centres import Centres
from blockfit.analysis.profiling.naming import proposed_names
from blockfit.analysis.profiling.traits import ISSUES, WORDS, traits
from blockfit.analysis.results import records
from blockfit.core import finding, screen
from blockfit.core.checks import whole
from blockfit.core.fit import Fit
from blockfit.core.result import Part, Result, grid
from blockfit.core.table import Table, table_of
from blockfit.core.wording import capital, percent
from blockfit.data.attributes import attributes_of, by_label
from blockfit.data.options import listing
from blockfit.errors import InputError

DIVIDES_SHOWN, VALUES_SHOWN, TITLE_LENGTH, NAME_LENGTH = 3, 4, 60, 30
_DIVIDES = ["cluster", "neighbour", "item", "title", "mean", "neighbour_mean", "difference"]


class ModeProfile(NamedTuple):
    """The tables of one mode. Clusters count from 1.

    clusters: each one's size, its proposed name, and its most typical members.
    members: each unit's cluster, and its distance from the means of that cluster.
    divides: for each cluster and its two nearest, the items on which their mean ties differ most.
    make_up: each value of each attribute, issues and title words included: its count and share in
        the cluster, its share elsewhere, their phi coefficient, and whether it is `marked` as
        over-represented. Of title words only the marked ones are listed.
    measures: each numeric attribute's mean in the cluster and elsewhere, and Cohen's d.
    effects: how closely each attribute goes with the whole partition.
    """

    clusters: pd.DataFrame
    members: pd.DataFrame
    divides: pd.DataFrame
    make_up: pd.DataFrame
    measures: pd.DataFrame
    effects: pd.DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class Profile(Result):
    """What sets each cluster of a fit apart, as `profile` gives it.

    Each mode has a `ModeProfile`, with the tables `clusters`, `members`, `divides`, `make_up`,
    `measures` and `effects`. Its own help describes them.

    Attributes
    ----------
    fit : Fit
        The fit that is described.
    rows, columns : ModeProfile
        The tables of each mode; the same ones twice for one-mode data.
    by : sequence of str
        The attributes that were asked for, if any.
    """

    fit: Fit
    rows: ModeProfile
    columns: ModeProfile
    by: Sequence[str] = ()

    def named(self) -> Fit:
        """Give the fit with the proposed name for each cluster that has no name yet."""
        names = []
        for mode, tables in enumerate((self.rows, self.columns)):
            given = self.fit.cluster_names(mode)
            names.append(
                {
                    number: name
                    for number, name in tables.clusters["name"].items()
                    if given[number - 1] == str(number) and name not in given
                }
            )
        return self.fit.named(*names)

    def lines(self, mode: int, cluster: int) -> list[str]:
        """Say in words what sets one cluster apart.

        Parameters
        ----------
        mode : {0, 1}
            0 for the rows, 1 for the columns.
        cluster : int
            The cluster's number, from 1.

        Returns
        -------
        list of str
            Its typical members, its make-up, and what divides it from its neighbours.
        """
        tables = (self.rows, self.columns)[mode]
        typical = tables.clusters.loc[cluster, "typical"]
        titles = _titles(self.fit, mode)
        members = [_titled(label, titles.get(label)) for label in typical]
        lines = [_list("Most typical", members, any(map(titles.get, typical)))]
        make_up = tables.make_up[tables.make_up["cluster"] == cluster]
        if mode:  # a roll call's session or flag is news only where it stands out
            wanted = [*self.by, *make_up["attribute"][make_up["marked"]]]
            make_up = make_up[make_up["attribute"].isin(wanted)]
        lines += _trait_lines(make_up)
        for each in tables.measures[tables.measures["cluster"] == cluster].itertuples():
            lines.append(
                f"Mean {each.attribute}: {each.mean:.4g}, against {each.elsewhere:.4g} elsewhere "
                f"(d = {each.d:z.2f})"
            )
        divides = tables.divides[tables.divides["cluster"] == cluster]
        for neighbour, items in divides.groupby("neighbour", sort=False):
            gaps = [
                f"{_titled(each.item, each.title)}, {self._figure(each.mean)} against "
                f"{self._figure(each.neighbour_mean)}"
                for each in items.head(DIVIDES_SHOWN).itertuples()
            ]
            other = (
                f"{self.fit.nouns.cluster(mode).one} {self.fit.cluster_names(mode)[neighbour - 1]}"
            )
            lines.append(_list(f"Divided from {other} by", gaps, items["title"].any()))
        return lines

    @cached_property
    def _yes_or_no(self) -> bool:
        """Whether every vote is for or against, so that a mean tells the share in favour."""
        network = self.fit.network
        if network is None or self.fit.approach != "signed" or self.fit.nouns.cell.one != "vote":
            return False
        is_whole = network.stored_count == np.prod(network.shape)
        return bool(is_whole and (np.isnan(network.stored) | (abs(network.stored) == 1)).all())

    def _figure(self, mean: float) -> str:
        return percent((1 + mean) / 2) if self._yes_or_no else f"{mean:z.2f}"

    @property
    def _scale(self) -> str:
        if self._yes_or_no:
            return f"the share of {screen.type_words(self.fit)['P']} votes in each"
        return "the mean tie of each" + {
            "signed": ", which for votes runs from -1 (all against) to 1 (all in favour)",
            "binary": ", which is its share of ties",
        }.get(self.fit.approach, "")

    @property
    def key(self) -> str:
        """How to read the figures in `lines`."""
        return (
            f"The figures beside what divides two {self.fit.nouns.cluster(0).many} are "
            f"{self._scale}. Phi, Cramér's V and eta squared are 0 for no link and 1 for a perfect "
            "one. The names are proposals: read the members before you use them."
        )

    def tables(self) -> dict[str, Table]:
        """Give tables of each cluster's name and typical members, and of what divides them."""
        found = {}
        for mode, prefix in enumerate(("", "column-")):
            tables, kind = (self.rows, self.columns)[mode], finding.cluster_noun(self.fit, mode)
            names = dict(enumerate(self.fit.cluster_names(mode), 1))
            cluster = finding.headings(self.fit, mode)[1], names.__getitem__
            data = tables.clusters.reset_index()
            data["typical"] = ["; ".join(map(str, each)) for each in data["typical"]]
            found[f"{prefix}clusters"] = table_of(
                f"What the {kind.many} are",
                "The most typical members are those nearest to the mean of all members.",
                data,
                {"cluster": cluster, "size": capital(self.fit.nouns.units[mode].many)}
                | {"name": "Proposed name", "typical": "Most typical members"},
            )
            found[f"{prefix}divides"] = table_of(
                f"What divides each {kind.one} from those nearest to it",
                f"The figures are {self._scale}.",
                tables.divides,
                {"cluster": cluster, "neighbour": ("Other", names.__getitem__)}
                | {"item": finding.headings(self.fit, 1 - mode)[0], "title": "Title"}
                | {"mean": ("Own", self._figure), "neighbour_mean": ("Other's", self._figure)},
            )
        return found

    def parts(self) -> Iterable[Part]:
        for mode, units in enumerate(self.fit.nouns.units[: len(self.fit.mode_nouns)]):
            tables, given = (self.rows, self.columns)[mode], self.fit.cluster_names(mode)
            kind = finding.cluster_noun(self.fit, mode)
            for number, size, name in tables.clusters[["size", "name"]].itertuples():
                own = "" if given[number - 1] == str(number) else f", {given[number - 1]}"
                heading = f"{kind.one.capitalize()} {number}{own} ({units.counted(size)})."
                yield "\n  ".join([f"{heading} Proposed name: {name}", *self.lines(mode, number)])
            if len(tables.effects):
                title = f"How closely each attribute goes with the {kind.many}"
                shown = {"attribute": "Attribute", "measure": "Measure"}
                yield grid(
                    table_of(title, "", tables.effects, {**shown, "effect": ("Link", ".2f")})
                )
        yield self.key

    def fields(self) -> dict[str, Any]:
        return {
            name: {part: records(table) for part, table in tables._asdict().items()}
            for name, tables in (("rows", self.rows), ("columns", self.columns))
        }


def profile(
    fit: Fit,
    data: Any = None,
    *,
    join: Any = None,
    join_columns: Any = None,
    by: str | Sequence[str] | None = None,
    top: int = 5,
) -> Profile:
    """Describe each cluster, and propose a name for it.

    Parameters
    ----------
    fit : Fit
        The fitted blockmodel.
    data : Network, path or DataFrame, optional
        The fit's data, needed only if it was loaded and they are not at their recorded path.
    join, join_columns : path, DataFrame or Series, optional
        More attributes of the rows, or of the columns. The labels are its index or one of its
        columns.
    by : str or sequence of str, optional
        The attributes to use. By default, all that do not merely identify a unit.
    top : int, default 5
        How many typical members and dividing items to list.

    Returns
    -------
    Profile
        Each cluster's typical members and make-up, and what divides it from its neighbours.

    Raises
    ------
    InputError
        If the data cannot be found, or have no attribute that `by` names.

    See Also
    --------
    refine : Look inside one cluster.

    Examples
    --------
    >>> import blockfit
    >>> fit = blockfit.fit("example:supreme-court", blockfit.Blockmodel(k=(2, 2)), seed=1)
    >>> sorted(blockfit.analysis.profile(fit).rows.clusters["size"])
    [4, 5]
    """
    fit, top = with_data(fit, data), whole(top, "top", 1)
    if fit.one_mode and join_columns is not None:
        raise InputError("One-mode data have one set of units, so one table can be joined.")
    tables = (join, join_columns)[: len(fit.mode_nouns)]
    known = [_attributes(fit, mode, table) for mode, table in enumerate(tables)]
    by = [by] if isinstance(by, str) else by
    names = list(dict.fromkeys(name for table in known for name in table))
    if unknown := [name for name in by or () if name not in names]:
        have = f"They have {listing(names)}." if names else "They have none; join a table."
        raise InputError(f"The units have no attribute {listing(unknown)}. {have}")
    undirected = problem_of(fit).relation.undirected
    modes = [
        _mode_profile(fit, mode, Centres(fit, mode, undirected), table, by, top)
        for mode, table in enumerate(known)
    ]
    return Profile(fit, modes[0], modes[-1], by or ())


def _attributes(fit: Fit, mode: int, joined: Any) -> pd.DataFrame:
    """A joined column replaces the data's own of that name."""
    known = attributes_of(fit.network, fit.labels[mode], mode)
    if joined is None:
        return known
    joined = by_label(joined, fit.labels[mode], fit.mode_nouns[mode])
    return known.drop(columns=joined.columns, errors="ignore").join(joined)


def _mode_profile(
    fit: Fit, mode: int, centres: Centres, known: pd.DataFrame, by: Sequence[str] | None, top: int
) -> ModeProfile:
    cluster, labels = fit.partition[mode], fit.labels[mode].rename("label")
    members = pd.DataFrame({"cluster": cluster + 1, "distance": centres.distances()}, labels)
    ranked = members.round(12).sort_values("distance", kind="stable")
    typical = [part.index[:top].tolist() for _, part in ranked.groupby("cluster")]
    asked = None if by is None else [name for name in dict.fromkeys(by) if name in known]
    make_up, measures, effects = traits(known, cluster, asked)
    titles = _titles(fit, mode)
    exemplars = [_titled(first, titles.get(first), NAME_LENGTH) for first, *_ in typical]
    clusters = pd.DataFrame(
        {
            "size": centres.sizes,
            "name": proposed_names(make_up, exemplars),
            "typical": typical,
        },
        pd.RangeIndex(1, len(typical) + 1, name="cluster"),
    )
    divides = pd.DataFrame(_divides(centres, _titles(fit, 1 - mode), top), columns=_DIVIDES)
    make_up, measures = (each.assign(cluster=each["cluster"] + 1) for each in (make_up, measures))
    return ModeProfile(clusters, members, divides, make_up, measures, effects)


def _divides(centres: Centres, titles: dict[Any, str], top: int) -> Iterator[tuple[Any, ...]]:
    """A resolution that recurs under one title is listed once."""
    for cluster, means in enumerate(centres.means):
        for other in centres.neighbours(cluster):
            seen: set[Any] = set()
            for at in centres.dividing(cluster, other):
                item, here, there = centres.items[at], means[at], centres.means[other, at]
                if (key := (title := titles.get(item, "")).casefold() or at) not in seen:
                    seen.add(key)
                    yield cluster + 1, other + 1, item, title, here, there, here - there
                if len(seen) == top:
                    break


def _titles(fit: Fit, mode: int) -> dict[Any, str]:
    known = attributes_of(fit.network, fit.labels[mode], mode)
    return known["title"].dropna().astype(str).to_dict() if "title" in known else {}


def _titled(label: Any, title: str | None, most: int = TITLE_LENGTH) -> str:
    if not (title := " ".join((title or "").split())):
        return str(label)
    return f"{label} ({title if len(title) <= most else title[: most - 3].rstrip() + '...'})"


def _list(opening: str, texts: list[str], is_long: bool) -> str:
    return "\n    ".join([f"{opening}:", *texts]) if is_long else f"{opening}: {'; '.join(texts)}"


def _trait_lines(make_up: pd.DataFrame) -> Iterator[str]:
    for attribute, values in make_up.groupby("attribute", sort=False):
        is_tag = attribute in (WORDS, ISSUES)
        values = values[values["marked"]] if is_tag else values
        values = values.sort_values("phi" if is_tag else "share", ascending=False, kind="stable")
        texts = [
            f"{each.value} {each.share:.0%}"
            + f" (elsewhere {each.elsewhere:.0%}, phi {each.phi:.2f})" * bool(each.marked)
            for each in values.head(VALUES_SHOWN).itertuples()
        ]
        if texts:
            opening = {WORDS: "Over-represented title words", ISSUES: "Over-represented issues"}
            yield f"{opening.get(attribute, f'By {attribute}')}: {'; '.join(texts)}"
