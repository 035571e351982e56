"""Creating, reading, playing, exporting and deleting a game."""

import hashlib

import pytest

from tests.support.client import BOT, HUMAN, OPEN, code, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, laid


def test_a_new_game_has_the_documented_defaults(api):
    seats = [{"name": "Ann", "level": "easy"}, {"kind": "bot"}, BOT, {"kind": None, "name": None}]
    response = api.post("/v1/games", json={"seats": seats, "options": {"rounds": None}})
    created = ok(response, 201)
    game = created["game"]
    assert response.headers["Location"] == f"/v1/games/{game['id']}"
    assert response.headers["Cache-Control"] == "no-store"
    assert [given["seat"] for given in created["seat_tokens"]] == [0, 3]
    assert [seat["level"] for seat in game["seats"]] == [None, "standard", "easy", None]
    assert (game["status"], game["you"], game["fairness"]["preset"]) == ("playing", None, False)
    assert game["options"] == {
        "auto_start": True,
        "manual_start": False,
        "bot_level": "standard",
        "break_seconds": 0,
        "bot_delay_ms": 0,
        "max_timeouts": None,
        "players_manage": False,
        "rematch": True,
        "sealed": False,
        "hints": False,
        "rounds": 4,
        "turn_seconds": None,
        "auto_pass": False,
        "sets_on_restart": False,
        "listed": False,
        "public_join": True,
        "spectators": True,
    }


@pytest.mark.parametrize("seats", [4, 7, 16])
def test_one_person_plays_a_whole_game_against_bots(api, seats):
    table = api.create([HUMAN] + [{"kind": "bot"}] * (seats - 1), options={"rounds": 4})
    commitment = table.created["game"]["fairness"]["commitment"]
    assert code(table.get("/record")) == "game_not_over"
    game = table.finish()

    scores = [seat["score"] for seat in game["seats"]]
    assert game["winners"] == [seat for seat, score in enumerate(scores) if score == min(scores)]
    assert hashlib.sha256(bytes.fromhex(game["fairness"]["seed"])).hexdigest() == commitment
    assert game["round"] is None
    assert code(table.play(0, "")) == "game_not_playing"
    record = ok(table.get("/record"))
    assert (record["events"], record["game"]) == (table.events(), table.view())
    assert [len(deal) for deal in record["deals"]] == [seats] * 4


def test_a_whole_game_by_tapping_one_card_at_a_time(api):
    table = api.create([HUMAN, BOT, BOT, BOT])
    game = table.view(0)
    while game["status"] == "playing":
        cards = game["you"]["playable"][-1:]
        game = ok(table.play(0, cards, end_turn=not cards, expected_version=game["version"]))
    assert len(game["seats"][0]["round_scores"]) == 4


def test_a_view_shows_its_own_hand_and_offers_nothing_off_turn(api):
    table = api.create(first_deal=QUICK_DEAL)
    assert table.view(1)["you"] == {
        "seat": 1,
        "hand": ["AH", "AD", "AC", "2H", "2D", "2C", "3H", "3D", "9H", "9D", "KH", "KD", "KC"],
        "playable": [],
        "can_end_turn": False,
        "can_leave": True,
        "suggested": [],
    }
    for response in (table.get(), table.get(auth=table.host), table.get("/events")):
        assert not any(f'"{card}"' in response.text for hand in QUICK_DEAL for card in hand)


def test_a_seed_gives_the_same_game_each_time_and_stays_hidden_until_the_end(api):
    first, second = (api.create(seed=seed).view(0) for seed in ("ab" * 32, "AB" * 32))
    assert first["you"] == second["you"]
    assert (first["fairness"]["preset"], first["fairness"]["seed"]) == (True, None)


def test_a_deal_that_is_not_the_deck_is_refused(api):
    body = {"seats": [HUMAN] * 4, "first_deal": [QUICK_DEAL[0]] * 4}
    assert code(api.post("/v1/games", json=body)) == "impossible_deal"


def test_a_play_is_all_or_nothing(api):
    table = api.create(first_deal=QUICK_DEAL)
    before = table.view(0)
    assert code(table.play(0, f"{OUT_IN_ONE[:-3]} AH")) == "card_not_in_hand"
    assert code(table.play(0, "AS", end_turn=False, expected_version=3)) == "stale_version"
    assert table.view(0) == before


def test_going_out_deals_the_next_round(api):
    table = api.create(first_deal=QUICK_DEAL)
    game = ok(table.play(0, OUT_IN_ONE, end_turn=False))
    assert (game["round"]["number"], game["round"]["dealer"], game["round"]["turn"]) == (2, 0, 1)
    assert [event["type"] for event in table.events()] == [
        "game_created",
        "game_started",
        "round_started",
        "turn_started",
        "cards_played",
        "round_ended",
        "round_started",
        "turn_started",
    ]
    assert table.events()[4]["cards"] == laid(OUT_IN_ONE)


def test_etags_are_for_one_viewer_and_one_state(api):
    table = api.create(first_deal=QUICK_DEAL)
    response = table.get(auth=table.tokens[0])
    tag = response.headers["ETag"]
    assert response.headers["Cache-Control"] == "private, no-cache"
    assert response.headers["Vary"] == "Authorization"

    def status(token, known):
        return table.get(auth=token, headers={"If-None-Match": known}).status_code

    for known in (tag, f"W/{tag}", f'"other", {tag}', "*"):
        assert status(table.tokens[0], known) == 304
    assert status(table.tokens[1], tag) == status(None, tag) == 200
    ok(table.play(0, "AS", end_turn=False))
    assert status(table.tokens[0], tag) == 200


def test_events_come_in_pages(api):
    table = api.create([BOT] * 4, seed="00" * 32)
    version = table.finish()["version"]
    first = ok(table.get("/events"))
    assert (len(first["events"]), first["has_more"], first["version"]) == (100, True, version)
    last = ok(table.get("/events", after=version - 2, limit=2))
    assert ([event["seq"] for event in last["events"]], last["has_more"]) == (
        [version - 1, version],
        False,
    )
    assert ok(table.get("/events", after=version + 5))["events"] == []


def test_a_deleted_game_is_gone_for_everybody(api):
    table = api.create([HUMAN, OPEN, BOT, BOT])
    ok(api.delete(table.path, auth=table.host), 204)
    for token in (None, table.host, table.tokens[0]):
        assert code(table.get(auth=token)) == "not_found"
    assert code(table.get(auth=table.tokens[0][:-1] + "!")) == "unauthorized"
    assert code(table.get(auth=api.create().host)) == "unauthorized"


def test_each_problem_type_has_its_page(api):
    problem = api.get("/v1/games/nothing").json()
    assert problem["title"] in api.get(problem["type"]).text
