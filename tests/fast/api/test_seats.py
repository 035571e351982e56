"""Joining, starting, leaving, reissuing and the rematch."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import (
    BOT,
    HUMAN,
    OPEN,
    Table,
    at_once,
    code,
    is_repeat,
    new_key,
    next_view,
    ok,
    refusal,
)
from tests.support.metrics import wait_for_readers
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY


def kinds(game):
    return [seat["kind"] for seat in game["seats"]]


def finished(api, seats=(HUMAN,) * 4, key=None, **fields):
    options = {"rounds": 1, "rematch": True, "spectators": True}
    table = api.create(seats, key, options, first_deal=QUICK_DEAL, **fields)
    ok(table.play(0, OUT_IN_ONE))
    return table


def rematch_of(table, seat):
    answer = ok(table.post("/rematch", table.tokens[seat]))
    created = {"game": answer["game"], "host_token": table.host, "seat_tokens": [answer]}
    return Table(table.api, created)


def test_taking_the_last_seat_starts_the_game_with_the_players_entropy(api):
    table = api.create([OPEN, HUMAN, OPEN, OPEN])
    assert table.join(entropy="gone")["game"]["you"]["hand"] == []
    ok(table.leave(0), 204)
    table.join(name="Ann", entropy="abc")
    table.join()
    assert code(table.play(0, "")) == "game_not_playing"
    game = table.join(entropy="XYZ9")["game"]
    assert (game["status"], game["fairness"]["entropy"]) == ("playing", "abc,XYZ9")
    assert len(game["you"]["hand"]) == 13
    assert code(table.post("/seats")) == "game_full"


def test_entropy_does_not_alter_a_given_seed(api):
    table = api.create([OPEN, BOT, BOT, BOT], seed="00" * 32)
    assert table.join(entropy="abc")["game"]["you"] == api.create(seed="00" * 32).view(0)["you"]


def test_the_host_fills_the_open_seats_with_bots(api):
    table = api.create([HUMAN, OPEN, BOT, OPEN])
    assert kinds(ok(table.post("/start", table.host))) == ["human", "bot", "bot", "bot"]
    assert code(table.post("/start", table.host)) == "game_not_waiting"
    taken = [(one["seat"], one["kind"]) for one in table.events() if one["type"] == "seat_taken"]
    assert taken == [(1, "bot"), (3, "bot")]


def test_a_bot_takes_over_from_a_leaver_and_the_last_one_out_abandons_the_game(api):
    table = api.create([{"name": "Ann"}, HUMAN, BOT, BOT])
    assert code(table.leave(0, expected_version=1)) == "stale_version"
    assert code(table.leave(2, table.host)) == "seat_not_human"
    ok(table.leave(0, expected_version=4), 204)
    game = table.view(1)
    assert [game["seats"][0][name] for name in ("kind", "name", "left")] == ["bot", "Ann", True]
    assert game["round"]["turn"] == 1
    assert code(table.get(auth=table.tokens[0])) == code(table.leave(0)) == "unauthorized"

    ok(table.leave(1, table.host), 204)
    game = table.view()
    assert (game["status"], game["round"], game["winners"]) == ("abandoned", None, [])
    assert game["fairness"]["seed"]
    assert code(table.post("/seats")) == "game_not_waiting"
    assert code(finished(api).leave(0)) == "game_not_playing"


@pytest.mark.parametrize("as_tenant", [False, True], ids=["token", "key and seat"])
def test_a_leaver_never_sees_the_next_occupants_hand(api, other_api, as_tenant):
    table = api.create([OPEN, OPEN, BOT, BOT], KEY, {"public_join": True, "spectators": True})
    there, join_key = table.through(other_api), new_key()
    joined = ok(table.post("/seats", once=join_key), 201)
    auth, query = (KEY, {"seat": 0}) if as_tenant else (joined["token"], {})

    wait_for_readers(other_api, 0)
    with ThreadPoolExecutor() as pool, there.stream(auth, **query) as messages:
        assert next_view(messages)["you"]["seat"] == 0
        version = joined["game"]["version"]
        poll = pool.submit(there.get, auth=auth, after_version=version, wait=30, **query)
        wait_for_readers(other_api, 2)
        ok(table.leave(0, joined["token"]), 204)
        newcomer = table.join()
        table.join()
        assert [message for message in messages if message.data] == []
        assert code(poll.result()) == ("seat_not_human" if as_tenant else "unauthorized")

    assert len(table.view(0)["you"]["hand"]) == 13
    assert code(there.get(auth=joined["token"])) == "unauthorized"
    assert code(there.get("/stream", access_token=joined["token"])) == "unauthorized"
    repeat = ok(there.post("/seats", once=join_key), 201)
    assert repeat["token"] == joined["token"] != newcomer["token"]
    assert repeat["game"]["you"] is None


def test_a_repeated_create_or_play_gives_a_leaver_nothing(api):
    body, headers = {"seats": [HUMAN, HUMAN, OPEN, BOT]}, {"Idempotency-Key": new_key()}
    table = Table(api, ok(api.post("/v1/games", json=body, headers=headers), 201))
    old_tokens = table.created["seat_tokens"]
    ok(table.leave(1), 204)
    table.join()
    table.join()
    assert ok(api.post("/v1/games", json=body, headers=headers), 201)["seat_tokens"] == old_tokens

    cards = table.view(0)["you"]["suggested"]
    ok(table.play(0, cards, "k"))
    ok(table.leave(0), 204)
    assert code(table.play(0, cards, "k")) == "unauthorized"


def test_a_reissued_token_replaces_the_old_one_and_ends_its_streams(api):
    table = api.create(key=KEY)
    with table.stream(table.tokens[1]) as messages, table.stream(KEY, seat=1) as platforms:
        hand = next_view(messages)["you"]["hand"]
        next_view(platforms)
        token = ok(table.post("/seats/1/token", KEY))["token"]
        assert list(messages) == []
        assert next_view(platforms)["you"]["hand"] == hand
    assert ok(table.get(auth=token))["you"]["hand"] == hand
    assert code(table.get(auth=table.tokens[1])) == "unauthorized"


def test_a_rematch_keeps_the_table_and_reserves_each_humans_seat(api):
    seats = [{"name": "Ann", "external_id": "u1"}, {"name": "Bo"}, BOT, {"name": "Di"}]
    assert (
        code((playing := api.create()).post("/rematch", playing.tokens[0])) == "game_not_finished"
    )
    table = finished(api, seats, KEY, metadata={"table": "t7"})
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(table.get, after_version=table.view()["version"], wait=30)
        rematch = rematch_of(table, 0)
        assert ok(poll.result())["rematch_id"] == rematch.id

    old, new = ok(table.get(auth=KEY)), ok(rematch.get(auth=KEY))
    assert kinds(new) == ["human", "reserved", "bot", "reserved"]
    assert (new["options"], new["metadata"]) == (old["options"], old["metadata"])
    assert (new["seats"][0]["external_id"], new["seats"][2]["level"]) == ("u1", "easy")
    assert new["fairness"]["commitment"] != old["fairness"]["commitment"]
    assert (new["fairness"]["preset"], new["is_rematch"], old["is_rematch"]) == (False, True, False)
    assert rematch.view()["you"] is None
    assert code(rematch.post("/seats", KEY)) == "game_full"
    assert code(rematch.get(auth=table.tokens[0])) == "unauthorized"
    assert rematch_of(table, 0).tokens == rematch.tokens

    assert ok(table.post("/rematch", KEY, seat=1))["game"]["you"]["seat"] == 1
    assert kinds(ok(rematch.post("/start", rematch.tokens[0]))) == ["human", "human", "bot", "bot"]
    assert code(table.post("/rematch", table.tokens[3])) == "game_not_waiting"


def test_erasing_a_player_from_a_finished_game_keeps_the_result(api):
    table = finished(api, [{"name": "Ann"}, HUMAN, BOT, BOT], KEY)
    before = table.view()
    for _ in range(2):
        ok(table.leave(0, KEY, erase=True), 204)
    assert table.view()["seats"] == [
        before["seats"][0] | {"name": None, "erased": True},
        *before["seats"][1:],
    ]
    assert table.view()["version"] == before["version"]
    assert code(table.get(auth=table.tokens[0])) == "unauthorized"
    assert code(table.post("/seats/0/token", KEY)) == "seat_not_human"
    assert kinds(rematch_of(table, 1).view()) == ["bot", "human", "bot", "bot"]


def test_an_old_token_does_not_win_a_rematch_seat_that_has_changed_hands(api):
    table = finished(api, key=KEY)
    first = ok(table.post("/rematch", table.tokens[0], once="k"))
    rematch = rematch_of(table, 1)
    ok(rematch.leave(0, first["token"]), 204)
    rematch.join(KEY)
    assert code(table.post("/rematch", table.tokens[0])) == "game_full"
    repeat = ok(table.post("/rematch", table.tokens[0], once="k"))
    assert (repeat["token"], repeat["game"]["you"]) == (first["token"], None)

    reissued = ok(rematch.post("/seats/1/token", KEY))["token"]
    assert code(table.post("/rematch", table.tokens[1])) == "unauthorized"
    assert ok(table.post("/rematch", KEY, seat=1))["token"] == reissued


def test_a_player_chooses_an_open_seat(api):
    table = api.create([OPEN, HUMAN, OPEN, BOT, OPEN])
    assert table.join(seat=2)["seat"] == 2
    for seat in (1, 2, 3, 5):
        refused = table.post("/seats", body={"seat": seat})
        assert refusal(refused) == ("seat_not_open", {"seat": str(seat)})
    assert [table.join(seat=None)["seat"], table.join()["seat"]] == [0, 4]


def test_one_external_id_gets_one_seat_even_in_a_race(api, other_api):
    table = api.create([{"external_id": "u0"}, OPEN, OPEN, OPEN], KEY)
    ways = [table, table.through(other_api)]
    refused = table.post("/seats", KEY, {"external_id": "u0"})
    assert refusal(refused) == ("already_seated", {"seat": "0"})
    answers = at_once(6, lambda n: ways[n % 2].post("/seats", KEY, {"external_id": "u1"}))
    assert [code(one) for one in answers if not one.is_success] == ["already_seated"] * 5
    ok(table.leave(0, KEY), 204)
    assert table.join(KEY, external_id="u0", seat=3)["seat"] == 3


def test_a_host_closes_the_table_to_a_stranger_whom_it_removed(api):
    table = api.create([HUMAN, OPEN, OPEN, BOT], options={"listed": True})
    table.join()
    game = ok(table.update(public_join=False, listed=None))
    assert (game["options"]["public_join"], game["options"]["listed"]) == (False, True)
    assert ok(table.update(public_join=False)) == ok(table.update()) == game
    ok(table.leave(1, table.host), 204)
    assert code(table.post("/seats")) == "unauthorized"
    assert table.story(2) == ["options_changed host", "seat_left 1 host"]
    assert code(table.update(rounds=1)) == "invalid_request"

    once = {"Idempotency-Key": "k"}
    ok(table.send("PATCH", "", table.host, {"public_join": False}, once))
    ok(table.update(public_join=True))
    assert is_repeat(table.send("PATCH", "", table.host, {"public_join": False}, once))
    assert table.join()["seat"] == 1


def test_the_host_lifts_a_seal_and_cannot_put_it_back(api):
    table = api.create()
    ok(table.update(sealed=True))
    assert table.manage("/abort")["fairness"]["seed"]
    assert table.view(0)["fairness"]["seed"] is None
    assert code(table.get("/record", table.tokens[0])) == "game_sealed"
    ok(table.update(sealed=False))
    assert ok(table.get("/record"))["game"]["fairness"]["seed"]
    assert code(table.update(sealed=True)) == "game_not_playing"
