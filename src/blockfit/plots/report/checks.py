"""How sure a finding is: resampling, rival partitions and chance, in the data's own nouns."""

from collections.abc import Iterator

import numpy as np

from blockfit.analysis.diagnostics.judging import Judgement
from blockfit.analysis.inference.resampling import STABLE_JACCARD
from blockfit.analysis.inference.stability import FIRM, Confidence, scheme
from blockfit.analysis.results import counted
from blockfit.core.wording import capital, number, percent, rounded_down, spelled
from blockfit.plots.report.phrases import agreeing, sentences, series
from blockfit.plots.report.subject import Subject
from blockfit.plots.report.table import Column, Table


def _stable_clusters(subject: Subject, confidence: Confidence, mode: int) -> str:
    noun, stable = subject.cluster_noun(mode), confidence.clusters(mode)["stable"].to_numpy()
    if stable.all():
        return f"Every {noun.one} is stable."
    if not stable.any():
        return f"No {noun.one} is stable."
    weak = [heading for heading, ok in zip(subject.headings[mode], stable, strict=True) if not ok]
    return (
        f"Of the {noun.counted(len(stable))}, {stable.sum()} {agreeing(stable.sum(), 'is', 'are')} "
        f"stable, but {series(weak, 10)} {agreeing(len(weak), 'is', 'are')} not."
    )


def _loose_units(subject: Subject, confidence: Confidence, named: int) -> str:
    unit, cluster = subject.nouns.units[subject.voters], subject.cluster_noun(subject.voters).one
    kept = confidence.stability(subject.voters)
    if not len(loose := kept[kept < FIRM].sort_values(kind="stable")):
        return f"Every {unit.one} kept its {cluster} at least {FIRM:.0%} of the time."
    least = series(f"{label} ({percent(x)})" for label, x in loose.head(named).items())
    which = f"{', above all' if len(loose) > named else ':'} {least}" * bool(named)
    return (
        f"Of the {unit.counted(len(kept))}, {len(loose):,} kept "
        f"{agreeing(len(loose), 'its', 'their')} {cluster} less than {FIRM:.0%} of the time{which}."
    )


def stability(subject: Subject, confidence: Confidence, named: int = 5) -> str:
    """Of both modes, since a divide means little if its group falls apart when resampled."""
    texts = [
        _stable_clusters(subject, confidence, subject.voters),
        _loose_units(subject, confidence, named),
    ]
    if not subject.fit.one_mode:
        items = 1 - subject.voters
        texts += [
            f"The {subject.cluster_noun(items).many} were checked in the same way, except that "
            f"each resample {scheme(confidence, subject.nouns, items)}.",
            _stable_clusters(subject, confidence, items),
        ]
    return sentences(*texts)


def resampled(subject: Subject, confidence: Confidence | None) -> str:
    if confidence is None:
        return f"Stability was not measured for this page. {_run('confidence')} measures it."
    noun = subject.cluster_noun(subject.voters)
    drawn = scheme(confidence, subject.nouns, subject.voters)
    return sentences(
        f"The model was fitted again to {counted(confidence.resamples, 'resample')} of the data"
        f"{', until that was interrupted' * confidence.interrupted}.",
        f"Each resample {drawn}. A {noun.one} is called stable if much the same members come back "
        "together.",
        stability(subject, confidence),
    )


def _run(command: str) -> str:
    library = {"validate": "cross_validate"}.get(command, command)
    return spelled(f"The command “blockfit {command}”", f"The function analysis.{library}")


def noise(judgement: Judgement) -> str:
    test = judgement.test
    if test is None or not test.conclusive:
        return judgement.verdict
    as_good = round(test.p_value * (1 + len(test.shuffled))) - 1
    evidence = (
        f"When the data were shuffled {len(test.shuffled)} times, {as_good or 'none'} of the "
        f"shuffles could be fitted as well (p = {test.p_value:.2g})."
    )
    if test.structured:
        return f"The data are more than noise. {evidence}"
    return f"There is no evidence that the data are more than noise. {evidence}"


def not_separate(subject: Subject) -> str:
    mode = subject.voters
    units, clusters = subject.nouns.units[mode].many, subject.cluster_noun(mode).many
    return sentences(
        f"Nothing here shows that the {clusters} are separate groups. If the {units} lay along a "
        "smooth scale, the model would still cut them up, and the pieces could be stable and more "
        "than noise.",
        f"{_run('validate')} tests for that." * (subject.fit.approach in ("signed", "binary")),
    )


def better_partition(judgement: Judgement) -> str:
    """Empty unless the checks met one."""
    least = min(judgement.rivals.least, judgement.test.observed if judgement.test else np.inf)
    if least >= judgement.fit.criterion * (1 - 1e-11):
        return ""
    return (
        f"A better partition exists, since a later search reached a criterion of {number(least)}."
    )


def out_of_line(subject: Subject, judgement: Judgement) -> str:
    units = judgement.columns if subject.voters else judgement.rows
    if "rate" not in units or not judgement.inconsistent:
        return ""
    worst = units["rate"].nlargest(3).loc[lambda rate: rate > 0]
    whole = [f" of its {subject.nouns.cell.many}{' that count' * subject.has_idle_zeros}", "", ""]
    rates = series(
        f"{label} ({percent(rate)}{of})"
        for (label, rate), of in zip(worst.items(), whole, strict=False)
    )
    return f"The pattern is broken most often by {rates}."


def shuffled(judgement: Judgement) -> str:
    if (test := judgement.test) is None or not test.conclusive:
        return judgement.verdict
    return (
        f"A permutation test fitted the model to {len(test.shuffled)} shuffled copies of the data, "
        f"with the same row and column totals. Their criteria run from {test.shuffled.min():.6g} "
        f"to {test.shuffled.max():.6g}, and the data reach {test.observed:.6g} by the same short "
        f"search. The p-value, {test.p_value:.2g}, is the share of all {len(test.shuffled) + 1} "
        "arrays that are fitted at least as well as the data."
    )


def firmness(subject: Subject, confidence: Confidence) -> Iterator[Table]:
    for mode in subject.modes:
        noun, clusters = subject.cluster_noun(mode).one, confidence.clusters(mode)
        columns = [
            Column(capital(noun)),
            Column(capital(subject.nouns.units[mode].many)),
            Column(
                "Jaccard index",
                f"The members that it shares with the most similar {noun} of a resample, divided "
                "by those that are in either, on average. It is 1 if it always comes back whole.",
            ),
            Column("Stable", f"Whether that index is {STABLE_JACCARD} or more."),
            Column("Stability", f"How often its members keep their {noun}, on average."),
        ]
        rows: list = [
            [
                heading,
                f"{each['size']:,}",
                f"{rounded_down(each['jaccard']):.2f}",
                "yes" if each["stable"] else "no",
                percent(each["stability"]),
            ]
            for heading, each in zip(
                subject.headings[mode], clusters.to_dict("records"), strict=True
            )
        ]
        yield Table(f"The stability of each {noun}", columns, rows)


def chance(subject: Subject, judgement: Judgement) -> Table:
    ari = (
        "The adjusted Rand index, which is 1 if a random partition agrees with this one, and 0 if "
        "it agrees only by chance."
    )
    columns = [
        Column("Random partitions with"),
        Column("Mean criterion"),
        Column(
            "PRE",
            "The proportional reduction of error: the share of a random partition's criterion "
            "that the fit removes. A fit to pure noise also removes much, so it is no test.",
        ),
        *(Column(f"ARI, {subject.nouns.units[mode].many}") for mode in subject.modes),
    ]
    rows: list = [
        [kind, f"{mean:.6g}", *("-" if np.isnan(value) else f"{value:z.3f}" for value in indices)]
        for kind, mean, *indices in judgement.chance.itertuples()
    ]
    marks = {"ARI": ari, "Sizes": "The random clusters are equally large, or as large as these."}
    return Table("Random partitions", columns, rows, marks=tuple(marks.items()))
