"""Choosing, judging, refining and comparing blockmodels, and other views of the same data."""

from typing import TYPE_CHECKING

# Bound now, or its module of the same name would take its place on first use.
from blockfit.analysis.indirect import indirect as indirect
from blockfit.analysis.loading import on_demand

if TYPE_CHECKING:
    from blockfit.analysis.agreement import adjusted_rand as adjusted_rand
    from blockfit.analysis.alphas import AlphaPath as AlphaPath
    from blockfit.analysis.alphas import alpha_path as alpha_path
    from blockfit.analysis.comparing import Comparison as Comparison
    from blockfit.analysis.comparing import compare as compare
    from blockfit.analysis.judging import Judgement as Judgement
    from blockfit.analysis.judging import judge as judge
    from blockfit.analysis.permutation import permutation_test as permutation_test
    from blockfit.analysis.refining import dissent as dissent
    from blockfit.analysis.refining import refine as refine
    from blockfit.analysis.sweeps import Sweep as Sweep
    from blockfit.analysis.sweeps import sweep as sweep
    from blockfit.analysis.units import inconsistencies as inconsistencies
    from blockfit.analysis.views import *  # noqa: F403

_HOMES = {
    "AlphaPath": "alphas",
    "Comparison": "comparing",
    "Judgement": "judging",
    "Sweep": "sweeps",
    "adjusted_rand": "agreement",
    "alpha_path": "alphas",
    "compare": "comparing",
    "dissent": "refining",
    "inconsistencies": "units",
    "indirect": "indirect",
    "judge": "judging",
    "permutation_test": "permutation",
    "refine": "refining",
    "sweep": "sweeps",
}
__getattr__, __dir__ = on_demand(__name__, _HOMES)
