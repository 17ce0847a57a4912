"""A paragraph that can go into a paper's methods section as it is."""

from collections.abc import Iterator

import numpy as np

from blockfit.analysis.diagnostics.judging import Judgement
from blockfit.analysis.inference.resampling import STABLE_JACCARD
from blockfit.analysis.inference.stability import Confidence, scheme
from blockfit.analysis.results import counted
from blockfit.core.blockmodel import Blockmodel
from blockfit.core.constraints import NONE, Constraints
from blockfit.core.joint_fit import JointFit
from blockfit.core.nouns import Noun
from blockfit.core.rescoring import problem_for
from blockfit.plots.report import checks
from blockfit.plots.report.methods.model import APPROACHES, constraint_sentences, model_sentences
from blockfit.plots.report.methods.run import run_sentences, software
from blockfit.plots.report.methods.source import data_sentences
from blockfit.plots.report.phrases import sentences, series
from blockfit.plots.report.subject import Subject


def fit_methods(subject: Subject) -> str:
    fit = subject.fit
    return sentences(*_relation(subject), *run_sentences(fit), software(fit.description.versions))


def judged_methods(subject: Subject, judgement: Judgement, confidence: Confidence | None) -> str:
    return sentences(
        *_relation(subject),
        *run_sentences(subject.fit),
        checks.better_partition(judgement),
        *_chance(judgement),
        *(_stability(subject, confidence) if confidence else ()),
        software(subject.fit.description.versions, with_checks=True),
    )


def joint_methods(fit: JointFit, subjects: dict[str, Subject]) -> str:
    texts = [
        f"We fitted {len(subjects)} relations together, with one partition of each set of units."
    ]
    for name, subject in subjects.items():
        start, end = fit.model.modes[name][0], fit.model.modes[name][1]
        ends = f"among the {start}" if start == end else f"from the {start} to the {end}"
        texts += [f"The relation “{name}” holds ties {ends}.", *_relation(subject)]
    rules = {
        mode: each
        for name, model in fit.model.for_relations(subjects).items()
        for mode, each in zip(fit.model.modes[name], _constraints(model), strict=True)
        if each != NONE
    }
    for mode, each in rules.items():
        if told := list(constraint_sentences(each, Noun.of("unit"), Noun.of("cluster"))):
            texts += [f"The clusters of the {mode} were constrained.", *told]
    weights = series(f"{weight:g} for “{name}”" for name, weight in fit.weights.items())
    return sentences(
        *texts,
        f"The joint criterion is the sum of the relations' criteria, with the weights {weights}.",
        *run_sentences(fit),
        software(next(iter(subjects.values())).fit.description.versions),
    )


def _relation(subject: Subject) -> Iterator[str]:
    fit, nouns, model = subject.fit, subject.nouns, subject.fit.model
    yield from data_sentences(fit.provenance, nouns)
    units = [nouns.units[mode].counted(len(fit.labels[mode])) for mode in subject.modes]
    data = (
        f"a one-mode network of {units[0]}" if fit.one_mode else f"an array of {' by '.join(units)}"
    )
    clusters = [
        subject.cluster_noun(mode).counted(len(subject.sizes[mode])) for mode in subject.modes
    ]
    if not fit.one_mode and nouns.cluster(0) != nouns.cluster(1):
        clusters = [
            f"{text} of {unit.many}" for text, unit in zip(clusters, nouns.units, strict=True)
        ]
    yield f"We analysed {data}, and fitted {APPROACHES[fit.approach]} with {series(clusters)}."
    if nouns.cell.one == "vote" and not fit.one_mode:
        bloc, group = (subject.cluster_noun(at).one for at in (subject.voters, 1 - subject.voters))
        ties = ", and each is a tie with the sign of its code" * (fit.approach == "signed")
        yield f"The votes of one {bloc} on one {group} form a block{ties}."
    if model.k is None and model.image == "balance" and fit.method != "score":
        yield "The number of clusters was not fixed in advance."
    relation = problem_for(fit, subject.network, answers=True).relation
    yield from model_sentences(model, fit.approach, relation.diagonal if fit.one_mode else None)
    if fit.one_mode and relation.undirected:
        yield "The ties are undirected, so each counts twice, once in each direction."
    for mode, rules in zip(subject.modes, _constraints(model), strict=False):
        yield from constraint_sentences(rules, nouns.units[mode], subject.cluster_noun(mode))
    if missing := int(np.isnan(subject.network.stored).sum()):
        yield f"The criterion leaves out {counted(missing, 'missing cell')}."


def _constraints(model: Blockmodel) -> tuple[Constraints, Constraints]:
    return model.row_constraints, model.column_constraints


def _chance(judgement: Judgement) -> Iterator[str]:
    if not np.isnan(pre := judgement.chance["pre"]).any():
        yield (
            f"The proportional reduction of error is {pre.iloc[0]:z.2f} against random partitions "
            f"with even cluster sizes, and {pre.iloc[1]:z.2f} against those with the fitted sizes."
        )
    if (test := judgement.test) is not None and test.conclusive:
        yield (
            f"In a permutation test with the seed {test.seed}, we refitted the model to "
            f"{len(test.shuffled)} shuffled arrays with the same row and column totals, and to the "
            f"data, each by {counted(test.runs, 'run')} of the local search. The mean criterion "
            f"was {test.shuffled.mean():.6g} for the shuffled arrays, against {test.observed:.6g} "
            f"for the data (p = {test.p_value:.2g})."
        )


def _stability(subject: Subject, confidence: Confidence) -> Iterator[str]:
    noun = subject.cluster_noun(subject.voters).one
    yield (
        "To measure stability, we refitted the model to "
        f"{counted(confidence.resamples, 'resample')} with the seed {confidence.seed}. "
        f"Each resample {scheme(confidence, subject.nouns, subject.voters)}. "
        f"We call a {noun} stable if its mean Jaccard index with the most similar {noun} of each "
        f"resample is at least {STABLE_JACCARD}."
    )
    yield checks.stability(subject, confidence, named=0)
