"""Read keys, manage keys, and events that say who acted."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from rednines.cli.records import parse_record
from rednines.table.verify import verify_record
from tests.support.client import BOT, HUMAN, OPEN, code, is_repeat, new_key, next_view, ok
from tests.support.contract import OPERATIONS
from tests.support.matches import quick_game
from tests.support.metrics import wait_for_readers
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, cards_to_lay
from tests.support.sandbox import add_fault, advance, autoplay, drop_streams, frozen, set_up
from tests.support.servers import KEY, MANAGE_KEY, NAMED_KEY, READ_KEY, SANDBOX_KEY

SEED = "5e" * 32
A_CARD = re.compile(r'"[2-9TJQKA][HSDC]"')
A_TOKEN = re.compile(r"(seat|host)_[\w-]{40}")
each_staff_key = pytest.mark.parametrize("key", [READ_KEY, MANAGE_KEY], ids=["read", "manage"])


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


def secrets_in(text):
    return A_CARD.findall(text) + A_TOKEN.findall(text) + re.findall(SEED, text)


@each_staff_key
@pytest.mark.parametrize("stage", ["playing", "paused", "aborted under a seal"])
def test_staff_see_no_live_hand_and_no_sealed_seed_by_any_route(api, stage, key):
    player = new_key()
    seats = [{"external_id": player}, HUMAN, HUMAN, HUMAN]
    table = api.create(seats, KEY, {"hints": True}, seed=SEED)
    if stage != "playing":
        table.manage("/pause" if stage == "paused" else "/abort")
    seen = all_that_it_reads(table, key, player)
    assert table.id in seen
    assert not secrets_in(seen)
    assert A_CARD.search(all_that_it_reads(table, KEY, player))


@each_staff_key
def test_staff_get_the_record_once_the_seal_is_lifted(api, key):
    table = api.create(key=KEY, seed=SEED)
    table.manage("/abort")
    assert code(table.get("/record", key)) == "forbidden"
    assert table.get(auth=key).headers["ETag"] != table.get(auth=KEY).headers["ETag"]
    ok(table.update(KEY, sealed=False))
    assert ok(table.get("/record", key))["game"]["fairness"]["seed"] == SEED
    assert len(ok(table.get(auth=key, seat=0))["you"]["hand"]) == 13


@each_staff_key
def test_staff_cannot_open_a_seats_stream_before_the_deal(api, key):
    table = api.create([HUMAN, OPEN, BOT, BOT], KEY)
    assert code(table.get("/stream", key, seat=0)) == "forbidden"


@each_staff_key
def test_staff_get_no_token_by_repeating_a_request(api, key):
    once, body = new_key(), {"seats": [HUMAN] * 4, "options": None}
    table = api.create(key=KEY, once=once)
    ok(table.post("/seats/0/token", KEY, once=once + "2"))
    repeats = (
        api.post("/v1/games", json=body, auth=key, headers={"Idempotency-Key": once}),
        table.post("/seats/0/token", key, once=once + "2"),
    )
    assert list(map(code, repeats)) == ["forbidden"] * 2


@each_staff_key
def test_staff_get_no_hand_or_token_of_a_rematch_through_the_game_before_it(api, key):
    seats = [{"external_id": "u1"}, BOT, BOT, BOT]
    table = api.create(seats, KEY, {"rounds": 1, "rematch": True})
    table.finish()
    rematch_id = ok(table.post("/rematch", KEY, once="again", seat=0))["game"]["id"]
    assert ok(api.get(f"/v1/games/{rematch_id}", auth=KEY))["status"] == "playing"

    for query in ({}, {"seat": 0}):
        offer = table.get("/rematch", key, **query)
        assert (offer.status_code, secrets_in(offer.text)) == (200, [])
    assert code(table.post("/rematch", key, once="again", seat=0)) == "forbidden"
    assert code(api.get(f"/v1/games/{rematch_id}?seat=0", auth=key)) == "forbidden"


@each_staff_key
def test_staff_who_wait_for_the_end_of_a_sealed_game_get_no_hand_and_no_seed(api, key):
    table = api.create(key=KEY, seed=SEED)
    waits = {
        "": {"after_version": 4, "wait": 30},
        "/events": {"after": 4, "wait": 30, "view": True},
        "/stream": {},
    }
    for tail, query in waits.items():
        assert code(table.get(tail, key, seat=0, **query)) == "forbidden"
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(table.get, tail, key, **query) for tail, query in waits.items()]
        wait_for_readers(api, len(waits))
        table.manage("/abort")
    for answer in answers:
        assert ("aborted" in answer.result().text, secrets_in(answer.result().text)) == (True, [])


@pytest.mark.parametrize("is_repeated", [False, True], ids=["its own", "a full key's, repeated"])
def test_the_answers_to_a_manage_keys_changes_have_no_hand_and_no_seed(api, is_repeated):
    table = api.create(key=KEY, seed=SEED)
    for method, tail, body in (
        ("POST", "/pause", None),
        ("POST", "/resume", None),
        ("POST", "/seats/2/away", None),
        ("POST", "/seats/2/back", None),
        ("DELETE", "/seats/3", None),
        ("POST", "/abort", None),
        ("PATCH", "", {"spectators": True}),
    ):
        headers = {"Idempotency-Key": new_key()}
        if is_repeated:
            first = table.send(method, tail, KEY, body, headers)
            assert (SEED in first.text) == (tail in ("/abort", ""))
        answer = table.send(method, tail, MANAGE_KEY, body, headers)
        assert (answer.is_success, is_repeat(answer)) == (True, is_repeated), tail
        assert not secrets_in(answer.text), tail


def test_a_manage_key_is_told_why_it_gets_no_hand_token_or_delete_and_changes_nothing(api, redis):
    options, lead = {"hints": True, "rematch": True}, {"cards": cards_to_lay("AS")}
    playing = api.create(key=KEY, options=options, seed=SEED, first_deal=QUICK_DEAL)
    waiting, over = (
        api.create([HUMAN, OPEN, BOT, BOT], KEY),
        quick_game(api, options=options, seed=SEED),
    )
    requests = [
        (playing, "POST", "/plays", lead, {"seat": 0}),
        (playing, "POST", "/seats/0/token", None, {}),
        (waiting, "POST", "/seats", {}, {}),
        (over, "POST", "/rematch", None, {"seat": 0}),
    ]
    for table, method, tail, body, query in requests[:]:
        # Send it with a full-access key first, so that a replayed answer would leak a hand or a
        # token.
        headers = {"Idempotency-Key": tail}
        assert secrets_in(table.send(method, tail, KEY, body, headers, **query).text)
    requests += [
        (playing, "GET", "", None, {"seat": 0}),
        (playing, "GET", "/hint", None, {"seat": 1}),
        (playing, "PATCH", "", {"sealed": False}, {}),
        (playing, "DELETE", "", None, {}),
        (over, "GET", "", None, {"seat": 1}),
        (over, "GET", "/record", None, {}),
        (over, "PATCH", "", {"sealed": False, "spectators": True}, {}),
        (over, "DELETE", "", None, {}),
    ]

    def stored():
        return {key: redis.client.hgetall(key) for key in redis.client.keys("*:game:*")}

    before = stored()
    for table, method, tail, body, query in requests:
        refused = table.send(
            method, tail, MANAGE_KEY, body, {"Idempotency-Key": tail or "k"}, **query
        )
        assert (code(refused), secrets_in(refused.text)) == ("forbidden", []), (method, tail)
        assert re.search("`full` access|a full key", refused.json()["detail"]), refused.text
    assert stored() == before


def test_a_manage_key_can_seal_a_game_and_then_cannot_lift_the_seal(api):
    table = api.create(key=KEY)
    assert not ok(table.update(MANAGE_KEY, sealed=False))["options"]["sealed"]
    assert ok(table.update(MANAGE_KEY, sealed=True))["options"]["sealed"]
    assert code(table.update(MANAGE_KEY, sealed=False)) == "forbidden"


def test_a_manage_key_cannot_use_its_tenants_sandbox(servers, redis):
    keys = f'["{SANDBOX_KEY}", {{ key = "{MANAGE_KEY}", access = "manage" }}]'
    api = servers.instance(redis, tenants=f"[tenants.tester]\nsandbox = true\nkeys = {keys}").api
    table = frozen(api)
    ok(set_up(api, "your turn", once="k"))
    before = table.view()
    for refused in (
        advance(table, 60, MANAGE_KEY),
        autoplay(table, MANAGE_KEY, turns=1),
        drop_streams(table, MANAGE_KEY),
        add_fault(api, "unavailable", MANAGE_KEY),
        add_fault(api, "unavailable", MANAGE_KEY, game_id=table.id),
        set_up(api, "your turn", MANAGE_KEY, once="k"),
        api.get("/v1/sandbox/states", auth=MANAGE_KEY),
    ):
        assert (code(refused), "`full` access" in refused.text) == ("forbidden", True)
    assert table.view() == before


@pytest.mark.parametrize(("old", "new"), list(permutations(("full", "manage", "read"), 2)))
def test_a_key_whose_access_changes_loses_its_streams(servers, redis, clock, tmp_path, old, new):
    file, text = tmp_path / "tenants.toml", '[tenants.acme]\nkeys = {{ key = "{}", access = "{}" }}'
    file.write_text(text.format(NAMED_KEY, old))
    table = servers.instance(redis, tenants_file=file).api.create(key=KEY)
    as_seat = {"seat": 0} if old == "full" else {}
    with table.stream(NAMED_KEY, **as_seat) as messages, table.stream(KEY) as others:
        assert bool(next_view(messages)["you"]) == (old == "full")
        next_view(others)
        file.write_text(text.format(NAMED_KEY, new))
        clock.advance(2)
        assert not [one for one in messages if one.data or one.retry]
        assert table.take_turn()["version"] == next_view(others)["version"]
    assert table.get(auth=NAMED_KEY, seat=0).status_code == (200 if new == "full" else 403)
    assert table.post("/pause", NAMED_KEY).status_code == (403 if new == "read" else 200)


def who_acted(table, after):
    facts = ("type", "by", "key_name")
    return [" ".join(filter(None, map(one.get, facts))) for one in table.events()[after:]]


@pytest.mark.parametrize(
    ("caller", "who"),
    [
        ("host", "host"),
        (KEY, "platform"),
        (NAMED_KEY, "platform backend"),
        (MANAGE_KEY, "platform floor"),
    ],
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


def test_what_a_manage_key_does_to_a_seat_has_its_name(api):
    table = api.create(key=KEY)
    ok(table.post("/seats/1/away", MANAGE_KEY))
    ok(table.post("/seats/1/back", MANAGE_KEY))
    ok(table.leave(2, MANAGE_KEY), 204)
    ok(table.leave(3, MANAGE_KEY, erase=True), 204)
    left = "seat_left platform floor"
    assert who_acted(table, 4) == ["seat_away platform floor", "seat_back floor", left, left]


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
