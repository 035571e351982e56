"""A game is compressed ("packed") a few seconds after it ends, and no caller sees a difference."""

from tests.support.client import BOT, HUMAN, OPEN, code, is_repeat, new_key, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.servers import KEY
from tests.support.stored import shard_of


def test_a_packed_game_reads_repeats_and_changes_as_before(api, other_api, redis, clock):
    seats, options = (
        [HUMAN, HUMAN, OPEN, BOT],
        {"rounds": 1, "sealed": True, "spectators": True, "rematch": True},
    )
    body, create = {"seats": seats, "options": options, "first_deal": QUICK_DEAL}, new_key()
    table = api.create(seats, KEY, options, first_deal=QUICK_DEAL, once=create)
    requests = [
        ("POST", "/seats", KEY, {"name": "Åsa"}),
        ("POST", "/ready", table.tokens[0], None),
        ("POST", "/seats/1/away", table.host, None),
        ("DELETE", "/seats/1", table.tokens[1], None),
        ("POST", "/plays", table.tokens[0], {"cards": cards_to_lay(OUT_IN_ONE)}),
    ]

    def send_all(way):
        return [
            way.send(*request, {"Idempotency-Key": f"k{number}"})
            for number, request in enumerate(requests)
        ]

    def read_all(way):
        answers = [way.get(auth=KEY), way.get("/events", after=3, limit=4), way.get("/record", KEY)]
        with way.stream(table.tokens[0], after=2) as messages:
            return [*map(ok, answers), answers[0].headers["ETag"], list(messages)]

    first, before = send_all(table), read_all(table)
    clock.advance(4.999)
    assert redis.client.exists(shard_of(table).events(table.id))
    clock.advance(0.001)
    assert not redis.client.exists(shard_of(table).events(table.id))
    there = table.through(other_api)
    assert read_all(there) == read_all(table) == before

    def check_repeats():
        repeats = send_all(there)
        assert [(one.status_code, is_repeat(one)) for one in repeats] == [
            (one.status_code, True) for one in first
        ]
        assert repeats[0].json()["token"] == first[0].json()["token"]
        again = api.post("/v1/games", json=body, auth=KEY, headers={"Idempotency-Key": create})
        assert ok(again, 201)["host_token"] == table.host
        assert code(table.play(0, "AS", once="k4")) == "idempotency_key_reused"

    check_repeats()
    log = table.events()
    ok(there.send("PATCH", "", KEY, {"sealed": False}, {"If-Match": before[3]}))
    table.rematch(0)
    check_repeats()
    assert table.story(len(log)) == ["options_changed platform", "rematch_created"]
    assert ok(there.get("/record"))["events"][:-2] == log
