"""Previews, hints, and refusals that a client words for itself."""

import pytest

from tests.support.client import BOT, HUMAN, OPEN, code, ok, refusal
from tests.support.contract import OPERATIONS
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay, laid
from tests.support.servers import KEY
from tests.support.stored import shard_of

# A client's own catalogue of error messages, in German.
SENTENCES = {
    "game_not_playing": "Das Spiel läuft nicht ({status}).",
    "game_on_hold": "Das Spiel ruht ({reason}).",
    "stale_version": "Stand {expected_version} ist veraltet, jetzt gilt {version}.",
    "not_your_turn": "Platz {seat} ist am Zug, du sitzt auf Platz {your_seat}.",
    "empty_play": "Lege eine Karte oder beende den Zug.",
    "card_not_in_hand": "Du hast {card} nicht, sondern {hand}.",
    "not_wild": "{card} ist kein Joker.",
    "out_of_sequence": "{card} zählt {given_rank}, gesucht ist {rank}: lege {held_card}.",
    "must_lead": "Du musst ausspielen.",
    "must_continue": "Gesucht ist {rank}, also musst du {card} legen.",
    "seat_not_human": "Auf Platz {seat} sitzt kein Mensch ({kind}).",
    "idempotency_key_reused": "Dieser Schlüssel ist schon vergeben.",
}


def preview(table, cards, seat=0):
    return table.post("/preview", table.tokens[seat], {"cards": cards_to_lay(cards)})


def test_every_409_of_a_play_can_be_worded_from_its_code_and_params(api):
    table = api.create([HUMAN, HUMAN, HUMAN, BOT], KEY, first_deal=QUICK_DEAL)
    answers = [
        table.play(0, "AS", expected_version=3),
        table.play(2, "3C"),
        table.play(0, "", end_turn=False),
        table.play(0, ""),
        table.play(0, "AS 2S=3"),
        table.play(0, "AS 4S"),
        table.play(0, "TS"),
        table.post("/plays", KEY, {"cards": []}, seat=3),
    ]
    ok(table.play(0, " ".join(QUICK_DEAL[0][:11]), "k", end_turn=False))
    answers += [table.play(0, "QH"), table.play(0, "QS", "k")]
    for tail in ("/pause", "/abort"):
        table.manage(tail)
        answers.append(table.play(0, "QS"))

    refusals = [refusal(answer) for answer in answers]
    assert [SENTENCES[code].format(**params) for code, params in refusals] == [
        "Stand 3 ist veraltet, jetzt gilt 4.",
        "Platz 0 ist am Zug, du sitzt auf Platz 2.",
        "Lege eine Karte oder beende den Zug.",
        "Du musst ausspielen.",
        "2S ist kein Joker.",
        "4S zählt 4, gesucht ist 2: lege 2S.",
        "Gesucht ist 11, also musst du JS legen.",
        "Auf Platz 3 sitzt kein Mensch (bot).",
        "Du hast QH nicht, sondern QS KS.",
        "Dieser Schlüssel ist schon vergeben.",
        "Das Spiel ruht (paused).",
        "Das Spiel läuft nicht (abandoned).",
    ]
    documented = OPERATIONS["submitPlay"][2]["responses"]["409"]["x-problem-codes"]
    # A play always has a credential, so its idempotency key is never refused as too weak.
    assert {code for code, _ in refusals} == set(documented) - {"weak_idempotency_key"}


def test_a_turn_is_built_in_private_and_then_played(api, redis):
    table = api.create(key=KEY, first_deal=QUICK_DEAL)
    key = shard_of(table).game(table.id)
    stored = redis.client.hgetall(key)
    two = ok(preview(table, "AS 2S"))
    assert (two["pile"], two["next_rank"], two["goes_out"]) == (laid("AS 2S"), 3, False)
    assert ok(table.post("/preview", KEY, {"cards": laid("AS 2S")}, "k", seat=0)) == two
    assert ok(preview(table, "KS"))["next_rank"] is None
    assert preview(table, "AS 3S").json() == table.play(0, "AS 3S", end_turn=False).json()
    assert code(preview(table, "AC", seat=1)) == "not_your_turn"

    out = ok(preview(table, OUT_IN_ONE))
    assert (out["goes_out"], out["you"]["hand"], out["pile"]) == (True, [], laid(OUT_IN_ONE))
    assert redis.client.hgetall(key) == stored
    assert ok(table.play(0, "AS 2S", end_turn=False))["you"] == two["you"]
    assert ok(preview(table, "3S"))["pile"] == laid("AS 2S 3S")


def test_a_whole_game_can_be_played_from_hints(api):
    table = api.create([HUMAN, BOT, BOT, BOT], KEY, {"hints": True, "rounds": 2})
    while table.view()["status"] == "playing":
        hint = ok(table.get("/hint", table.tokens[0]))
        assert ok(table.get("/hint", KEY, seat=0)) == hint
        ok(table.play(0, hint["cards"]))
    assert code(table.get("/hint", table.tokens[0])) == "game_not_playing"


@pytest.mark.parametrize(
    ("last_seat", "options", "seat", "expected"),
    [
        (BOT, {}, 0, "hints_off"),
        (BOT, {"hints": True}, 1, "not_your_turn"),
        (OPEN, {"hints": True}, 0, "game_not_playing"),
    ],
)
def test_a_hint_is_refused(api, last_seat, options, seat, expected):
    table = api.create([HUMAN, HUMAN, BOT, last_seat], options=options)
    assert code(table.get("/hint", table.tokens[seat])) == expected
