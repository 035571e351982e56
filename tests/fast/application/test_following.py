"""Following a game cheaply: a compressed stream, and one request for each change."""

import gzip
import random
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from rednines.api.compression import gzipped
from tests.support.client import BOT, HUMAN, OPEN, code, next_view, ok
from tests.support.late import answered_after
from tests.support.metrics import wait_for_readers
from tests.support.servers import KEY
from tests.tools.bench.streams import messages_of_a_game

SEED = "f0" * 32


@pytest.mark.parametrize("seed", range(20))
def test_each_piece_decodes_at_once_and_together_they_are_a_gzip_file(seed):
    chance = random.Random(seed)
    text = bytes(chance.choices(b"ab{}\n", k=50_000))
    sizes = chance.choices((1, 14, 1024, 1025, 9000, 40_000), k=chance.randrange(30))
    messages = [text[chance.randrange(9000) :][:size] for size in sizes]
    pieces, reader = list(gzipped(one for one in messages)), zlib.decompressobj(31)
    assert list(map(reader.decompress, pieces)) == [*messages, b""]
    assert gzip.decompress(b"".join(pieces)) == b"".join(messages)


@pytest.mark.parametrize(("seats", "times"), [(4, 20), (16, 40)])
def test_a_games_stream_shrinks_although_short_messages_come_between_its_views(seats, times):
    views = messages_of_a_game(seats)[:600]
    messages = [one for view in views for one in (view, b": keep-alive\n\n")]
    assert sum(map(len, messages)) > times * sum(map(len, gzipped(one for one in messages)))


def test_a_compressed_stream_brings_each_play_before_the_next_is_made(api, other_api):
    table = api.create(options={"rounds": 1}, seed=SEED)
    with table.through(other_api).stream(table.tokens[0], compress=True) as messages:
        game = next_view(messages)
        while game["status"] == "playing":
            table.take_turn()
            game = next_view(messages)
            assert game == table.view(0)
        assert not list(messages)


@pytest.mark.parametrize(
    ("compress", "accepted", "is_gzipped"),
    [
        (True, "gzip", True),
        (True, "br, GZIP;q=0.5", True),
        (True, "*", True),
        (True, "gzip;q=0, *", False),
        (True, "identity", False),
        (True, "", False),
        (False, "gzip", False),
    ],
)
def test_a_stream_is_compressed_only_if_asked_for_and_accepted(api, compress, accepted, is_gzipped):
    table = api.create()
    table.manage("/abort")
    answer = table.get("/stream", None, {"Accept-Encoding": accepted}, compress=compress, after=0)
    assert answer.headers.get("Content-Encoding") == ("gzip" if is_gzipped else None)
    assert answer.text == table.get("/stream", after=0).text


def waiting(pool, table, auth, after, **query):
    """Start a long poll for events, and return once it is waiting."""
    wait_for_readers(table.api, 0)
    poll = pool.submit(table.get, "/events", auth, after=after, wait=30, view=True, **query)
    wait_for_readers(table.api, 1)
    return poll


def test_one_request_brings_each_change_and_what_to_draw(api, other_api):
    table = api.create(options={"rounds": 1}, seed=SEED)
    page = ok(table.get("/events", table.tokens[0], view=True, wait=30))
    events = page["events"]
    with ThreadPoolExecutor() as pool:
        while page["game"]["status"] == "playing":
            poll = waiting(pool, table.through(other_api), table.tokens[0], len(events))
            table.take_turn()
            page = ok(poll.result())
            events += page["events"]
            assert (page["game"], page["version"]) == (table.view(0), len(events))
    assert events == table.events()


def test_a_poll_keeps_to_its_limit_and_shows_a_key_the_seat_that_it_names(api):
    table = api.create(key=KEY)
    with ThreadPoolExecutor() as pool:
        poll = waiting(pool, table, KEY, 4, limit=1, seat=2)
        table.take_turn()
    page = ok(poll.result())
    assert (len(page["events"]), page["has_more"], page["game"]["you"]["seat"]) == (1, True, 2)


def test_a_poll_shows_no_hand_once_its_token_has_died(api):
    table = api.create([HUMAN, HUMAN, OPEN, BOT])
    with ThreadPoolExecutor() as pool:
        poll = waiting(pool, table, table.tokens[0], 1)
        ok(table.leave(0, table.host), 204)
    assert code(poll.result()) == "unauthorized"


def test_a_wait_ends_with_no_event_and_a_cursor_past_the_game_is_answered_at_once(api, clock):
    table = api.create()
    nothing = {"events": [], "has_more": False, "version": 4, "game": None}
    assert ok(answered_after(clock, 30, lambda: table.get("/events", after=4, wait=30))) == nothing
    assert ok(table.get("/events", after=9, wait=30)) == nothing
    assert code(table.get("/events", wait=31)) == "invalid_request"


def test_a_poll_for_events_counts_as_a_stream(servers, redis):
    table = servers.instance(redis, rate_limits="token_streams=1").api.create()
    with ThreadPoolExecutor() as pool:
        poll = waiting(pool, table, table.tokens[0], 4)
        assert code(table.get("/events", table.tokens[0], after=4, wait=1)) == "rate_limited"
        table.manage("/abort")
    ok(poll.result())
