"""A retry with the same idempotency key (a "repeat") gets what the first request got.

This is true whatever has happened to the game since.
"""

import random
from collections import Counter
from typing import NamedTuple

from rednines.store.keys import Queue
from tests.support.client import HUMAN, OPEN, Table, code, is_repeat, new_key, ok
from tests.support.contract import OPERATIONS
from tests.support.matches import quick_game
from tests.support.notation import QUICK_DEAL
from tests.support.servers import KEY, SANDBOX_KEY

KEYED = {
    name
    for name, (_, _, operation) in OPERATIONS.items()
    if any(one["name"] == "Idempotency-Key" for one in operation.get("parameters", ()))
}


class Sent(NamedTuple):
    operation: str
    request: dict
    status: int
    given: dict


def given_by(answer):
    """Return an answer's ids, seats and tokens. Its view is left out, as that is always current."""
    body = answer.json() if answer.content else {}
    named = {name: body.get(name) for name in ("id", "seat", "token", "host_token", "seat_tokens")}
    return named | {"game": body.get("game", {}).get("id")}


class Story:
    """One game, whose callers make random changes and now and then repeat an earlier one."""

    def __init__(self, instance, seed, seen):
        self.instance, self.api = instance, instance.api
        self.chance, self.seen = random.Random(seed), seen
        self.key, self.sent, self.table = self.chance.choice([KEY, SANDBOX_KEY, None]), [], None
        options = {"rounds": 1, "rematch": True, "public_join": True, "auto_start": False}
        options["spectators"] = self.chance.random() < 0.5
        body = {"seats": [HUMAN, HUMAN, OPEN, OPEN], "options": options, "first_deal": QUICK_DEAL}
        body["seed"] = f"{seed:064x}"
        if self.key == SANDBOX_KEY:
            body["frozen_time"] = "2027-01-01T00:00:00Z"
        self.table = Table(self.api, self.send("createGame", self.key, body).json())

    def send(self, operation, auth, body=None, seat=0):
        method, path, _ = OPERATIONS[operation]
        url = path.format(game_id=self.table and self.table.id, seat=seat)
        request = {"method": method, "url": url, "auth": auth, "json": body}
        request["headers"] = {"Idempotency-Key": new_key()}
        answer = self.api.request(**request)
        if answer.is_success:
            self.sent.append(Sent(operation, request, answer.status_code, given_by(answer)))
        return answer

    def change(self):
        chance, table = self.chance, self.table
        seat, manager = chance.choice(list(table.tokens)), chance.choice([self.key, None])
        token, manager = table.tokens[seat], manager or table.host
        you = table.get(auth=token).json().get("you") or {}
        choices = [
            (5, "joinGame", chance.choice([None, None, self.key]), {}),
            (2, "updateGame", manager, {"public_join": chance.random() < 0.5}),
            (2, "markReady", token),
            (2, "startGame", manager),
            (6, "submitPlay", token, {"cards": you.get("suggested") or []}),
            (1, "leaveGame", chance.choice([token, manager])),
            (1, "reissueSeatToken", self.key),
            (2, "pauseGame", manager),
            (4, "resumeGame", manager),
            (1, "markAway", token),
            (2, "markBack", token),
            (0.5, "abortGame", manager),
            (3, "requestRematch", token),
            (2, "declineRematch", token),
            (1, "advanceClock", manager, {"seconds": 1}),
            (1, "autoplay", manager, {"turns": 1}),
            (0.5, "dropStreams", manager),
            (0.5, "addFault", manager, {"fault": "slow", "seconds": 0, "game_id": table.id}),
            (0.5, "setUpState", self.key, {"state": "your turn"}),
        ]
        _, operation, *arguments = chance.choices(choices, [one[0] for one in choices])[0]
        answer = self.send(operation, *arguments, seat=seat)
        if answer.is_success and operation in ("joinGame", "reissueSeatToken"):
            table.tokens[answer.json()["seat"]] = answer.json()["token"]
        if answer.is_success:
            self.instance.run_jobs(Queue.BOTS)

    def repeat(self, sent):
        answer = self.api.request(**sent.request)
        if answer.is_success:
            assert is_repeat(answer), sent.operation
            assert (answer.status_code, given_by(answer)) == (sent.status, sent.given)
            self.seen[sent.operation] += 1
            return
        assert code(answer) == "unauthorized", (sent.operation, answer.text)
        if credential := sent.request["auth"]:
            assert self.is_dead(credential) or self.is_dead(sent.given["token"], sent.given["game"])
        else:
            assert self.is_dead(sent.given["token"])
            assert not self.table.get().is_success
        self.seen["refused"] += 1

    def is_dead(self, token, game_id=None):
        answer = self.api.get(f"/v1/games/{game_id or self.table.id}", auth=token)
        return token and answer.status_code == 401

    def run(self):
        for _ in range(50):
            self.change()
            if self.chance.random() < 0.3:
                self.repeat(self.chance.choice(self.sent))
        for sent in self.sent:
            self.repeat(sent)

        ok(self.table.send("DELETE", "", self.key or self.table.host), 204)
        assert code(self.table.send("DELETE", "", self.key or self.table.host)) == "not_found"
        for sent in self.sent[1:]:
            # setUpState made a separate game, which still exists.
            if sent.operation != "setUpState":
                assert code(self.api.request(**sent.request)) == "not_found"


def test_every_change_can_be_repeated_after_any_others(instance):
    seen = Counter()
    for seed in range(36):
        Story(instance, seed, seen).run()
    assert seen.keys() == {*KEYED, "refused"}, seen


def test_a_join_gets_its_token_again_after_the_game_was_closed_to_strangers(api):
    table, key = api.create([HUMAN, OPEN, OPEN, OPEN]), new_key()
    first = ok(table.post("/seats", body={}, once=key), 201)
    ok(table.update(public_join=False))
    assert ok(table.post("/seats", body={}, once=key), 201)["token"] == first["token"]
    assert code(table.post("/seats", body={}, once=new_key())) == "unauthorized"


def test_asking_for_a_rematch_and_declining_it_cannot_share_a_key(api):
    table = quick_game(api, options={"rematch": True})
    for seat, methods in enumerate([("POST", "DELETE"), ("DELETE", "POST")]):
        first, second = (
            table.send(method, "/rematch", table.tokens[seat], headers={"Idempotency-Key": "k"})
            for method in methods
        )
        assert (first.is_success, code(second)) == (True, "idempotency_key_reused")
