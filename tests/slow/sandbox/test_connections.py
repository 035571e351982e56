"""What the sandbox's faults do to a real connection."""

import json
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from tests.support.client import is_repeat, new_key, ok
from tests.support.notation import QUICK_DEAL
from tests.support.sandbox import add_fault, frozen
from tests.support.waiting import wait_until


def test_a_lost_reply_closes_the_connection_with_no_answer(api):
    table = frozen(api, first_deal=QUICK_DEAL)
    version = table.view()["version"]
    ok(add_fault(api, "lost_reply", game_id=table.id, times=2), 204)
    with pytest.raises(httpx.RemoteProtocolError, match="without sending a response"):
        table.play(0, "AS", end_turn=False)
    with pytest.raises(httpx.RemoteProtocolError), table.stream(table.tokens[0]):
        pass
    assert table.story(version) == ["cards_played 0"]


def test_no_byte_of_a_slow_answer_is_sent_while_the_worker_serves_others(api):
    table, once = frozen(api, first_deal=QUICK_DEAL), new_key()
    version = table.view()["version"]
    ok(add_fault(api, "slow", game_id=table.id, seconds=60, operation="submitPlay"), 204)
    body = json.dumps({"cards": [{"card": "AS"}], "end_turn": False})
    headers = {"Authorization": f"Bearer {table.tokens[0]}", "Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", api.base_url.port)) as slow:
        slow.request("POST", f"{table.path}/plays", body, headers | {"Idempotency-Key": once})
        wait_until(lambda: table.story(version) == ["cards_played 0"], "the play")
        assert is_repeat(table.play(0, "AS", once, end_turn=False))
        slow.sock.setblocking(False)
        with pytest.raises(BlockingIOError):
            slow.sock.recv(1)
