"""The soak keeps working."""

import re
import subprocess
import sys

from tests.support.servers import ROOT


def test_a_tiny_soak_meets_every_fault_and_loses_no_play():
    command = [sys.executable, "-m", "tests.tools.soak", "--plays", "1500", "--tables", "8"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    lines = re.findall(r"^ *([\d,]+)  (\D+)$", result.stdout, re.MULTILINE)
    seen = {name: int(number.replace(",", "")) for number, name in lines}
    assert seen["plays"] >= 1500
    faults = ("workers killed", "instances killed", "slots moved", "masters cut off and replaced")
    assert all(seen[fault] for fault in faults)
    assert "Worker memory" in result.stdout
