"""The changelog's upgrades from 2.0.0 and 1.1.0, behind the shipped nginx, while games are played.

No test depends on the machine's speed, so the crowd plays with turns of 5 s only while the clocks
are held. Idle tables have turns of 5 s throughout, and none of those may time out too early.
"""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from threading import Event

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


class Deployment:
    """Two instances of an old release behind nginx, with games in play and failing webhooks."""

    def __init__(self, servers, release, nginx_before):
        self._servers, self.commands, self.unanswered = servers, [], set()
        self.redis, self.receiver = servers.redis(repl_diskless_sync_delay=0), servers.receiver()
        self._settings = {
            "webhooks": webhooks(self.receiver.endpoint(types=FIRST_TYPES)),
            # The default retry delays grow, and would postpone the next attempt by minutes.
            "webhook_retry_seconds": ",".join(["2"] * 300),
        }
        self.old = [start_release(servers, release, self.redis, **self._settings) for _ in range(2)]
        self.new = []
        self.cutters = [servers.run(Cutter(one.port, self._note_if_cut)) for one in self.old]
        self.nginx = nginx_before(*(one.port for one in self.cutters))
        api = self.nginx.api
        api.event_hooks = {}  # The old release's answers lack fields of today's contract.
        self.options = {"rounds": 1, "turn_seconds": 3600}
        # A second is what both releases and nginx ask for in `Retry-After`.
        self.crowd = servers.run(Crowd([api], TABLES, (KEY, None), self.options, retry_seconds=1))
        self.results, self.idle = Results(api), _idle_tables(api)
        self.crowd.wait_until(self.results.read_on, "a result from the old release")

    def prepare(self, shell):
        """The first steps of either upgrade. The new release will inherit failed deliveries."""
        self.run("check")
        shell(samples("backup.md", "Your own server", "sh")[0], REDIS_URL=self.redis.url)
        self.receiver.answer = lambda handler: 500
        self.crowd.wait_until(
            lambda: any("webhook failed" in one.log for one in self.old), "a failed delivery"
        )

    def run(self, *arguments):
        done = rednines(*arguments, **self.old[0].settings)
        assert done.returncode == 0, done.stdout + done.stderr
        self.commands.append(" ".join(arguments))

    def start_in_place_of(self, old):
        self.new.append(self._servers.instance(self.redis, port=old.port, **self._settings))

    def lose_answers(self, are_lost):
        for one in self.cutters:
            one.every = int(are_lost)

    def lose_an_answer_at_each_table(self):
        self.lose_answers(True)
        self.crowd.wait_until(lambda: len(self.unanswered) >= TABLES, "answers to be lost")

    def play_a_turn_whose_deadline_has_passed(self, table):
        waiting = table.view()
        assert millis(waiting["round"]["deadline"]) < time.time() * 1000
        seat = waiting["round"]["turn"]
        cards = table.view(seat)["you"]["suggested"]
        ok(table.play(seat, cards, expected_version=waiting["version"]))

    def release_and_finish(self, heading):
        """Release the clocks, finish the games, and return the time of the release.

        Also check that the commands run so far are those under this heading of the changelog.
        """
        released_at = time.time()
        self.run("clocks", "release")
        steps = (ROOT / "docs/changelog.md").read_text().partition(f"# {heading}\n")[2]
        assert re.findall(r"`rednines (.*?)`", steps.split("\n#")[0])[:3] == self.commands

        crowd = self.crowd
        crowd.play_on()
        crowd.wait_until(lambda: _created_since(crowd, released_at) == {KEY, None}, "new games")
        crowd.finish()
        return released_at

    def check_that_nothing_is_lost_or_doubled(self, stopped_at):
        """`stopped_at` is when the last old instance had gone."""
        games, api = self.crowd.games, self.new[0].api
        assert self.crowd.seen["replayed"] >= TABLES // 2
        assert {one.key for one in _spanning(games, stopped_at)} == {KEY, None}
        for game in games:
            assert not [event for event in game.log if event["type"] == "timed_out"]
            verify_record(ok(game.through(api).get("/record", game.host)))

        staked = [game for game in games if game.key]
        assert sorted(
            (game["id"], game["winners"], [seat["score"] for seat in game["seats"]])
            for game in self.results.read_on()
        ) == sorted((game.id, game.log[-1]["winners"], game.log[-1]["scores"]) for game in staked)

        # An old instance postpones the webhooks of a game that it cannot read by a minute.
        wait_until(lambda: metric(api, "webhook_backlog") == 0, "the webhooks", 120)
        receiver = self.receiver
        assert {one.body["data"]["game_id"] for one in receiver.attempts} == {g.id for g in staked}
        for game in staked:
            accepted = [one for one in receiver.accepted if one.body["data"]["game_id"] == game.id]
            by_id = {one.id: as_read_today(one.event) for one in accepted}
            assert list(by_id.values()) == owed(game.log, FIRST_TYPES, HUMANS)
            # Only a delivery that was under way when its sender stopped may come again.
            repeats = len(accepted) - len(by_id)
            assert repeats <= (1 if _at(game.log[0]) < stopped_at else 0)
        for name in ("unreadable_games", "webhook_failed", "clocks_held"):
            assert metric(api, name) == 0
        assert not [one for one in self.new if _errors_of(one)]

    def _note_if_cut(self, request, reply):
        is_accepted = is_accepted_post(request, reply)
        if is_accepted and all(one.every for one in self.cutters):
            self.unanswered.add(re.search(rb"Idempotency-Key: (\S+)", request)[1])
        return is_accepted


def test_from_2_0_0_the_instances_are_replaced_one_at_a_time(
    servers, release_2, nginx_before, own_shell
):
    deployment = Deployment(servers, release_2, nginx_before)
    crowd, (first, second) = deployment.crowd, deployment.old
    deployment.prepare(own_shell)
    deployment.run("clocks", "hold")
    held_at = time.time()
    deployment.options["turn_seconds"] = TURN_SECONDS
    crowd.wait_until(lambda: len(_short_games(crowd)) >= TABLES, "games with short turns")

    with _read_throughout(deployment.nginx.api, deployment.results.games[0]["id"]) as statuses:
        first.stop()
        crowd.play_on()
        deployment.lose_an_answer_at_each_table()
        deployment.start_in_place_of(first)
        deployment.lose_answers(False)
        deployment.receiver.answer = lambda handler: 204

        # Both releases serve now, until a player has been refused for longer than a whole turn.
        crowd.wait_until(lambda: _is_refusing_players(second), "a game that only 3.0.0 can read")
        refused_at = time.time()
        crowd.wait_until(lambda: time.time() > refused_at + TURN_SECONDS + 1, "a turn to pass")
        second.stop()
        stopped_at = time.time()
        crowd.play_on()
        deployment.start_in_place_of(second)
        crowd.play_on()
    assert set(statuses) == {200}

    deployment.options["turn_seconds"] = 3600
    crowd.wait_until(lambda: _have_ended(_short_games(crowd)), "the games with short turns to end")
    deployment.play_a_turn_whose_deadline_has_passed(deployment.idle[0])
    released_at = deployment.release_and_finish("Upgrading from 2.0.0")

    assert _spanning(_short_games(crowd), stopped_at)
    _check_timeouts(deployment.idle, held_at, held_at + 1, released_at)
    deployment.check_that_nothing_is_lost_or_doubled(stopped_at)
    assert _errors_of(first) | _errors_of(second) <= {"game unreadable"}


def test_from_1_1_0_the_instances_are_stopped_together(
    servers, last_release, nginx_before, own_shell
):
    deployment = Deployment(servers, last_release, nginx_before)
    deployment.prepare(own_shell)
    # The old release's last answers are lost, so the retries go to the new release.
    deployment.lose_an_answer_at_each_table()
    signalled_at = _stop_together(deployment.old)
    stopped_at = time.time()
    deployment.lose_answers(False)
    deployment.receiver.answer = lambda handler: 204
    assert not deployment.crowd.seen["replayed"]

    deployment.run("clocks", "hold")
    # A load balancer can take longer than a turn to find new instances, whose clocks run at once.
    deployment.nginx.stop()
    for one in deployment.old:
        deployment.start_in_place_of(one)
    found_at = time.time() + TURN_SECONDS + 1
    wait_until(lambda: time.time() > found_at, "a whole turn to pass")
    deployment.nginx.start()
    deployment.play_a_turn_whose_deadline_has_passed(deployment.idle[0])
    released_at = deployment.release_and_finish("Upgrading from 1.x")

    _check_timeouts(deployment.idle, signalled_at, stopped_at, released_at)
    deployment.check_that_nothing_is_lost_or_doubled(stopped_at)
    assert not [one for one in deployment.old if _errors_of(one)]


@contextmanager
def _read_throughout(api, game_id):
    """Keep reading a game that both releases can open. Yields the list of HTTP statuses."""
    statuses, is_over = [], Event()

    def ask():
        while not is_over.wait(0.05):
            statuses.append(api.get(f"/v1/games/{game_id}", auth=KEY).status_code)

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask)
        try:
            yield statuses
        finally:
            is_over.set()
    asking.result()


def _lines_of(instance):
    return [json.loads(line) for line in instance.log.split("\n")[:-1] if line.startswith("{")]


def _errors_of(instance):
    return {line["message"] for line in _lines_of(instance) if line["level"].lower() == "error"}


def _is_refusing_players(instance):
    return any(line.get("status") == 503 for line in _lines_of(instance))


def _short_games(crowd):
    games = list(crowd.games)
    return [one for one in games if one.created["game"]["options"]["turn_seconds"] == TURN_SECONDS]


def _have_ended(games):
    return all(game.streamed and game.streamed[-1]["type"] == "game_finished" for game in games)


def _spanning(games, moment):
    return [one for one in games if _at(one.log[0]) < moment < _at(one.log[-1])]


def _check_timeouts(tables, stopping_at, stopped_at, released_at):
    """Check that clocks run again, and that each turn got its whole time after the hold ended."""
    for table in tables:
        timeouts = wait_until(partial(_timeouts_since, table, stopping_at, stopped_at), "a timeout")
        assert timeouts[0] >= released_at + TURN_SECONDS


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
    """Create games that nobody plays. Their starts are staggered, so a deadline is always close."""
    tables, started_at = [], time.time()
    options = {"rounds": 16, "turn_seconds": TURN_SECONDS}

    def add_one_if_due():
        if time.time() - started_at >= len(tables) * TURN_SECONDS / IDLE_TABLES:
            tables.append(api.create(key=OTHER_KEY, options=options))
        return len(tables) == IDLE_TABLES

    wait_until(add_one_if_due, "the idle tables")
    return tables


def _timeouts_since(table, stopping_at, stopped_at):
    """Return the times of the timeouts, except those already due when the clocks began to stop.

    Those are left out only if they had fired by `stopped_at`.
    """
    return [
        _at(event)
        for before, event in pairwise(table.events())
        if event["type"] == "timed_out"
        and (_at(before) + TURN_SECONDS > stopping_at or _at(event) > stopped_at)
    ]


def _created_since(crowd, moment):
    """The keys that have created a game since then."""
    games = list(crowd.games)
    return {one.key for one in games if millis(one.created["game"]["created_at"]) > moment * 1000}
