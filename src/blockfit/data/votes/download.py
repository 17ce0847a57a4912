"""Fetching the UN General Assembly's votes once, into a cache."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any

from blockfit.core.files import PathLike
from blockfit.data.formats import read_table
from blockfit.data.options import ReadOptions, listing
from blockfit.errors import InputError

UN = "un"
# R's unvotes 0.3.0, as published by the TidyTuesday project.
URL = "https://raw.githubusercontent.com/rfordatascience/tidytuesday/main/data/2021/2021-03-23/"
# Each file's columns and least number of rows. The publisher states no hashes.
FILES = {
    "roll_calls.csv": (("rcid", "session", "date", "unres"), 6_202),
    "issues.csv": (("rcid", "issue"), 5_745),
    "unvotes.csv": (("rcid", "country", "vote"), 869_937),
}
_TIMEOUT_SECONDS = 30
log = logging.getLogger("blockfit")


def download_un_votes(cache: PathLike | None = None, url: str = URL) -> Path:
    """Download the UN General Assembly's votes, unless the cache has them already.

    Only a file that passes its check enters the cache.

    Parameters
    ----------
    cache : str or path, optional
        The cache's folder: by default $BLOCKFIT_CACHE, or else the system's cache folder.
    url : str, optional
        A mirror, in place of the TidyTuesday project's copy of R's unvotes.

    Returns
    -------
    Path
        The folder that holds the files.
    """
    import pooch

    folder = (
        Path(cache or os.environ.get("BLOCKFIT_CACHE") or pooch.os_cache("blockfit")) / "unvotes"
    )
    fetch = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16)

    def fetch_and_check(address: str, scratch: str, registry: Any) -> None:
        log.info("Downloading %s", address)
        fetch(address, scratch, registry)
        _check(scratch, address)

    pooch.get_logger().setLevel(logging.WARNING)  # or it asks the user to record each hash
    for name in FILES:
        address = f"{url.rstrip('/')}/{name}"
        try:
            pooch.retrieve(address, None, name, folder, downloader=fetch_and_check)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot download {address}: {_reason(error)} Try again, or save "
                f"{', '.join(FILES)} in a folder and name that folder in place of {UN!r}."
            ) from error
    return folder


def _check(scratch: str, address: str) -> None:
    columns, rows = FILES[address.rpartition("/")[2]]
    try:
        table = read_table(scratch, ReadOptions(header=True))
    except InputError as error:
        raise InputError(str(error).replace(scratch, "the answer")) from error
    if any(table.find([name]) is None for name in columns):
        raise InputError(f"the answer lacks the columns {listing(columns)}.")
    if len(table) < rows:
        raise InputError(f"the transfer was cut after {len(table):,} of {rows:,} rows.")


def _reason(error: Exception) -> str:
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}."
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "the transfer was cut."
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return "there is no connection to the server."
    return str(error).rstrip(".") + "."
