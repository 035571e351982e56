"""Real games, worked out beforehand from their seeds, so that the load generator only sends."""

import json
import uuid
from functools import cache
from typing import NamedTuple

from rednines.access.tokens import Grant, Signer, new_game_id
from rednines.application.clock import Clock
from rednines.rules.plain import plain_play
from rednines.rules.values import replace
from rednines.settings import Settings
from rednines.store.redis_store import Store
from rednines.table import turns
from rednines.table.events import Change
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, SECRET
from tests.support.tables import new_game
from tests.tools.bench.wire import flat_out, request

SEEDS = 16
_DAY = 24 * 3600 * 1000


class Step(NamedTuple):
    before: object  # the game before this play
    body: dict
    change: Change


@cache
def script(seats, seed, by_card=False):
    """The plays of a whole game."""
    game, steps = new_game(seats, seed).game, []
    while not game.is_over:
        cards = plain_play(game.round)[: 1 if by_card else None]
        ends_turn = not (by_card and cards)
        change = turns.play(game, 0, game.round.turn, cards, ends_turn, None)
        laid = [card._asdict() for card in cards]
        body = {"cards": laid, "end_turn": ends_turn, "expected_version": game.version}
        steps.append(Step(game, body, change))
        game = change.game
    return steps


class Table(NamedTuple):
    id: str
    tokens: list[str]
    steps: list[Step]

    def plays(self):
        path = f"/v1/games/{self.id}/plays"
        return [
            request(
                "POST",
                path,
                self.tokens[step.before.round.turn],
                step.body,
                Idempotency_Key=uuid.uuid4(),
            )
            for step in self.steps
        ]

    def streams(self):
        return [request("GET", f"/v1/games/{self.id}/stream", token) for token in self.tokens]


async def create(port, count, by_card=False, seats=4, **fields):
    """Create games as a platform would: with names, external ids and metadata."""
    seeds = SEEDS if seats == 4 else 1  # A large game takes long to work out.
    scripts = [script(seats, number % seeds, by_card) for number in range(count)]

    def creation(steps):
        people = [{"name": f"Player {n}", "external_id": str(uuid.uuid4())} for n in range(seats)]
        body = {"seats": people, "seed": steps[0].before.seed, "metadata": {"table": "t7"}}
        body |= {"options": LONG_CLOCK} | fields
        return [request("POST", "/v1/games", KEY, body, Idempotency_Key=uuid.uuid4())]

    answers = await flat_out(port, [creation(steps) for steps in scripts], 201)
    created = [json.loads(answer.partition(b"\r\n\r\n")[2]) for answer in answers]
    return [
        Table(one["game"]["id"], [given["token"] for given in one["seat_tokens"]], steps)
        for one, steps in zip(created, scripts, strict=True)
    ]


class Planter:
    """Writes games straight into the store, where playing up to a state would take too long."""

    def __init__(self, redis):
        self._store = Store(Settings(redis_url=redis.url)).games
        self._signer = Signer(SECRET.encode())

    def fill(self, count):
        first = new_game()
        for number in range(count):
            game = replace(first.game, id=new_game_id(number % 16), tenant="acme")
            self._commit(None, game, first.events)

    def plant(self, number, steps, start, count):
        """Store a game as it is before steps[start]. Return a Table with its next `count` plays."""
        game_id, game = new_game_id(number % 16), steps[start].before
        locks = [self._signer.new_token_hash(game_id, seat) for seat in range(len(game.seats))]
        seats = tuple(
            replace(seat, token_hash=token_hash)
            for seat, token_hash in zip(game.seats, locks, strict=True)
        )
        game, loaded = replace(game, id=game_id, seats=seats), None
        events = [
            *new_game(len(seats)).events,
            *(e for s in steps[:start] for e in s.change.events),
        ]
        for first in range(0, len(events), 2000):
            loaded = self._commit(loaded, game, events[first : first + 2000])
        tokens = [
            self._signer.token(game_id, Grant(n, token_hash.nonce))
            for n, token_hash in enumerate(locks)
        ]
        return Table(game_id, tokens, steps[start : start + count])

    def _commit(self, loaded, game, events):
        change = Change(replace(game, expires_at=Clock().now() + _DAY, version=events[-1].seq))
        change.events += events
        return self._store.commit([change], {game.id: loaded} if loaded else {}, Clock().now())
