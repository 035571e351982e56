"""Simulated players who keep playing through failures by retrying, and record every answer."""

import threading
import time
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from itertools import cycle

import httpx

from tests.support.client import BOT, HUMAN, Table, new_key, ok
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY
from tests.support.waiting import wait_until

SEATS, HUMANS = (HUMAN, BOT, HUMAN, BOT), (0, 2)
_PATIENCE_SECONDS = 90


def as_read_today(event):
    """Add the empty `last_cards` that today's code shows for a round of an earlier release."""
    return event | {"result": {"last_cards": []} | event["result"]} if "result" in event else event


class Crowd:
    """Plays game after game at each table, and follows each game's stream, until `finish`.

    The API keys in `keys` are dealt to the tables in turn. A key of None makes anonymous games.
    """

    def __init__(self, apis, tables=3, keys=(KEY,), options=None, retry_seconds=0.05):
        self.games = []
        self.seen = Counter()  # requests, and those "lost", "unavailable" and "replayed"
        self._apis, self._plays = apis, [0] * tables
        self._keys, self._options, self._retry_seconds = keys, options or {}, retry_seconds
        self._is_finishing = self._is_stopped = False
        self._tasks = []

    def start(self):
        for number in range(len(self._plays)):
            self._spawn(self._play_games, number)
        return self

    def stop(self):
        self._is_stopped = True

    def play_on(self, plays=4):
        """Wait until every table has had this many more plays acknowledged."""
        goals = [made + plays for made in self._plays]
        self.wait_until(
            lambda: all(made >= goal for made, goal in zip(self._plays, goals, strict=True)),
            "every table to play on",
        )

    def wait_until(self, condition, what):
        def check():
            for task in self._tasks:
                if task.done():
                    task.result()
            return condition()

        wait_until(check, what, _PATIENCE_SECONDS)

    def watch_clock_game(self):
        """Start and follow a game that nobody plays, so only timeouts and bots can finish it."""
        options = {"rounds": 1, "turn_seconds": 1}
        return self._new_game([HUMAN, BOT, BOT, BOT], options, has_clock=True)

    def finish(self):
        """Finish the games, and check each log against the acknowledged plays and the stream."""
        self._is_finishing = True
        self.wait_until(lambda: all(task.done() for task in self._tasks), "the games to end")
        for game in self.games:
            game.log = self._send("GET", f"{game.path}/record", game.host)["events"]
            assert [event["seq"] for event in game.log] == list(range(1, len(game.log) + 1))
            assert game.log[-1]["type"] == "game_finished"
            assert game.streamed == game.log
            if game.has_clock:
                assert any(event["type"] == "timed_out" for event in game.log)
            else:
                assert game.acknowledged == [
                    (event["seat"], event.get("cards", []))
                    for event in game.log
                    if event["type"] in ("cards_played", "passed") and event["seat"] in HUMANS
                ]
        page = self._send("GET", "/v1/games", KEY)
        stored = page["games"]
        while page["next_cursor"]:
            page = self._send("GET", f"/v1/games?cursor={page['next_cursor']}", KEY)
            stored += page["games"]
        created = [game.id for game in self.games if game.key == KEY]
        assert sorted(one["id"] for one in stored) == sorted(created)
        print(f"{len(self.games)} games, {sum(self._plays)} plays, {dict(self.seen)}")

    def _new_game(self, seats, options, key=KEY, has_clock=False):
        body = {"seats": seats, "options": options}
        game = Table(self._apis[0], self._send("POST", "/v1/games", key, body))
        game.acknowledged, game.streamed, game.key, game.has_clock = [], [], key, has_clock
        self.games.append(game)
        self._spawn(self._follow, game)
        return game

    def _play_games(self, number):
        key = self._keys[number % len(self._keys)]
        while not self._is_finishing:
            game = self._new_game(SEATS, {"rounds": 2} | LONG_CLOCK | self._options, key)
            view = game.created["game"]
            while view["status"] == "playing":
                seat = view["round"]["turn"]
                if seat not in HUMANS:
                    wait = f"?after_version={view['version']}&wait=5"
                    view = self._send("GET", game.path + wait, game.host)
                    continue
                cards = self._send("GET", game.path, game.tokens[seat])["you"]["suggested"]
                # With no expected_version, only the idempotency key stops a retry from playing
                # twice.
                view = self._send("POST", f"{game.path}/plays", game.tokens[seat], {"cards": cards})
                game.acknowledged.append((seat, cards))
                self._plays[number] += 1

    def _follow(self, game):
        for api in cycle(self._apis):
            with (
                suppress(httpx.TransportError),
                game.through(api).stream(game.host, len(game.streamed), view="false") as messages,
            ):
                for message in messages:
                    if message.is_event:
                        game.streamed.append(as_read_today(message.data))
                        if message.data["type"] == "game_finished":
                            return
            if self._is_stopped:
                return
            time.sleep(0.1)

    def _send(self, method, path, auth, body=None):
        """Retry a request until it is answered, with one idempotency key, across the instances."""
        headers = {"Idempotency-Key": new_key()} if method == "POST" else {}
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while not self._is_stopped and time.monotonic() < give_up_at:
            self.seen["requests"] += 1
            # Change instance every third request, or a table's plays could all go to the same one.
            api = self._apis[self.seen["requests"] // 3 % len(self._apis)]
            try:
                response = api.request(method, path, auth=auth, json=body, headers=headers)
            except httpx.TransportError:
                self.seen["lost"] += 1
            else:
                if response.status_code != 503:
                    self.seen["replayed"] += "Idempotency-Replayed" in response.headers
                    return ok(response, 201 if (method, path) == ("POST", "/v1/games") else 200)
                self.seen["unavailable"] += 1
            time.sleep(self._retry_seconds)
        raise AssertionError(f"{method} {path} was never answered")

    def _spawn(self, work, argument):
        task = Future()
        self._tasks.append(task)

        def run():
            try:
                task.set_result(work(argument))
            except BaseException as error:
                task.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
