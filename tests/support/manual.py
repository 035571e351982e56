"""Finds the manual's fenced code blocks, and records which of them the tests have run."""

import os
import re
import subprocess
from typing import NamedTuple

from tests.support.servers import BIN, ROOT, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MARK = "not run by the tests"
FENCED = re.compile(r"^[ >]*(```+|~~~+)([^\n]*)\n(.*?)^[ >]*\1", re.M | re.S)
COMMAND = re.compile(
    r"(make|rednines|pip|np[mx]|docker\S*|kubectl|openssl|openapi-\S+|go|git|curl|gunicorn"
    r"|\S*python|(redis|valkey)-\S+) |\.ci/run|deploy/\S+\.sh"
)

taken = set()


class Block(NamedTuple):
    place: str
    heading: str
    language: str
    text: str
    is_marked: bool  # whether the paragraph just before the block contains MARK


def blocks_of(page):
    text, heading, end = page.read_text(), "", 0
    for found in FENCED.finditer(text):
        prose, end = text[end : found.start()], found.end()
        heading = [heading, *re.findall(r"^#+ (.*)", prose, re.M)][-1]
        paragraph = " ".join(prose.strip().rpartition("\n\n")[2].split())
        line = text.count("\n", 0, found.start()) + 1
        yield Block(f"{page.name}:{line}", heading, found[2], found[3], MARK in paragraph)


def samples(name, heading, language):
    """Return the blocks in this language directly under the heading, and record them as run.

    The calling test must run each of them, and have the pytest mark `samples`.
    """
    (page,) = (one for one in PAGES if one.name == name)
    found = [one for one in blocks_of(page) if (one.heading, one.language) == (heading, language)]
    assert found, f"{name} has no {language} block under {heading}"
    if "PYTEST_CURRENT_TEST" in os.environ:  # A block that is read on import has not been run.
        taken.update(one.place for one in found)
    return [one.text for one in found]


def sample(name, heading, language):
    (text,) = samples(name, heading, language)
    return text


def neglected(pages, taken):
    """Return the page and line of each block that no test ran and that does not have MARK."""
    blocks = (one for page in pages for one in blocks_of(page))
    return [one.place for one in blocks if not one.is_marked and one.place not in taken]


def unmarked_commands(page):
    """Yield the page's inline commands, unless their paragraph, list item or table row has MARK."""
    for part in re.split(r"\n(?=\n|\||- |\d+\. )", FENCED.sub("", page.read_text())):
        text = " ".join(part.split())
        if MARK not in text:
            yield from filter(COMMAND.match, re.findall(r"`([^`]+)`", text))


def bash(script):
    """Return a command that runs the script in bash's strict mode, with `rednines` on the PATH."""
    return ["bash", "-euo", "pipefail", "-c", f'PATH="{BIN}:$PATH"\n{script}']


def shell(script, cwd=None, **variables):
    env = environment() | variables
    result = subprocess.run(bash(script), env=env, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout
