"""The page for a fit of one relation, with its checks."""

import pandas as pd

from blockfit.analysis.diagnostics.judging import Judgement
from blockfit.analysis.inference.stability import Confidence, scheme
from blockfit.analysis.profiling.profiles import profile
from blockfit.core import finding
from blockfit.plots.report import checks, opening
from blockfit.plots.report.array import array
from blockfit.plots.report.divides import divides
from blockfit.plots.report.members import members, portraits
from blockfit.plots.report.methods import judged_methods
from blockfit.plots.report.methods.source import source_line
from blockfit.plots.report.page import rendered
from blockfit.plots.report.pattern import pattern
from blockfit.plots.report.phrases import agreeing, sentences
from blockfit.plots.report.record import fit_record
from blockfit.plots.report.subject import MOST_CLUSTERS, Subject


def judged_html(judgement: Judgement, confidence: Confidence | None, title: str | None) -> str:
    # The judgement's fit has every optimum that was met, so that the page has one count.
    subject = Subject(judgement.fit)
    fit, better = subject.fit, checks.better_partition(judgement)
    about = profile(fit) if max(map(len, subject.sizes)) <= MOST_CLUSTERS else None
    profiles = (about.rows, about.columns) if about else (None, None)
    stable = [
        confidence.clusters(mode)["stable"].tolist() if confidence else None
        for mode in subject.modes
    ]
    test, voters = judgement.test, subject.voters
    is_noise = test is not None and test.conclusive and not test.structured
    return rendered(
        "report/templates/fit.html",
        title=title or opening.title(subject),
        subtitle=source_line(fit.provenance),
        tiles=_tiles(subject, judgement, stable[voters]),
        blocs=subject.nouns.cluster(voters).many,
        cell=subject.nouns.cell.one,
        lead=sentences(opening.lead(subject), checks.out_of_line(subject, judgement)),
        doubts=[text for text in (checks.noise(judgement) * is_noise, better) if text],
        portraits=portraits(subject, voters, profiles[voters], stable[voters]),
        divides=divides(subject),
        sureness=[
            checks.resampled(subject, confidence),
            sentences(checks.noise(judgement), checks.not_separate(subject)),
        ],
        proof=opening.proof(fit, finding.criterion(fit), better),
        pattern=pattern(subject),
        array=array(subject),
        modes=[
            members(subject, at, _figures(judgement, confidence, at), profiles[at], stable[at])
            for at in subject.modes
        ],
        resampled=[
            f"{confidence.sentence(at)} Each resample {scheme(confidence, subject.nouns, at)}."
            for at in subject.modes
            if confidence
        ],
        firmness=list(checks.firmness(subject, confidence)) if confidence else [],
        rivals=judgement.stability,
        shuffled=checks.shuffled(judgement),
        chance=checks.chance(subject, judgement),
        methods=judged_methods(subject, judgement, confidence),
        record=fit_record(fit),
    )


def _tiles(subject: Subject, judgement: Judgement, stable: list[bool] | None) -> list[opening.Tile]:
    tiles = opening.fit_tiles(subject)
    if stable is not None:
        noun, count = subject.cluster_noun(subject.voters), sum(stable)
        clusters = f"{agreeing(len(stable), *noun)} {agreeing(count, 'is', 'are')}"
        tiles.append((f"{count} of {len(stable)}", f"{clusters} stable when resampled"))
    if (test := judgement.test) is not None and test.conclusive:
        verdict = "More than noise" if test.structured else "May be noise"
        tiles.append((verdict, f"against shuffled data, p = {test.p_value:.2g}"))
    return [*tiles, opening.proof_tile(subject.fit, bool(checks.better_partition(judgement)))]


def _figures(judgement: Judgement, confidence: Confidence | None, mode: int) -> pd.DataFrame:
    table = judgement.columns if mode else judgement.rows
    return table.assign(stability=confidence.stability(mode).to_numpy()) if confidence else table
