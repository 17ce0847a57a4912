"""A fit's tables for a paper: who is in each cluster, and the image."""

from typing import Any

import numpy as np
import pandas as pd

from blockfit.core import finding, screen
from blockfit.core.fit_record import FitRecord
from blockfit.core.table import Table, table_of
from blockfit.core.typical import can_rank, typical_first
from blockfit.core.wording import capital

_UNSETTLED = "An asterisk marks one that fits just as well elsewhere."


def tables(fit: FitRecord) -> dict[str, Table]:
    members = [_members(fit, mode, fit.nouns.units[mode].many) for mode in (0, 1)]
    return {"members": members[0], "image": _image(fit), "column-members": members[1]}


def joint_tables(fit: Any) -> dict[str, Table]:
    """The members are those of every mode, and the image is that of every relation."""
    places = {name: fit.place_of(name) for name in fit.labels}
    members = {name: _members(own, side, name) for name, (own, side) in places.items()}
    cells = {
        name: table.cells.set_axis(["Cluster", "Size", "Members"], axis=1)
        for name, table in members.items()
    }
    blocks = _stacked({name: _blocks(each) for name, each in fit.relations.items()}, "relation")
    texts = np.concatenate([screen.block_texts(each).ravel() for each in fit.relations.values()])
    shown = {"relation": "Relation", "row_cluster": "From", "column_cluster": "To", "text": "Block"}
    note = (
        "Each block has its type, and its density or mean. The criterion is "
        f"{fit.criterion:.10g}. {finding.proof(fit, advice=False)}"
    )
    image = table_of("The blocks of each relation", note, blocks.assign(text=texts), shown)
    notes = " ".join(dict.fromkeys(table.note for table in members.values()))
    columns = next(iter(fit.model.modes.values()))[1]
    return {
        "members": Table("The clusters", notes, _stacked(cells, "Mode"), fit.table()),
        "image": image._replace(data=blocks),
        "column-members": members[columns],
    }


def _stacked(tables: dict[str, pd.DataFrame], name: str) -> pd.DataFrame:
    return pd.concat(tables, names=[name]).reset_index(0).reset_index(drop=True)


def _members(fit: FitRecord, mode: int, units: str) -> Table:
    cluster, names = finding.cluster_noun(fit, mode), fit.cluster_names(mode)
    rows = [
        (name, str(len(members)), ", ".join(screen.marked(fit, mode, members)))
        for name, members in zip(names, typical_first(fit, mode), strict=True)
    ]
    cells = pd.DataFrame(rows, columns=[cluster.one.capitalize(), "Size", "Members"])
    notes = ["The most typical members come first."] * can_rank(fit)
    notes += [_UNSETTLED] * bool(fit.unsettled[mode].any())
    data = {
        "label": fit.labels[mode].astype(str),
        "cluster": fit.partition[mode] + 1,
        "cluster_name": np.array(names)[fit.partition[mode]],
        "unsettled": fit.unsettled[mode].astype(int),
    }
    title = f"The {cluster.many} of the {len(fit.labels[mode]):,} {units}"
    return Table(title, " ".join(notes), cells, pd.DataFrame(data))


def _blocks(fit: FitRecord) -> pd.DataFrame:
    pairs = pd.MultiIndex.from_product(map(fit.cluster_names, (0, 1)))
    blocks, figures = fit.description.blocks, {"densities": "density", "means": "mean"}
    return pairs.to_frame(index=False, name=["row_cluster", "column_cluster"]).assign(
        type=np.ravel(fit.types),
        **{name: blocks[key].ravel() for key, name in figures.items()},
        cost=blocks["block_costs"].ravel(),
    )


def _image(fit: FitRecord) -> Table:
    down, across = (
        [screen.cluster_title(finding.cluster_noun(fit, mode), name) for name in names]
        for mode, names in enumerate(map(fit.cluster_names, (0, 1)))
    )
    sizes = [np.bincount(cluster).astype(str).tolist() for cluster in fit.partition]
    texts = screen.block_texts(fit).tolist()
    rows = [[name, size, *row] for name, size, row in zip(down, sizes[0], texts, strict=True)]
    if not fit.one_mode:
        rows.append([capital(fit.nouns.column.many), "", *sizes[1]])
    cells = pd.DataFrame(rows, columns=["", capital(fit.nouns.row.many), *across])
    sentences = screen.pattern_key(fit), finding.agreement(fit), finding.criterion(fit)
    note = " ".join([*filter(None, sentences), finding.proof(fit, advice=False)])
    return Table("The image of the blockmodel", note, cells, _blocks(fit))
