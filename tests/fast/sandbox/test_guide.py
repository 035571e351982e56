"""What docs/testing.md says of positions and states."""

import json
import re

import pytest

from rednines.sandbox.states import STATES
from tests.support.client import ok
from tests.support.manual import sample
from tests.support.servers import ROOT, SANDBOX_KEY


@pytest.mark.samples
def test_the_position_is_played_as_it_is_shown(api):
    body = json.loads(sample("testing.md", "The clock and positions", "json"))
    table = api.create(key=SANDBOX_KEY, **body)
    assert table.view()["created_at"].startswith("2030-01-01T12:00:00")
    assert ok(table.play(0, "QS 9H=13"))["round"]["number"] == 2


def test_every_state_is_listed():
    guide = (ROOT / "docs/testing.md").read_text()
    table = guide.partition("| About | States |")[2].partition("\n\n")[0]
    assert set(re.findall("`(.*?)`", table)) == set(STATES)
