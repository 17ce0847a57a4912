"""Saving files: a failure never damages what was there, and no file names the user's folders."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

from blockfit.errors import InputError

PathLike = str | os.PathLike[str]
EXAMPLE_PREFIX = "example:"
COMPANIONS = ("roll_calls", "issues", "members")  # the vote options that name a file


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffixes, which replaces `path` once it is whole."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(4)}-{target.name}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a regular file.")
        scratch.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, scratch)
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def source_files(provenance: Mapping[str, Any]) -> list[str]:
    """Every file that the data were read from, such as the votes and their roll calls."""
    return list(filter(None, [provenance.get("path"), *provenance.get("files", [])]))


def with_relative_paths(provenance: Mapping[str, Any], file: PathLike | None) -> dict[str, Any]:
    """The provenance as it is saved in `file`. With None, paths start from the working folder."""
    return _with_paths(provenance, lambda path: _relative(path, _folder(file)))


def with_absolute_paths(provenance: Mapping[str, Any], file: PathLike | None) -> dict[str, Any]:
    """The provenance that was read from `file`, with its paths as they are on this machine."""
    return _with_paths(provenance, lambda path: _located(path, _folder(file)))


def _folder(file: PathLike | None) -> Path:
    return Path.cwd() if file is None else Path(file).resolve().parent


def _with_paths(provenance: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    about = dict(provenance)
    if (path := about.get("path")) and not path.startswith(EXAMPLE_PREFIX):
        about["path"] = change(path)
        folder = path.removesuffix(PureWindowsPath(path).name)
        if "notes" in about and len(folder) > 1:  # a note may name a file beside the data
            about["notes"] = [note.replace(folder, "") for note in about["notes"]]
    if "files" in about:
        about["files"] = [change(each) for each in about["files"]]
    if votes := (about.get("options") or {}).get("votes"):
        named = {name: change(votes[name]) for name in COMPANIONS if votes.get(name)}
        about["options"] = about["options"] | {"votes": votes | named}
    if "made_from" in about:
        about["made_from"] = _with_paths(about["made_from"], change)
    return about


def _relative(recorded: str, folder: Path) -> str:
    path, home = Path(recorded), Path.home()
    if not path.is_absolute() or path.drive != folder.drive:  # no way leads there from here
        return PureWindowsPath(recorded).name
    # A link keeps its own name, and its folder is taken by whichever way is shorter.
    ways = (os.path.relpath(each, folder) for each in (path, path.parent.resolve() / path.name))
    way = min(map(Path, ways), key=lambda each: len(each.parts))
    if home.name and path.is_relative_to(home) and way.parts[:1] == ("..",):
        from_home = path.relative_to(home)
        # The way through the home folder may spell the user's name, and no project moves with it.
        if way.parts[-len(from_home.parts) :] == from_home.parts:
            way = "~" / from_home
    return way.as_posix()


def _located(recorded: str, folder: Path) -> str:
    """Where the path leads, or else a file of that name near `folder`, as after a move.

    Older files hold absolute paths, possibly another system's. Checksums expose a wrong find.
    """
    stated = Path.home() / recorded[2:] if recorded.startswith("~/") else folder / recorded
    parts = PureWindowsPath(recorded).parts  # which takes either kind of slash
    tails = [Path(*parts[start:]) for start in range(len(parts))]
    places = [stated, *(base / tail for base in (folder, folder.parent) for tail in tails)]
    places.append(Path.cwd() / recorded)  # JSON that was printed, and redirected to another folder
    return os.path.normpath(next(filter(os.path.exists, places), stated))
