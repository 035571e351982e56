"""The docs' scripts that need nothing but Python run as written."""

import json
import subprocess
import sys

import pytest

from tests.support.client import BOT, OPEN, ok
from tests.support.manual import sample

pytestmark = pytest.mark.samples


def test_the_fairness_script_checks_a_deal(api, tmp_path):
    table = api.create([OPEN, BOT, BOT, BOT, BOT], options={"rounds": 2})
    table.join(entropy="abc")
    table.finish()
    record, file = ok(table.get("/record")), tmp_path / "record.json"
    script = sample("fairness.md", "The shuffle", "python")

    def check():
        file.write_text(json.dumps(record))
        return subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)

    assert check().stdout == "The deals follow from the seed.\n"
    record["deals"][1].reverse()
    assert "wrong deal 2" in check().stderr
