"""The fenced blocks of the manual, and which of them the tests have taken to run."""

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
    is_marked: bool  # in the paragraph just before it


def blocks_of(page):
    text, heading, end = page.read_text(), "", 0
    for found in FENCED.finditer(text):
        prose, end = text[end : found.start()], found.end()
        heading = [heading, *re.findall(r"^#+ (.*)", prose, re.M)][-1]
        paragraph = " ".join(prose.strip().rpartition("\n\n")[2].split())
        line = text.count("\n", 0, found.start()) + 1
        yield Block(f"{page.name}:{line}", heading, found[2], found[3], MARK in paragraph)


def samples(name, heading, language):
    """The blocks right under that heading. The test must run each, and be marked `samples`."""
    (page,) = (one for one in PAGES if one.name == name)
    found = [one for one in blocks_of(page) if (one.heading, one.language) == (heading, language)]
    assert found, f"{name} has no {language} block under {heading}"
    if "PYTEST_CURRENT_TEST" in os.environ:  # To read a block on import is not to run it.
        taken.update(one.place for one in found)
    return [one.text for one in found]


def sample(name, heading, language):
    (text,) = samples(name, heading, language)
    return text


def neglected(pages, taken):
    """The places of the blocks that no test took, and that do not say so."""
    blocks = (one for page in pages for one in blocks_of(page))
    return [one.place for one in blocks if not one.is_marked and one.place not in taken]


def unmarked_commands(page):
    """The commands in its sentences, unless their paragraph, list item or table row is marked."""
    for part in re.split(r"\n(?=\n|\||- |\d+\. )", FENCED.sub("", page.read_text())):
        text = " ".join(part.split())
        if MARK not in text:
            yield from filter(COMMAND.match, re.findall(r"`([^`]+)`", text))


def bash(script):
    """The command that runs a script strictly, with `rednines` installed."""
    return ["bash", "-euo", "pipefail", "-c", f'PATH="{BIN}:$PATH"\n{script}']


def shell(script, cwd=None, **variables):
    env = environment() | variables
    result = subprocess.run(bash(script), env=env, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout
