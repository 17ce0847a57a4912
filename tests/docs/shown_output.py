"""Runs the guide's examples, and compares the output that it shows with the real one.

    python tests/docs/shown_output.py [--refresh] [PAGE ...]

A `text` block that comes straight after an `sh` or `python` block shows whole lines of what that
block printed, in order, with `...` for lines that are left out. It may not leave out a command's
warning. A page that has one is run in an empty folder, with every `blockfit` command in its `sh`
blocks, apart from blocks that begin with "# Needs". A notebook is run too, and its stored text is
compared. `--refresh` puts the present output in place of what is shown; read the difference, since
the prose may describe the old output.
"""

import argparse
import contextlib
import io
import logging
import re
import shlex
import sys
import tempfile
from difflib import SequenceMatcher, unified_diff
from functools import partialmethod
from pathlib import Path
from unittest import mock

from tqdm import tqdm

from blockfit import cli

ROOT = Path(__file__).resolve().parents[2]
GUIDE = ROOT / "docs/guide"
UN_VOTES = ROOT.parent / "shared/data/unga"
EXAMPLE = re.compile(r"^```(sh|python)\n((?:.*\n)*?)```\n(?:\n?```text\n((?:.*\n)*?)```\n)?", re.M)
GAP = "..."
SECONDS = re.compile(r"\b\d[\d.]* (?:m?s|seconds?)\b")
BOUND = re.compile(r"(?:(?<=below )|(?<=lower bound ))\d{3,}(?:\.\d+)?|(?<=at most )[\d.]+%")


class ExampleFailed(Exception):
    """A command failed, or its page needs more than a refresh."""


def commands(block):
    """The arguments of each `blockfit` command in a shell block."""
    for line in re.split(r"\n| && ", block.replace("\\\n", "")):
        if re.match(r"(\S*/)?blockfit ", line):
            yield shlex.split(line.partition(" > ")[0], comments=True)[1:]


def downloads(arguments):
    return arguments[1:2] == ["un"]


def run(block, un_votes):
    """The lines that a block's commands print on both streams, and the warnings among them."""
    printed, warned = io.StringIO(), io.StringIO()
    log, warnings = logging.getLogger("blockfit"), logging.StreamHandler(warned)
    warnings.setLevel(logging.WARNING)
    with (
        mock.patch.object(log, "handlers", [warnings]),
        # Progress appears only on a slow run.
        mock.patch.object(tqdm, "__init__", partialmethod(tqdm.__init__, disable=True)),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        for arguments in commands(block):
            if downloads(arguments):
                arguments[1] = str(un_votes)
            try:
                status = cli.main(arguments)
            except SystemExit as stop:
                status = stop.code
            if status:
                raise ExampleFailed(f"{shlex.join(arguments)} failed:\n{printed.getvalue()}")
    lines = [line.rstrip() for line in printed.getvalue().splitlines()]
    lines = [line for line in lines if not line.startswith("Compiling for")]
    return lines, [line.rstrip() for line in warned.getvalue().splitlines()]


def run_python(code):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    return [line.rstrip() for line in printed.getvalue().splitlines()]


def untimed(text):
    return SECONDS.sub("some seconds", text)


def with_shown_bounds(printed, shown):
    """Floating point steers a bound, so another processor's may differ by 0.3% of itself."""

    def nearest(found):
        percent = found[0].endswith("%")
        for figure in BOUND.findall(shown):
            if figure.endswith("%") == percent:
                there, here = (float(each.rstrip("%")) for each in (figure, found[0]))
                if abs(there - here) <= (0.3 if percent else 0.003 * there):
                    return figure
        return found[0]

    return BOUND.sub(nearest, printed)


def matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == GAP else re.escape(untimed(line)) + "\n" for line in shown
    )
    text = with_shown_bounds("".join(untimed(line) + "\n" for line in printed), "\n".join(shown))
    return re.fullmatch(pattern, text) is not None


def closest(passage, printed, earliest):
    """The start and end of the printed lines that read most like a shown passage."""

    def words(lines):
        text = "\n".join(lines)
        # Each number also counts as "a number", so that a line is known again with new figures.
        return re.findall(r"\w+", re.sub(r"\d[\d.,]*", r" number \g<0> ", text))

    wanted = SequenceMatcher(b=words(passage), autojunk=False)

    def likeness(span):
        lines = printed[slice(*span)]
        wanted.set_seq1(words(lines))
        return wanted.ratio(), -abs(len(lines) - len(passage))

    spans = [
        (start, start + length)
        for start in range(earliest, len(printed))
        for length in range(max(len(passage) - 3, 1), len(passage) + 4)
        if start + length <= len(printed) and printed[start] and printed[start + length - 1]
    ]
    best = max(spans, key=likeness, default=None)
    if best is None or likeness(best)[0] < 0.5:
        raise ExampleFailed("\n".join(["Nothing like", *passage, "is printed in", *printed]))
    start, end = best
    # Paragraphs wrap anew when their numbers change, and no sentence should be cut.
    while start > earliest and printed[start][0].islower() and printed[start - 1]:
        start -= 1
    while end < len(printed) and printed[end][:1].islower():
        end += 1
    return start, end


def refreshed(shown, printed):
    """The shown lines, with each passage between gaps taken anew from the printed ones."""
    if matches(shown, printed):
        return shown
    passages = re.split(rf"(?m)^ *{re.escape(GAP)}$", "\n".join(shown))
    if len(passages) == 1:
        return printed
    lines, done = [], 0
    for passage in filter(str.strip, passages):
        start, end = closest(passage.strip("\n").split("\n"), printed, done)
        left_out = printed[done:start]
        lines += ([GAP] if any(left_out) else left_out) + printed[start:end]
        done = end
    return lines + [GAP] * (done < len(printed))


def with_real_output(page, un_votes):
    """A page's text with true output. Its commands run in the working folder."""

    def visit(example):
        language, code, shown = example.groups()
        if shown is None and (language == "python" or code.startswith("# Needs")):
            return example[0]
        printed, warnings = run(code, un_votes) if language == "sh" else (run_python(code), [])
        lines = [] if shown is None else refreshed(shown.splitlines(), printed)
        if hidden := [line for line in warnings if line not in lines]:
            raise ExampleFailed("\n".join(["The page does not show these warnings:", *hidden]))
        if shown is None:
            return example[0]
        return page[example.start() : example.start(3)] + "\n".join([*lines, "```\n"])

    return EXAMPLE.sub(visit, page)


def page_versions(path):
    """What a page shows, what it should show, and the file's content if it did."""
    shown = path.read_text(encoding="utf-8")
    real = with_real_output(shown, UN_VOTES)
    return shown, real, real


def notebook_versions(path):
    """The same for a notebook. Pictures are drawn anew, but only text is compared."""
    import nbclient
    import nbformat
    from traitlets.config import Config

    def text(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return "\n".join(each.get("text") or each.data.get("text/plain", "") for each in outputs)

    notebook = nbformat.read(path, as_version=4)
    shown = text(notebook)
    without_ports = Config({"KernelManager": {"transport": "ipc"}})
    nbclient.execute(notebook, config=without_ports, record_timing=False, coalesce_streams=True)
    real = with_shown_bounds(untimed(text(notebook)), shown)
    return untimed(shown), real, nbformat.writes(notebook) + "\n"


def check(path, refresh):
    """Whether the page is true, or has been made so."""
    is_page = path.suffix == ".md"
    examples = list(EXAMPLE.finditer(path.read_text(encoding="utf-8")))
    if is_page and all(example[3] is None for example in examples):
        return True
    if not UN_VOTES.is_dir() and any(downloads(c) for each in examples for c in commands(each[2])):
        print(f"{path.name}: skipped, since the UN votes in ../shared are absent")
        return True
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            shown, real, content = (page_versions if is_page else notebook_versions)(path)
        except ExampleFailed as failure:
            print(f"{path.name}: {failure}")
            return False
    if shown == real:
        print(f"{path.name}: true")
        return True
    old, new = shown.splitlines(), real.splitlines()
    print(*unified_diff(old, new, path.name, "real output", n=1, lineterm=""), sep="\n")
    if refresh:
        path.write_text(content, encoding="utf-8")
    return refresh


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", type=Path, help="default: the whole guide")
    parser.add_argument("--refresh", action="store_true", help="rewrite the shown output")
    args = parser.parse_args()
    pages = args.pages or sorted([*GUIDE.glob("*.md"), *GUIDE.glob("*.ipynb")])
    untrue = [path.name for path in pages if not check(path.resolve(), args.refresh)]
    if untrue:
        sys.exit(f"Not true: {', '.join(untrue)}. --refresh rewrites output that has changed.")


if __name__ == "__main__":
    main()
