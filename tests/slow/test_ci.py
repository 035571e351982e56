"""The hosted CI workflow is valid."""

import subprocess

from rednines.server.programs import install
from tests.support.programs import not_run
from tests.support.servers import ROOT

WORKFLOW = ROOT / ".github/workflows/ci.yml"


def test_actionlint_accepts_the_workflow():
    try:
        actionlint = install("actionlint") / "actionlint"
    except (OSError, subprocess.SubprocessError) as error:
        not_run(f"actionlint could not be installed from conda-forge: {error}")
    result = subprocess.run([actionlint, WORKFLOW], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
