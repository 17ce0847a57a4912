"""The page for a categorical fit, or one of several relations. It describes, and tests nothing."""

from typing import Any

from blockfit.analysis.fits import with_data
from blockfit.core import finding, summary
from blockfit.core.fit import Fit
from blockfit.core.joint_fit import JointFit
from blockfit.core.wording import number, shares
from blockfit.fitting.joint import with_networks
from blockfit.plots.report import opening
from blockfit.plots.report.array import array
from blockfit.plots.report.divides import divides
from blockfit.plots.report.members import members, portraits
from blockfit.plots.report.methods import fit_methods, joint_methods
from blockfit.plots.report.methods.source import source_line
from blockfit.plots.report.page import rendered
from blockfit.plots.report.pattern import pattern
from blockfit.plots.report.phrases import series
from blockfit.plots.report.record import data_record, fit_record, versions_record
from blockfit.plots.report.subject import Subject
from blockfit.plots.report.table import Column, Table


def overview_html(fit: Fit | JointFit, data: Any = None, title: str | None = None) -> str:
    if isinstance(fit, JointFit):
        contents = _of_relations(with_networks(fit, data))
    else:
        contents = _of_answers(Subject(with_data(fit, data)))
    contents["title"] = title or contents["title"]
    return rendered("report/templates/overview.html", **contents)


def _of_answers(subject: Subject) -> dict[str, Any]:
    fit, voters = subject.fit, subject.voters
    return {
        "title": opening.title(subject),
        "subtitle": source_line(fit.provenance),
        "tiles": [*opening.fit_tiles(subject), opening.proof_tile(fit)],
        "lead": [opening.lead(subject)],
        "findings": [
            (f"Who the {subject.nouns.cluster(voters).many} are", portraits(subject, voters)),
            ("What divides them", divides(subject)),
        ],
        "proof": opening.proof(fit, finding.criterion(fit)),
        "costs": None,
        "relations": [_relation("The pattern", subject)],
        "modes": [members(subject, mode) for mode in subject.modes],
        "methods": fit_methods(subject),
        "record": fit_record(fit),
    }


def _of_relations(fit: JointFit) -> dict[str, Any]:
    subjects = {name: Subject(each) for name, each in fit.relations.items()}
    places = {
        mode: next(
            (subjects[name], ends.index(mode))
            for name, ends in fit.model.modes.items()
            if mode in ends
        )
        for mode in fit.labels
    }
    first, record = next(iter(subjects.values())), fit.facts()
    for name, subject in subjects.items():
        facts = summary.model_facts(subject.fit) | data_record(subject.fit.provenance)
        record |= {f"{heading} ({name})": text for heading, text in facts.items()}
    criterion = (
        f"The criterion, which is the sum of the weighted costs, is {number(fit.criterion)}."
    )
    return {
        "title": f"{opening.title(first)}, from {len(subjects)} relations",
        "subtitle": f"The relations are {series(subjects)}.",
        "tiles": [
            *(
                (figure, f"{meaning} in {name}")
                for name, subject in list(subjects.items())[:3]
                for figure, meaning in opening.fit_tiles(subject)
            ),
            opening.proof_tile(fit),
        ],
        "lead": [
            f"One partition describes {len(subjects)} relations, each with a pattern of its own.",
            *(f"In {name}: {opening.lead(subject)}" for name, subject in subjects.items()),
        ],
        "findings": [
            *((f"The clusters of the {mode}", portraits(*at)) for mode, at in places.items()),
            *((f"What divides them in {name}", divides(each)) for name, each in subjects.items()),
        ],
        "proof": opening.proof(fit, criterion),
        "costs": _costs(fit),
        "relations": [_relation(f"The pattern of {name}", each) for name, each in subjects.items()],
        "modes": [
            members(*at) | {"heading": f"The {mode}, by {at[0].cluster_noun(at[1]).one}"}
            for mode, at in places.items()
        ],
        "methods": joint_methods(fit, subjects),
        "record": record | versions_record(first.fit.description.versions),
    }


def _relation(heading: str, subject: Subject) -> dict[str, Any]:
    cell = subject.nouns.cell.one
    return {"heading": heading, "cell": cell, "pattern": pattern(subject), "array": array(subject)}


def _costs(fit: JointFit) -> Table:
    columns = [
        Column("Relation"),
        Column("From", kind="words"),
        Column("To", kind="words"),
        Column("Fits", "The share of its cells that fit the pattern, where they can be counted."),
        Column("Cost", "The criterion of this relation alone."),
        Column("Weight", "What that cost is multiplied by."),
        Column("Part of the criterion"),
    ]
    rows: list = [
        [
            str(row["relation"]),
            str(row["from"]),
            str(row["to"]),
            shares(finding.tally(fit.relations[row["relation"]]) or [0])[0],
            *(number(row[name]) for name in ("cost", "weight", "weighted")),
        ]
        for row in fit.costs().to_dict("records")
    ]
    return Table("What each relation costs", columns, rows)
