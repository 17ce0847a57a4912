"""Running under a cap on the address space, as `ulimit -v` and job schedulers set."""

import os
import sys

from blockfit.core.errors import InputError

LEAST_KIB = 1_100_000


def fit_address_space() -> None:
    """With too little room, native libraries hang or abort as they load, so refuse before that."""
    if sys.platform == "win32":
        return
    import resource

    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap == resource.RLIM_INFINITY:
        return
    if cap < LEAST_KIB * 1024:
        raise InputError(
            f"There is not enough memory: the address space is capped at {cap // 1024:,} KiB, and "
            f"the libraries need {LEAST_KIB:,}. Raise `ulimit -v`."
        )
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each thread reserves a large buffer
