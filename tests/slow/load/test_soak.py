"""The soak keeps working, and its check can fail."""

import re
import subprocess
import sys

import pytest

from tests.support.servers import ROOT
from tests.tools.bench import games
from tests.tools.soak import check_log


def test_a_tiny_soak_meets_every_fault_and_loses_no_play():
    command = [sys.executable, "-m", "tests.tools.soak", "--plays", "1500", "--tables", "8"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    lines = re.findall(r"^ *([\d,]+)  (\D+)$", result.stdout, re.MULTILINE)
    seen = {name: int(number.replace(",", "")) for number, name in lines}
    assert seen["plays"] >= 1500
    assert all(seen[fault] for fault in ("workers killed", "instances killed", "slots moved"))
    assert "Worker memory" in result.stdout


def test_a_log_with_a_play_lost_doubled_or_changed_fails_the_check():
    steps = games.script(4, 0)[:3]
    log = [{}] * steps[0].before.version
    for step in steps:
        for event in step.change.events:
            cards = step.body["cards"] if event.type == "cards_played" else []
            seat = event.facts.get("seat")
            log.append({"seq": event.seq, "type": event.type, "seat": seat, "cards": cards})
    check_log(log, steps)
    changed = [*log[:-1], log[-1] | {"cards": [{"card": "AS"}]}]
    for wrong in (log[:-2], log + log[-2:], changed):
        with pytest.raises(AssertionError, match="not those of the plays"):
            check_log(wrong, steps)
