"""The samples of docs/testing.md, run as they are written. Pact's own verifier judges the pact."""

import json
import re
import shutil
import subprocess

import pytest

from rednines.server.programs import install
from tests.slow.contract.tools import run
from tests.support.manual import sample
from tests.support.programs import not_run, require
from tests.support.servers import ROOT

pytestmark = pytest.mark.samples

GUIDE = (ROOT / "docs/testing.md").read_text()
PINS = ROOT / "tests/slow/sandbox/node"
PACT = "pacts/my-app-rednines.json"


def block(heading, language):
    return sample("testing.md", heading, language)


def follow(heading, language, folder):
    """Saves a section's sample, and runs its commands. What it needs is installed already."""
    source = block(heading, language)
    (folder / source.split()[1]).write_text(source)
    pinned = json.loads((PINS / "package.json").read_text())["devDependencies"]
    needs = re.search(rf"# {heading}\n.*?install (.*?)`", GUIDE, re.S)[1]
    for name, major in re.findall(r"(\S+)@(\d+)", needs):
        assert pinned[name].startswith(f"{major}.")
    return shell(block(heading, "sh"), folder)


def shell(script, folder, status=0):
    output = run("sh", "-ec", script, cwd=folder, status=status, PACT_DO_NOT_TRACK="true")
    return re.sub(r"\x1b\[[\d;]*m", "", output)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    require("node")
    folder = shutil.copytree(PINS, tmp_path_factory.mktemp("guide") / "my-app")
    run(require("npm"), "ci", "--prefer-offline", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def verified(project):
    return follow("Pact", "js", project)


def test_the_pytest_sample(tmp_path):
    assert "1 passed" in follow("pytest", "python", tmp_path)


def test_the_vitest_sample(project):
    assert "Tests  1 passed (1)" in follow("Vitest", "js", project)


def test_pacts_verifier_passes_the_pact_of_the_sample(project, verified):
    interactions = json.loads((project / PACT).read_text())["interactions"]
    states = {one["providerStates"][0]["name"] for one in interactions}
    assert len(states) >= 6
    assert set(re.findall(r"Given (.*)", verified)) == states
    statuses = re.findall(r"has status code (\d+) \(OK\)", verified)
    assert len(statuses) == len(states)
    assert {"200", "409", "429", "503"} == set(statuses)


def test_the_verifier_fails_exactly_the_interactions_that_are_wrong(project, verified):
    pact = json.loads((project / PACT).read_text())
    given = {one["providerStates"][0]["name"]: one for one in pact["interactions"]}
    given["your turn"]["response"]["body"]["round"]["turn"] = 2
    given["paused"]["providerStates"][0]["name"] = "a state of our own"
    stateless = {"request": {"method": "GET", "path": "/healthz"}, "response": {"status": 200}}
    pact["interactions"].append({"description": "no state", **stateless})
    (project / "wrong.json").write_text(json.dumps(pact))

    verify = "rednines sandbox" + block("Pact", "sh").partition("rednines sandbox")[2]
    output = shell(verify.replace(PACT, "wrong.json --state-change-teardown"), project, status=1)
    failures = output.partition("Failures:")[2]
    assert "$.round.turn -> Expected 1 (Integer) to be equal to 2" in failures
    assert "Given a state of our own" in failures
    assert "There were 2 pact failures" in failures
    assert output.count("has a matching body (OK)") == len(pact["interactions"]) - 2


def test_actionlint_accepts_the_workflow(tmp_path):
    try:
        actionlint = install("actionlint") / "actionlint"
    except (OSError, subprocess.SubprocessError) as error:
        not_run(f"actionlint could not be installed from conda-forge: {error}")
    (tmp_path / "test.yml").write_text(block("Hosted CI", "yaml"))
    run(actionlint, tmp_path / "test.yml")
