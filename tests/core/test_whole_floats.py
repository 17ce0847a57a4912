"""R's numbers are doubles, so 3.0 must do wherever 3 does, and 3.5 nowhere."""

import numpy as np
import pytest

from blockfit import Blockmodel, InputError, analysis, fit, read

COURT = read("example:supreme-court")


def untimed(result):
    return {name: value for name, value in result.to_dict().items() if name != "seconds"}


def fitted(number):
    sizes = {"min_size": number(2), "inside": {"Scalia": [number(1)]}}
    model = Blockmodel([number(2), number(3)], row_constraints=sizes)
    counts = {"seed": number(1), "jobs": number(1), "restarts": number(2), "max_optima": number(2)}
    return fit(COURT, model, "search", all_optima=True, **counts)


def test_a_fit_is_the_same_with_whole_floats():
    assert repr(untimed(fitted(float))) == repr(untimed(fitted(int)))


def test_the_analyses_take_whole_floats():
    def figures(number):
        found = fit(COURT, Blockmodel((2, 2)), seed=1)
        run = {"seed": number(1), "jobs": number(1)}
        grid = [[number(2), number(3)], [number(2)]]
        return repr(
            [
                analysis.sweep(COURT, grid, resamples=number(20), **run).table().to_dict(),
                analysis.confidence(found, resamples=number(5), **run).to_dict(),
                analysis.judge(found, shuffles=number(19), runs=number(2), **run).to_json(),
                analysis.diplomatic_paths(COURT, max_edges=number(2)).to_dict(),
            ]
        )

    assert figures(float) == figures(int)


def test_a_flat_list_of_floats_is_one_range_of_k():
    with pytest.raises(InputError, match="two-mode: give a range for each"):
        analysis.sweep(COURT, [2.0, 3.0])


@pytest.mark.parametrize("wrong", [2.5, np.nan, np.inf, 2.0**53, "2"])
def test_other_numbers_are_refused(wrong):
    with pytest.raises(InputError, match="whole numbers"):
        Blockmodel((2, wrong))
    with pytest.raises(InputError, match="seed must be a whole number"):
        fit(COURT, Blockmodel((2, 2)), seed=wrong)
