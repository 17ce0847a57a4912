"""Block types that no search needs to try."""

from typing import Any

import numpy as np


def undominated(options: np.ndarray) -> np.ndarray:
    """For (..., options, multipliers), which options to keep. Equal ones stand or fall together.

    An option that charges no less for anything than another in its block is never the cheaper.
    """
    no_dearer: Any = np.all(options[..., :, None, :] <= options[..., None, :, :], axis=-1)
    return ~(no_dearer & ~no_dearer.swapaxes(-1, -2)).any(-2)
