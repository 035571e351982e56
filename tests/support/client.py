"""An API client for tests, with methods named after the actions of the game."""

import json
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Barrier, get_ident
from typing import NamedTuple

import httpx

from tests.support.contract import check_document, check_response
from tests.support.notation import cards_to_lay
from tests.support.waiting import wait_until

HUMAN, BOT, OPEN = {}, {"kind": "bot", "level": "easy"}, {"kind": "open"}


class _PoolPerThread(httpx.BaseTransport):
    """Gives each thread its own connection pool.

    A shared pool can close a connection as idle just as another thread starts to use it.
    """

    def __init__(self, new_pool):
        self._pools = defaultdict(new_pool)

    def handle_request(self, request):
        return self._pools[get_ident()].handle_request(request)

    def close(self):
        for pool in list(self._pools.values()):
            pool.close()


class Api(httpx.Client):
    """A client that checks every answer against the contract. `auth` takes a token or an API key.

    `wait_until` lets the service's time pass until a condition is true.
    """

    def __init__(self, url, wait_until=wait_until, **options):
        self.wait_until = wait_until
        hooks = {"response": [check_response]}
        options = {"timeout": 60, "verify": False, "trust_env": False} | options
        super().__init__(base_url=url, event_hooks=hooks, **options)

    def _init_transport(self, transport, **options):
        return transport or _PoolPerThread(partial(super()._init_transport, **options))

    def _build_auth(self, auth):
        if not isinstance(auth, str):
            return super()._build_auth(auth)

        def sign(request):
            request.headers["Authorization"] = f"Bearer {auth}"
            return request

        return super()._build_auth(sign)

    def create(self, seats=(HUMAN,) * 4, key=None, options=None, once=None, **fields):
        body = {"seats": list(seats), "options": options, **fields}
        headers = {"Idempotency-Key": once} if once else {}
        return Table(self, ok(self.post("/v1/games", json=body, auth=key, headers=headers), 201))


class Table:
    """A game and the tokens that were handed out for it."""

    def __init__(self, api, created):
        self.api, self.created = api, created
        self.id, self.host = created["game"]["id"], created["host_token"]
        self.path = f"/v1/games/{self.id}"
        self.tokens = {given["seat"]: given["token"] for given in created["seat_tokens"]}

    def through(self, api):
        """Return the same game, reached through another instance's client."""
        twin = Table(api, self.created)
        twin.tokens = self.tokens
        return twin

    def get(self, tail="", auth=None, headers=None, **query):
        return self.api.get(self.path + tail, auth=auth, headers=headers, params=query)

    def post(self, tail, auth=None, body=None, once=None, **query):
        """`once` is the idempotency key."""
        headers = {"Idempotency-Key": once} if once else {}
        return self.api.post(self.path + tail, auth=auth, json=body, headers=headers, params=query)

    def send(self, method, tail, auth=None, body=None, headers=None, **query):
        url = self.path + tail
        return self.api.request(method, url, auth=auth, json=body, headers=headers, params=query)

    def update(self, auth=None, **options):
        return self.send("PATCH", "", auth or self.host, options)

    def manage(self, tail):
        """Send a command with the host's token, and assert that it succeeds."""
        return ok(self.post(tail, self.host))

    def ready(self, seat, **body):
        return ok(self.post("/ready", self.tokens[seat], body or None))

    def rematch(self, seat):
        """Ask for a rematch as this seat. Return the new game, with only this seat's token."""
        taken = ok(self.post("/rematch", self.tokens[seat]))
        created = {"game": taken["game"], "host_token": self.host, "seat_tokens": [taken]}
        return Table(self.api, created)

    def view(self, seat=None):
        return ok(self.get(auth=self.host if seat is None else self.tokens[seat]))

    def play(self, seat, cards, once=None, **fields):
        """`cards` is text such as "3S 9H=4", or a list from a view.

        `once` is the idempotency key.
        """
        body = {"cards": cards_to_lay(cards) if isinstance(cards, str) else cards, **fields}
        return self.post("/plays", self.tokens[seat], body, once)

    def join(self, auth=None, **body):
        joined = ok(self.post("/seats", auth, body), 201)
        self.tokens[joined["seat"]] = joined["token"]
        return joined

    def leave(self, seat, auth=None, **query):
        url = f"{self.path}/seats/{seat}"
        return self.api.delete(url, auth=auth or self.tokens[seat], params=query)

    def take_turn(self):
        """Make the suggested play of the human on turn, or wait for the bots; return a view."""
        game = self.view()
        if game["status"] != "playing":
            return game
        seat = game["round"]["turn"]
        if game["seats"][seat]["kind"] != "human":
            return self.next_change(game["version"])
        return ok(self.play(seat, self.view(seat)["you"]["suggested"], new_key()))

    def next_change(self, version):
        """Wait until the game's version is no longer `version`, and return the host's view."""

        def changed_view():
            game = self.view()
            return game["version"] != version and game

        return self.api.wait_until(changed_view, "the game to move on")

    def finish(self):
        while (game := self.take_turn())["status"] == "playing":
            pass
        return game

    def events(self):
        events = []
        while True:
            page = ok(self.get("/events", self.host, after=len(events), limit=1000))
            events += page["events"]
            if not page["has_more"]:
                return events

    def story(self, after=0):
        """Return the events after version `after` as short texts, such as "seat_away 1 host"."""
        facts = ("type", "seat", "by", "reason")
        return [
            " ".join(str(event[name]) for name in facts if event.get(name) is not None)
            for event in self.events()[after:]
        ]

    @contextmanager
    def stream(self, auth=None, last_event_id=None, **query):
        headers = {} if last_event_id is None else {"Last-Event-ID": str(last_event_id)}
        url = f"{self.path}/stream"
        with self.api.stream("GET", url, auth=auth, headers=headers, params=query) as response:
            assert response.status_code == 200, response.read()
            yield messages_of(response.iter_lines(), bool(self.api.event_hooks["response"]))


class Message(NamedTuple):
    id: int | None = None
    event: str | None = None
    data: dict | None = None
    retry: int | None = None
    comment: str | None = None

    @property
    def is_event(self):
        return self.data is not None and self.event is None


def messages_of(lines, is_checked=True):
    """Parse server-sent events.

    Turn `is_checked` off for an earlier release, whose messages do not fit today's contract.
    """
    parse = {"id": int, "event": str, "data": json.loads, "retry": int, "comment": str}
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name or "comment"] = parse[name or "comment"](value)
            continue
        message, fields = Message(**fields), {}
        if message.data is not None and is_checked:
            schemas = {None: "GameEvent", "view": "Game", "presence": "Presence"}
            check_document(schemas[message.event], message.data)
        yield message


def next_view(messages):
    return next(message.data for message in messages if message.event == "view")


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def code(response):
    """The problem code of a refusal."""
    assert response.status_code >= 400, response.text
    return response.json()["code"]


def refusal(response):
    """The problem code of a refusal, and its params."""
    return code(response), response.json()["params"]


def is_repeat(response):
    return response.headers.get("Idempotency-Replayed") == "true"


def new_key():
    return str(uuid.uuid4())


def at_once(count, request):
    """Call request(0) … request(count - 1) at the same moment, and return their results."""
    barrier = Barrier(count)

    def run(number):
        barrier.wait()
        return request(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))
