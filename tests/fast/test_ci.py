"""The hosted CI workflow runs what a contributor runs."""

import yaml

from tests.support.servers import ROOT

WORKFLOW = ROOT / ".github/workflows/ci.yml"


def test_the_workflow_runs_the_ci_script_on_the_whole_history():
    checkout, *steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["test"]["steps"]
    assert checkout["with"]["fetch-depth"] == 0
    assert {"run": ".ci/run"} in steps
