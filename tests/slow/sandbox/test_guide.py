"""The samples of docs/testing.md, run as they are written. Pact's own verifiers judge the pact."""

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
# A project of its own, since the two releases of Pact's tools have commands of the same names.
RUBY_PINS = ROOT / "tests/slow/sandbox/ruby"
PACT = "pacts/my-app-rednines.json"
STATELESS = {
    "description": "no state",
    "request": {"method": "GET", "path": "/healthz"},
    "response": {"status": 200},
}


def block(heading, language):
    return sample("testing.md", heading, language)


def follow(heading, language, folder):
    """Saves a section's sample, and runs its commands. What it needs is installed already."""
    source = block(heading, language)
    (folder / source.split()[1]).write_text(source)
    check_pins(heading, PINS)
    return shell(block(heading, "sh"), folder)


def check_pins(heading, pins):
    pinned = json.loads((pins / "package.json").read_text())["devDependencies"]
    needs = re.search(rf"# {heading}\n.*?install (.*?)`", GUIDE, re.S)[1]
    for name, major in re.findall(r"(\S+)@(\d+)", needs):
        assert pinned[name].startswith(f"{major}.")


def shell(script, folder, status=0):
    output = run("sh", "-ec", script, cwd=folder, status=status, PACT_DO_NOT_TRACK="true")
    return re.sub(r"\x1b\[[\d;]*m", "", output)


def installed(pins, parent):
    require("node")
    folder = shutil.copytree(pins, parent / "my-app")
    run(require("npm"), "ci", "--prefer-offline", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return installed(PINS, tmp_path_factory.mktemp("guide"))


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
    pact["interactions"].append(STATELESS)
    (project / "wrong.json").write_text(json.dumps(pact))

    verify = "rednines sandbox" + block("Pact", "sh").partition("rednines sandbox")[2]
    output = shell(verify.replace(PACT, "wrong.json --state-change-teardown"), project, status=1)
    failures = output.partition("Failures:")[2]
    assert "$.round.turn -> Expected 1 (Integer) to be equal to 2" in failures
    assert "Given a state of our own" in failures
    assert "There were 2 pact failures" in failures
    assert output.count("has a matching body (OK)") == len(pact["interactions"]) - 2


def test_the_ruby_based_verifier_passes_that_pact_and_fails_a_wrong_one(project, tmp_path):
    heading, folder = "The Ruby-based verifier", installed(RUBY_PINS, tmp_path)
    check_pins(heading, RUBY_PINS)
    # The consumer test with the guide's other path, which the Rust-based verifier passes too.
    path = re.search(r"write the path as `(.*?)`", GUIDE)[1]
    consumer = shutil.copytree(PINS, tmp_path / "consumer")
    (consumer / "node_modules").symlink_to(project / "node_modules")
    source = block("Pact", "js").replace("/v1/games/${game_id}/plays", path)
    (consumer / "pact.test.js").write_text(source)
    shell(block("Pact", "sh"), consumer)
    shutil.copytree(consumer / "pacts", folder / "pacts")
    pact = json.loads((folder / PACT).read_text())
    count = len(pact["interactions"])
    assert f"{count} interactions, 0 failures" in shell(block(heading, "sh"), folder)

    pact["interactions"][0]["providerStates"] = [{"name": "aborted", "params": {"player": "Ann"}}]
    pact["interactions"].append(STATELESS)
    (folder / PACT).write_text(json.dumps(pact))
    output = shell(block(heading, "sh"), folder, status=1)
    assert f"{count + 1} interactions, 1 failure" in output
    assert "game_not_playing" in output


def test_schemathesis_passes_and_has_plays_accepted(tmp_path):
    shutil.copytree(ROOT / "openapi", tmp_path / "openapi", ignore=lambda *_: ["node_modules"])
    # Only a seed and a report are added.
    command = block("Schemathesis", "sh").replace(" run ", " run --seed 9 --report-har-path r.har ")
    assert "Tested: 39" in shell(command, tmp_path)
    entries = json.loads((tmp_path / "r.har").read_text())["log"]["entries"]
    plays = {
        one["response"]["status"]
        for one in entries
        if one["request"]["method"] == "POST" and "/plays" in one["request"]["url"]
    }
    assert {200, 409, 422} <= plays


def test_actionlint_accepts_the_workflow(tmp_path):
    try:
        actionlint = install("actionlint") / "actionlint"
    except (OSError, subprocess.SubprocessError) as error:
        not_run(f"actionlint could not be installed from conda-forge: {error}")
    (tmp_path / "test.yml").write_text(block("Hosted CI", "yaml"))
    run(actionlint, tmp_path / "test.yml")
