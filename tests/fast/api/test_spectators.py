"""Opening a running game to spectators, and closing it again."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.client import code, next_view, ok
from tests.support.metrics import wait_for_readers
from tests.support.servers import KEY, MANAGE_KEY, READ_KEY

TAILS = ("", "/events", "/presence", "/stream")


@pytest.mark.parametrize("key", [None, KEY, MANAGE_KEY], ids=["host", "key", "manage key"])
def test_a_running_game_is_opened_to_spectators(api, other_api, key):
    table = api.create([{"external_id": "u-private"}] + [{}] * 3, KEY, metadata={"a": "-private"})
    table.take_turn()
    there, before = table.through(other_api), table.view()
    assert {code(there.get(tail)) for tail in TAILS} == {"unauthorized"}

    game = ok(table.update(key, spectators=True))

    assert game["options"] == before["options"] | {"spectators": True}
    assert game["round"] == before["round"]  # The deadline is unchanged too.
    assert table.story(before["version"]) == [f"options_changed {'platform' if key else 'host'}"]
    seen = there.get()
    assert (ok(seen)["you"], "-private" in seen.text) == (None, False)
    with there.stream() as messages:
        next_view(messages)
        assert table.take_turn()["version"] == next_view(messages)["version"]


@pytest.mark.parametrize("key", [None, KEY], ids=["anonymous", "a tenant's"])
def test_closing_it_ends_the_spectators_streams_everywhere_and_no_others(api, other_api, key):
    table = api.create(key=key, options={"spectators": True})
    ways = (table, table.through(other_api))
    callers = [{"auth": table.tokens[0]}, {"access_token": table.tokens[1]}, {"auth": table.host}]
    if key:
        callers += [{"auth": one} for one in (KEY, MANAGE_KEY, READ_KEY)]
    with ExitStack() as stack:
        ended = [stack.enter_context(way.stream()) for way in ways]
        kept = [stack.enter_context(way.stream(**caller)) for way in ways for caller in callers]
        for messages in ended + kept:
            next_view(messages)

        ok(table.update(spectators=False))

        assert [list(messages) for messages in ended] == [[], []]
        assert not any(next_view(messages)["options"]["spectators"] for messages in kept)
        version = table.take_turn()["version"]
        assert {next_view(messages)["version"] for messages in kept} == {version}
    assert {code(way.get(tail)) for way in ways for tail in TAILS} == {"unauthorized"}


@pytest.mark.parametrize(("tail", "cursor"), [("", "after_version"), ("/events", "after")])
def test_closing_it_refuses_the_spectators_long_polls_and_no_others(api, other_api, tail, cursor):
    table = api.create(key=KEY, options={"spectators": True})
    callers, query = (None, table.tokens[0], table.host, READ_KEY), {cursor: 4, "wait": 30}
    with ThreadPoolExecutor(8) as pool:
        polls = [
            pool.submit(table.through(way).get, tail, auth, **query)
            for way in (api, other_api)
            for auth in callers
        ]
        for way in (api, other_api):
            wait_for_readers(way, len(callers))
        ok(table.update(MANAGE_KEY, spectators=False))
    assert [poll.result().status_code for poll in polls] == [401, 200, 200, 200] * 2


def test_only_true_or_false_changes_it(api):
    table = api.create(key=KEY, options={"spectators": True})
    before = table.view()
    assert code(table.update(spectators="perhaps")) == "invalid_request"
    for same in (None, True):
        assert ok(table.update(spectators=same)) == before
