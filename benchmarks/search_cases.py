"""Real cases for tuning the search and for testing it, read in place from ../shared/data.

The two halves share no array, though UN periods and issues overlap.
`BEST` holds the least criterion that any search has found.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from search_instances import SHARED, real, un

from blockfit import Blockmodel, Constraints, Network
from blockfit.data import read_votes

BEST_FILE = Path(__file__).with_name("search_best.json")
BEST = json.loads(BEST_FILE.read_text("utf-8"))
un = cache(un)


def sized(k, rows, columns, image="free"):
    rows, columns = Constraints(min_size=rows), Constraints(min_size=columns)
    return Blockmodel(k, image, row_constraints=rows, column_constraints=columns)


def free(k, **options):
    return Blockmodel((k, k), **options)


def stairs(k):
    return Blockmodel((k, k), "staircase")


def tuning():
    """(name, network, model) of the cases on which the parameters are chosen."""
    time1, fifties = real("unga/time1.csv"), un(session="1-15", coding="legislature")
    seventies, nuclear = un(session="30-34"), un(issue="nu", coding="legislature")
    camara, derr = real("legislatures/camara2015.csv.gz"), real("twomode/derr_senate1to10.txt.gz")
    yield "time1 (7,7)", time1, free(7)
    yield "time1 (10,10)", time1, free(10)
    yield "time1 (7,7) staircase", time1, stairs(7)
    yield "time1 (10,10) staircase", time1, stairs(10)
    yield "UN 1-15 (8,8) staircase", fifties, stairs(8)
    yield "time1 (7,7), least sizes 10 and 20", time1, sized((7, 7), 10, 20)
    yield "UN 1-15 (5,5)", fifties, free(5)
    yield "UN 1-15 (8,8)", fifties, free(8)
    yield "UN 30-34 (6,6), alpha 0.25", seventies, free(6, alpha=0.25)
    yield "UN 30-34 (9,9) staircase", seventies, stairs(9)
    yield "UN 30-34 (16,16)", seventies, free(16)
    yield "UN nuclear weapons (8,8)", nuclear, free(8)
    yield "UN nuclear weapons (5,5), least sizes 25 and 100", nuclear, sized((5, 5), 25, 100)
    yield "Brazil (4,4)", camara, free(4)
    yield "Brazil (8,8)", camara, free(8)
    yield "Derr Senate (6,6)", derr, free(6)
    yield "Polis (5,5)", real("legislatures/polis_brexit.csv.gz"), free(5)
    yield "un59 (24,24)", real("legislatures/un59.csv.gz"), free(24)
    for sessions, sizes in (
        ("35-39", (6, 8, 7)),
        ("40-44", (7, 9, 10)),
        ("50-54", (6, 9, 8)),
        ("55-59", (7, 8, 9)),
        ("66-70", (6, 9, 8)),
    ):
        *free_sizes, steps = sizes
        for k in free_sizes:
            yield f"UN {sessions} ({k},{k})", _yes_or_no(sessions), free(k)
        yield f"UN {sessions} ({steps},{steps}) staircase", _yes_or_no(sessions), stairs(steps)


def _yes_or_no(sessions):
    return Network(np.where(un(session=sessions).dense() > 0, 1, -1))


def complete():
    """The held-out UN arrays in which every cell is a yes or a no, as `tmklmed` needs."""
    for sessions in ("45-49", "60-64"):
        yield f"UN {sessions}", _yes_or_no(sessions)


def held_out():
    """The cases on which no parameter was chosen."""
    (_, nineties), (_, late) = complete()
    rights, neutral = un(issue="hr", coding="legislature"), un(session="25-28", coding="neutral")
    senate, france = real("twomode/voteview_S116_votes.csv.gz"), real("legislatures/france4.csv.gz")
    time2 = real("unga/time2.csv")
    yield "UN 45-49 (6,6)", nineties, free(6)
    yield "UN 45-49 (9,9)", nineties, free(9)
    yield "UN 45-49 (8,8) staircase", nineties, stairs(8)
    yield "UN 60-64 (7,7)", late, free(7)
    yield "UN 60-64 (8,8), alpha 0.75", late, free(8, alpha=0.75)
    yield "UN 60-64 (6,6), least sizes 15 and 30", late, sized((6, 6), 15, 30)
    yield "UN 25-28, neutral coding (7,7)", neutral, free(7)
    yield "UN 25-28, neutral coding (14,14)", neutral, free(14)
    yield "UN human rights (8,8)", rights, free(8)
    yield "UN human rights (5,5), least sizes 20 and 150", rights, sized((5, 5), 20, 150)
    yield "time2 (10,10) staircase", time2, stairs(10)
    yield "time2 (30,30)", time2, free(30)
    yield "116th Senate (5,8)", senate, Blockmodel((5, 8))
    yield "France (4,4)", france, free(4)
    yield "France (8,8)", france, free(8)
    yield "Bitcoin Alpha, raters by rated (4,4)", _raters(), free(4)


def _raters():
    return Network(real("onemode/bitcoinalpha.csv.gz").values.sign())


# The least values of the hard cases that were known at release 05584fa.
TO_MATCH = 9926.5, 16482.5, 5820.5, 7958.5, 50, 14


def hard():
    """Cases whose runs disagree, so that the default search has to go on."""
    votes = read_votes(SHARED / "data/unga", coding="legislature", legacy=True)
    yeas = Network(real("twomode/derr_senate1to10.txt.gz").dense() > 0)
    yield "all UN votes (7,7), least sizes 10 and 300", votes, sized((7, 7), 10, 300)
    yield "all UN votes (7,7), least sizes 25 and 850", votes, sized((7, 7), 25, 850)
    yield "all UN votes (25,25)", votes, free(25)
    yield "Derr House (20,20)", real("twomode/derr_house1to10.txt.gz"), free(20)
    yield "Bonanza (5,5)", real("twomode/derr_bonanza.txt.gz"), free(5)
    yield "Derr Senate, yeas, regular (5,5)", yeas, free(5, blocks="nul,reg")
