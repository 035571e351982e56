"""What HTTP clients get from a real server."""

import json
import time
from email.utils import parsedate_to_datetime

import pytest
import requests

from tests.support.client import HUMAN
from tests.support.servers import KEY

NAMES = ["Åsa", "Zoë", "a\u2028b", "🂡 李"]


@pytest.fixture
def session():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_names_reach_requests_whole_even_when_it_reads_latin_1(api, instance, session, encoding):
    table = api.create([{"name": name} for name in NAMES], KEY, metadata={"by": "Åsa"})
    table.manage("/abort")

    def get(path):
        response = session.get(instance.url + path, headers={"Authorization": f"Bearer {KEY}"})
        response.encoding = encoding or response.encoding
        return response

    lines = get(f"{table.path}/stream").iter_lines(decode_unicode=True)
    games = [
        *(json.loads(line[6:]) for line in lines if line.startswith("data: ")),
        json.loads(get(table.path).text),
        json.loads(get(f"{table.path}/record").text)["game"],
        json.loads(get("/v1/games?limit=1").text)["games"][0],
    ]
    assert [[seat["name"] for seat in game["seats"]] for game in games] == [NAMES] * 4
    assert [game["metadata"] for game in games] == [{"by": "Åsa"}] * 4

    problem = session.post(f"{instance.url}/v1/games", json={"seats": [HUMAN] * 4, "Zoë": 1})
    problem.encoding = encoding or problem.encoding
    assert json.loads(problem.text)["errors"][0]["pointer"] == "/Zoë"


def test_every_answer_has_a_date(api):
    started, table = int(time.time()), api.create()
    for response in (table.get(), table.play(1, []), table.leave(1), api.get("/nothing")):
        assert started <= parsedate_to_datetime(response.headers["Date"]).timestamp() <= time.time()
