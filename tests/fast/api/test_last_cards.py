"""The cards that end a round, which no pile shows."""

import json

import pytest

from rednines.rules.values import replace
from rednines.table import turns
from rednines.table.record import record
from rednines.table.verify import verify_record
from rednines.table.view import SPECTATOR
from tests.support.client import BOT, HUMAN, next_view, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay, declared, laid
from tests.support.receiver import webhooks
from tests.support.servers import KEY
from tests.support.tables import new_game


def at_position(api, hand, pile, **options):
    """Create a game with seat 0 on turn, in which nobody else can follow the cards that it lays."""
    seats = [{"hand": cards.split()} for cards in (hand, "AH", "AD", "AC")]
    position = {"seats": seats, "pile": cards_to_lay(pile), "turn": 0}
    return api.create(options=options, position=position)


@pytest.mark.parametrize("rounds", [1, 2])
@pytest.mark.parametrize(
    ("pile", "plays"),
    [
        ("3D 4C", ["5S"]),
        ("", ["3S 3D 9H=4"]),
        ("3D 4C", ["5S", "9H=6", "7S"]),
        ("QD", ["KS", "KH", "2S 3S"]),
        ("KD", ["2S", "3S"]),
    ],
)
def test_they_are_the_whole_last_turn_however_many_plays_it_took(api, pile, plays, rounds):
    cards = laid(" ".join(plays))
    table = at_position(api, " ".join(one["card"] for one in cards), pile, rounds=rounds)
    for play in plays:
        game = ok(table.play(0, play, end_turn=False))
    (ended,) = (event for event in table.events() if event["type"] == "round_ended")
    assert game["last_round"]["last_cards"] == cards
    assert ended["result"] == game["last_round"] == table.view()["last_round"]


def test_they_leave_out_the_seats_turn_before_although_nobody_built_on_it(api):
    table = at_position(api, "5S 8S 9S", "4C", rounds=1)
    for seat, cards in enumerate(["5S", "", "", ""]):
        ok(table.play(seat, cards))
    assert ok(table.play(0, "8S 9S"))["last_round"]["last_cards"] == laid("8S 9S")
    verify_record(ok(table.get("/record")))


def test_a_timeout_adds_to_the_cards_that_the_player_had_laid(api, clock):
    table = at_position(api, "5S 6S 7S", "4C", rounds=1, turn_seconds=10)
    ok(table.play(0, "5S", end_turn=False))
    clock.advance(10)
    assert table.view()["last_round"]["last_cards"] == laid("5S 6S 7S")
    verify_record(ok(table.get("/record")))


def test_a_webhook_has_them(servers, redis, clock):
    receiver = servers.receiver()
    api = servers.instance(redis, webhooks=webhooks(receiver.endpoint(types=["round_ended"]))).api
    table = api.create(key=KEY, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    (event,) = clock.advance_until(lambda: receiver.events_of(table), "the webhook")
    assert event["result"]["last_cards"] == laid(OUT_IN_ONE)


@pytest.mark.parametrize(("laid_before", "expected"), [(0, OUT_IN_ONE), (2, "")])
def test_they_are_unknown_only_if_an_earlier_release_saw_the_turn_begin(laid_before, expected):
    change, cards = new_game(first_deal=QUICK_DEAL, rounds=1), declared(OUT_IN_ONE)
    events = change.events
    if laid_before:
        change = turns.play(change.game, 1, 0, cards[:laid_before], False, None)
        events += change.events
    stored = replace(change.game, round=replace(change.game.round, laid_from=None))
    change = turns.play(stored, 2, 0, cards[laid_before:], True, None)
    exported = record(change.game, events + change.events, SPECTATOR)
    assert exported["game"]["last_round"]["last_cards"] == laid(expected)
    verify_record(json.loads(json.dumps(exported)))


class Screen:
    """A client that reads no event. It draws the pile, and the last cards of a round that ended."""

    def __init__(self):
        self.drawn = {}

    def draw(self, game):
        if (ended := game["last_round"]) and ended["number"] == max(self.drawn):
            self.drawn[ended["number"]] += ended["last_cards"]
            self.drawn[ended["number"] + 1] = []
        if round := game["round"]:
            self.drawn[round["number"]] = round["pile"]

    def cards(self):
        return [card for pile in self.drawn.values() for card in pile]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"break_seconds": 2, "auto_pass": True, "sets_on_restart": True},
        {"turn_seconds": 1, "max_timeouts": 3},
    ],
    ids=["bots", "breaks and automatic passes", "timeouts and an away seat"],
)
def test_a_client_that_only_draws_views_shows_every_card_of_a_paced_game(api, clock, options):
    table = api.create([HUMAN, BOT, HUMAN, BOT], options=options | {"bot_delay_ms": 1000})
    players = [0] if "turn_seconds" in options else [0, 2]
    screen = Screen()
    with table.stream() as messages:
        while True:
            screen.draw(game := next_view(messages))
            if game["status"] != "playing":
                break
            seat = game["round"]["turn"]
            you = seat in players and table.view(seat)["you"]
            if you and (you["playable"] or (you["can_end_turn"] and not options.get("auto_pass"))):
                ok(table.play(seat, you["suggested"]))
            else:
                table.next_change(game["version"])
    plays = [event["cards"] for event in table.events() if event["type"] == "cards_played"]
    assert game["last_round"]["number"] == 4
    assert screen.cards() == [card for cards in plays for card in cards]
