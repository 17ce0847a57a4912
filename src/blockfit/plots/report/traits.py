"""What sets a cluster apart, from its profile."""

from collections.abc import Iterator

import pandas as pd

from blockfit.analysis.profiling.profiles import DIVIDES_SHOWN, VALUES_SHOWN, ModeProfile
from blockfit.analysis.profiling.traits import ISSUES, WORDS
from blockfit.core.wording import percent
from blockfit.plots.report.subject import Subject
from blockfit.plots.report.votes import as_cast


def traits(profile: ModeProfile, cluster: int, most: int = VALUES_SHOWN) -> list[str]:
    """A sentence on each value that is clearly commoner in the cluster, the most telling first."""
    table = profile.make_up
    marked = table[(table["cluster"] == cluster + 1) & table["marked"].astype(bool)]
    texts = []
    for each in marked.sort_values("phi", ascending=False, kind="stable").head(most).itertuples():
        what = {
            WORDS: f"have “{each.value}” in their title",
            ISSUES: f"are on the issue “{each.value}”",
        }.get(each.attribute, f"have {each.attribute} “{each.value}”")
        here, elsewhere = percent(each.share), percent(each.elsewhere)
        texts.append(f"Of its members, {here} {what}, against {elsewhere} elsewhere.")
    return texts


def about(
    subject: Subject, profile: ModeProfile, mode: int, cluster: int
) -> Iterator[tuple[str, list[str]]]:
    """Lines, each with the list that follows it."""
    name = profile.clusters.loc[cluster + 1, "name"]
    if subject.fit.cluster_names(mode)[cluster].isdecimal() and not name.startswith("Like "):
        yield f"A possible name, from what its members share, is “{name}”.", []
    for text in traits(profile, cluster):
        yield text, []
    for each in profile.measures[profile.measures["cluster"] == cluster + 1].itertuples():
        means = f"{each.mean:.4g}, against {each.elsewhere:.4g} elsewhere"
        yield f"Its mean {each.attribute} is {means}.", []
    divides = profile.divides[profile.divides["cluster"] == cluster + 1]
    for neighbour, items in divides.groupby("neighbour", sort=False):
        heading = subject.headings[mode][neighbour - 1]
        gaps = [_gap(subject, mode, each) for _, each in items.head(DIVIDES_SHOWN).iterrows()]
        yield f"Where it differs most from {heading}:", gaps


def _gap(subject: Subject, mode: int, divide: pd.Series) -> str:
    fit = subject.fit
    if subject.answers is not None and not fit.one_mode:
        item = fit.labels[1 - mode].get_loc(divide["item"])
        here, there = (
            as_cast(subject, mode, divide[side] - 1, item) for side in ("cluster", "neighbour")
        )
    elif fit.approach == "binary":
        here, there = (
            f"{percent(divide['mean'])} have a tie",
            f"{percent(divide['neighbour_mean'])} do",
        )
    else:
        here, there = (
            f"the mean tie is {divide['mean']:z.3g}",
            f"it is {divide['neighbour_mean']:z.3g}",
        )
    return f"{subject.titled(1 - mode, divide['item'])}: here {here}; there {there}."
