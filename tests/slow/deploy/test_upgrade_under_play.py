"""The changelog's upgrade from 1.1.0 or 2.0.0, behind the shipped nginx, while games are played.

Nobody has to beat a clock. The crowd's turns are long. Turns of 5 s run at idle tables, and all
that is asked of those is that none times out too early.
"""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import pairwise

import pytest

from rednines.table.verify import verify_record
from tests.support.client import ok
from tests.support.crowd import HUMANS, Crowd, as_read_today
from tests.support.cutter import Cutter, is_accepted_post
from tests.support.manual import samples
from tests.support.metrics import metric
from tests.support.onlooker import millis
from tests.support.receiver import owed, webhooks
from tests.support.release import FIRST_TYPES, start_release
from tests.support.servers import KEY, OTHER_KEY, ROOT, rednines
from tests.support.waiting import wait_until

TURN_SECONDS = 5
TABLES = 6
IDLE_TABLES = 10


class Results:
    """A platform's reader of `listResults`, which keeps its cursor."""

    def __init__(self, api):
        self.games, self._api, self._query = [], api, {}

    def read_on(self):
        while True:
            page = ok(self._api.get("/v1/results", auth=KEY, params=self._query))
            self.games += page["games"]
            self._query = {"cursor": page["next_cursor"]}
            if not page["has_more"]:
                return self.games


@pytest.mark.parametrize("release", ["last_release", "release_2"])
def test_no_play_result_webhook_or_turn_is_lost_or_doubled(
    request, servers, release, nginx_before, own_shell
):
    redis, receiver = servers.redis(repl_diskless_sync_delay=0), servers.receiver()
    settings = {"webhooks": webhooks(receiver.endpoint(types=FIRST_TYPES))}
    # With the default waits, which grow, a longer outage would put the next attempt minutes off.
    settings["webhook_retry_seconds"] = ",".join(["2"] * 300)
    source = request.getfixturevalue(release)
    old = [start_release(servers, source, redis, **settings) for _ in range(2)]
    unanswered = set()

    def note_if_cut(request, reply):
        if (is_accepted := is_accepted_post(request, reply)) and all(one.every for one in cutters):
            unanswered.add(re.search(rb"Idempotency-Key: (\S+)", request)[1])
        return is_accepted

    cutters = [servers.run(Cutter(one.port, note_if_cut)) for one in old]
    nginx = nginx_before(*(one.port for one in cutters))
    nginx.api.event_hooks = {}  # The old release's answers lack fields of today's contract.
    options = {"rounds": 1, "turn_seconds": 3600}
    # A second is what both releases and nginx ask for in `Retry-After`.
    crowd = servers.run(Crowd([nginx.api], TABLES, (KEY, None), options, retry_seconds=1))
    results = Results(nginx.api)
    idle = _idle_tables(nginx.api)
    crowd.wait_until(results.read_on, "a result from the old release")
    commands = []

    def run(*arguments):
        done = rednines(*arguments, **old[0].settings)
        assert done.returncode == 0, done.stdout + done.stderr
        commands.append(" ".join(arguments))

    run("check")
    own_shell(samples("backup.md", "Your own server", "sh")[0], REDIS_URL=redis.url)

    # The new release inherits deliveries that have failed.
    receiver.answer = lambda handler: 500
    crowd.wait_until(lambda: "webhook failed" in old[0].log + old[1].log, "a failed delivery")
    # The old release's last answers are lost, so the new one gets their repeats.
    for one in cutters:
        one.every = 1
    crowd.wait_until(lambda: len(unanswered) == TABLES, "every table to lose an answer")
    signalled_at = _stop_together(old)
    stopped_at = time.time()
    for one in cutters:
        one.every = 0
    receiver.answer = lambda handler: 204
    assert not crowd.seen["replayed"]

    run("clocks", "hold")
    # A load balancer can take longer than a turn to find new instances, whose clocks run at once.
    nginx.stop()
    new = [servers.instance(redis, port=one.port, **settings) for one in old]
    found_at = time.time() + TURN_SECONDS + 1
    wait_until(lambda: time.time() > found_at, "a whole turn to pass")
    nginx.start()
    # A player whose deadline has passed in the upgrade still has the turn.
    waiting = idle[0].view()
    assert millis(waiting["round"]["deadline"]) < found_at * 1000
    seat = waiting["round"]["turn"]
    cards = idle[0].view(seat)["you"]["suggested"]
    ok(idle[0].play(seat, cards, expected_version=waiting["version"]))
    released_at = time.time()
    run("clocks", "release")
    steps = (ROOT / "docs/changelog.md").read_text().partition("### Upgrading\n")[2].split("\n#")[0]
    assert re.findall(r"`rednines (.*?)`", steps) == commands

    crowd.play_on()
    crowd.wait_until(lambda: _created_since(crowd, released_at) == {KEY, None}, "new games")
    crowd.finish()
    assert crowd.seen["replayed"] >= TABLES // 2
    spanning = [one for one in crowd.games if _at(one.log[0]) < stopped_at < _at(one.log[-1])]
    assert {game.key for game in spanning} == {KEY, None}
    for game in crowd.games:
        assert not [event for event in game.log if event["type"] == "timed_out"]
        verify_record(ok(game.through(new[0].api).get("/record", game.host)))

    # Clocks do run again, and a turn that was running has had its whole length since.
    for table in idle:
        timeouts = wait_until(
            partial(_timeouts_since, table, signalled_at, stopped_at), "a timeout"
        )
        assert timeouts[0] >= released_at + TURN_SECONDS

    staked = [game for game in crowd.games if game.key]
    assert sorted(
        (game["id"], game["winners"], [seat["score"] for seat in game["seats"]])
        for game in results.read_on()
    ) == sorted((game.id, game.log[-1]["winners"], game.log[-1]["scores"]) for game in staked)

    wait_until(lambda: metric(new[0].api, "webhook_backlog") == 0, "the webhooks")
    assert {one.body["data"]["game_id"] for one in receiver.attempts} == {one.id for one in staked}
    for game in staked:
        accepted = [one for one in receiver.accepted if one.body["data"]["game_id"] == game.id]
        by_id = {one.id: as_read_today(one.event) for one in accepted}
        assert list(by_id.values()) == owed(game.log, FIRST_TYPES, HUMANS)
        # Only a delivery that was under way when its sender stopped may come again.
        repeats = len(accepted) - len(by_id)
        assert repeats <= (1 if _at(game.log[0]) < stopped_at else 0)
    for name in ("unreadable_games", "webhook_failed", "clocks_held"):
        assert metric(new[0].api, name) == 0
    assert not [one for one in old + new if '"level":"error"' in one.log.lower()]


def _at(event):
    return millis(event["at"]) / 1000


def _stop_together(instances):
    """Returns a time by which they all had the signal, since that is what ends their streams."""
    tables = [one.api.create(key=OTHER_KEY) for one in instances]
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        streams = [stack.enter_context(table.stream(table.host, view=False)) for table in tables]
        stopping = [pool.submit(one.stop) for one in instances]
        for messages in streams:
            assert list(messages)[-1].retry
        signalled_at = time.time()
    for one in stopping:
        one.result()
    return signalled_at


def _idle_tables(api):
    """Nobody plays at them. They start in turn, so that some deadline is always close."""
    tables, started_at = [], time.time()
    options = {"rounds": 16, "turn_seconds": TURN_SECONDS}

    def add_one_if_due():
        if time.time() - started_at >= len(tables) * TURN_SECONDS / IDLE_TABLES:
            tables.append(api.create(key=OTHER_KEY, options=options))
        return len(tables) == IDLE_TABLES

    wait_until(add_one_if_due, "the idle tables")
    return tables


def _timeouts_since(table, signalled_at, stopped_at):
    """All but those that fell due before the signal, and that an old instance still made."""
    return [
        _at(event)
        for before, event in pairwise(table.events())
        if event["type"] == "timed_out"
        and (_at(before) + TURN_SECONDS > signalled_at or _at(event) > stopped_at)
    ]


def _created_since(crowd, moment):
    """The keys that have created a game since then."""
    games = list(crowd.games)
    return {one.key for one in games if millis(one.created["game"]["created_at"]) > moment * 1000}
