"""Read keys, and events that say who acted."""

import json
import re

import pytest

from rednines.cli.records import parse_record
from rednines.table.verify import verify_record
from tests.support.client import BOT, HUMAN, OPEN, code, new_key, next_view, ok
from tests.support.contract import OPERATIONS
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.servers import KEY, NAMED_KEY, READ_KEY

SEED = "5e" * 32
A_CARD = re.compile(r'"[2-9TJQKA][HSDC]"')


def all_that_it_reads(table, key, player):
    """The answers of every operation that could show a game, for every seat and for none."""
    body, answers = {"cards": cards_to_lay("AS")}, []
    for name, (method, path, _) in OPERATIONS.items():
        if method != "GET" and name != "previewPlay":
            continue
        url = path.format(game_id=table.id)
        for seat in ({}, {"seat": 0}, {"seat": 1}):
            query = {"view": True, "external_id": player, **seat}
            with table.api.stream(method, url, params=query, json=body, auth=key) as answer:
                lines = answer.iter_lines()
                if name == "streamGame" and answer.is_success:
                    lines = [next(line for line in lines if line.startswith("data:"))]
                answers += lines
    return "\n".join(answers)


@pytest.mark.parametrize("stage", ["playing", "paused", "aborted under a seal"])
def test_a_read_key_sees_no_live_hand_and_no_sealed_seed_by_any_route(api, stage):
    player = new_key()
    seats = [{"external_id": player}, HUMAN, HUMAN, HUMAN]
    table = api.create(seats, KEY, {"hints": True}, seed=SEED)
    if stage != "playing":
        table.manage("/pause" if stage == "paused" else "/abort")
    seen = all_that_it_reads(table, READ_KEY, player)
    assert table.id in seen
    assert not A_CARD.search(seen)
    assert SEED not in seen
    assert A_CARD.search(all_that_it_reads(table, KEY, player))


def test_a_read_key_gets_the_record_once_the_seal_is_lifted(api):
    table = api.create(key=KEY, seed=SEED)
    table.manage("/abort")
    assert code(table.get("/record", READ_KEY)) == "forbidden"
    assert table.get(auth=READ_KEY).headers["ETag"] != table.get(auth=KEY).headers["ETag"]
    ok(table.update(KEY, sealed=False))
    assert ok(table.get("/record", READ_KEY))["game"]["fairness"]["seed"] == SEED
    assert len(ok(table.get(auth=READ_KEY, seat=0))["you"]["hand"]) == 13


def test_a_read_key_cannot_open_a_seats_stream_before_the_deal(api):
    table = api.create([HUMAN, OPEN, BOT, BOT], KEY)
    assert code(table.get("/stream", READ_KEY, seat=0)) == "forbidden"


def test_a_read_key_gets_no_token_by_repeating_a_request(api):
    once, body = new_key(), {"seats": [HUMAN] * 4, "options": None}
    table = api.create(key=KEY, once=once)
    ok(table.post("/seats/0/token", KEY, once=once + "2"))
    repeats = (
        api.post("/v1/games", json=body, auth=READ_KEY, headers={"Idempotency-Key": once}),
        table.post("/seats/0/token", READ_KEY, once=once + "2"),
    )
    assert list(map(code, repeats)) == ["forbidden"] * 2


def test_a_key_that_is_made_a_read_key_loses_its_streams(servers, redis, clock, tmp_path):
    file, text = tmp_path / "tenants.toml", '[tenants.acme]\nkeys = {{ key = "{}", access = "{}" }}'
    file.write_text(text.format(NAMED_KEY, "full"))
    table = servers.instance(redis, tenants_file=file).api.create(key=KEY)
    with table.stream(NAMED_KEY, seat=0) as messages:
        assert next_view(messages)["you"]["hand"]
        file.write_text(text.format(NAMED_KEY, "read"))
        clock.advance(2)
        assert not [one for one in messages if one.data or one.retry]
    assert code(table.get(auth=NAMED_KEY, seat=0)) == "forbidden"


def who_acted(table, after):
    facts = ("type", "by", "key_name")
    return [" ".join(filter(None, map(one.get, facts))) for one in table.events()[after:]]


@pytest.mark.parametrize(
    ("caller", "who"), [("host", "host"), (KEY, "platform"), (NAMED_KEY, "platform backend")]
)
def test_a_pause_a_change_of_options_and_an_abort_say_who_asked(api, caller, who):
    table = api.create(key=KEY)
    auth = table.host if caller == "host" else caller
    for tail in ("/pause", "/resume"):
        ok(table.post(tail, auth))
    ok(table.update(auth, listed=True))
    ok(table.post("/abort", auth))
    types = ("hold_started", "hold_ended", "options_changed", "game_abandoned")
    told = [one for one in who_acted(table, 4) if not one.startswith("turn_started")]
    assert told == [f"{type} {who}" for type in types]


def test_a_new_token_says_who_asked(api):
    table = api.create(key=KEY)
    ok(table.post("/seats/0/token", NAMED_KEY))
    assert who_acted(table, 4) == ["token_reissued platform backend"]


def test_a_keys_play_does_not_look_like_the_players_nor_a_bots_like_the_keys(api, other_api):
    table = api.create([HUMAN, BOT, HUMAN, HUMAN], KEY, first_deal=QUICK_DEAL)
    ok(table.play(0, "AS", end_turn=False))
    ok(table.post("/plays", KEY, {"cards": cards_to_lay("2S"), "end_turn": False}, seat=0))
    ok(table.post("/plays", NAMED_KEY, {"cards": cards_to_lay(OUT_IN_ONE)[2:]}, seat=0))
    told = who_acted(table.through(other_api), 4)
    assert told[:3] == ["cards_played", "cards_played platform", "cards_played platform backend"]
    bots_play = told.index("cards_played", 3)
    assert not [one for one in told[bots_play:] if "backend" in one]


def test_a_keys_pass_says_so_in_the_stream_the_log_and_a_record_that_verifies(api, instance):
    position = {"seats": [{"hand": [card]} for card in ("2H", "5S", "7D", "8C")]}
    position["pile"] = [{"card": "4C"}]
    table = api.create(key=KEY, options={"rounds": 1}, position=position)
    with table.stream(table.tokens[1]) as messages:
        next_view(messages)
        ok(table.post("/plays", NAMED_KEY, {"cards": []}, seat=0))
        passed = next(messages).data
    assert (passed["type"], passed["by"], passed["key_name"]) == ("passed", "platform", "backend")
    table.finish()
    record = ok(table.get("/record", READ_KEY))
    assert passed in record["events"]
    verify_record(parse_record(json.dumps(record).encode()))

    lines = (json.loads(one) for one in instance.log.splitlines() if table.id in one)
    names = {line["operation"]: line["key_name"] for line in lines if "key_name" in line}
    assert names == {"submitPlay": "backend", "getRecord": "support"}
