"""`rednines verify`, on the records of real games."""

import copy
import json
import random
import subprocess

import pytest

from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.commands import one_line
from tests.support.notation import QUICK_DEAL
from tests.support.servers import BIN, rednines
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def table(api):
    """A finished game with entropy, house rules, a timeout, a leaver and a rematch."""
    options = {"rounds": 2, "turn_seconds": 2, "sets_on_restart": True, "auto_pass": True}
    table = api.create([HUMAN, OPEN, BOT, BOT, BOT], options=options | {"spectators": False})
    table.join(entropy="abc")
    wait_until(lambda: "timed_out" in {event["type"] for event in table.events()}, "a timeout")
    ok(table.leave(1), 204)
    while (game := table.view(0))["status"] == "playing":
        table.play(0, game["you"]["suggested"], expected_version=game["version"])
    ok(table.post("/rematch", table.tokens[0]))
    return table


@pytest.fixture(scope="module")
def record(table):
    return ok(table.get("/record", table.tokens[0]))


def first(record, type):
    return next(event for event in record["events"] if event["type"] == type)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_record_is_read_as_people_save_it(verify, record, encoding):
    saved = json.dumps(record, indent=4, sort_keys=True).replace("\n", "\r\n") + "\r\n"
    status, said = verify(saved.encode(encoding))
    assert (status, record["game"]["fairness"]["commitment"] in said) == (0, True)


def test_from_standard_input_and_from_a_url(instance, table, record):
    assert rednines("verify", "-", stdin=json.dumps(record).encode()).returncode == 0
    for url in (instance.url + table.path, f"{instance.url}{table.path}/record"):
        assert rednines("verify", url, token=table.host).returncode == 0
    refused = rednines("verify", url)
    assert (refused.returncode, "no spectators" in refused.stderr) == (2, True)


@pytest.mark.parametrize("cards_laid", ["", "AS 2S"])
def test_an_abandoned_game_with_a_given_first_deal(api, verify, cards_laid):
    table = api.create([HUMAN, BOT, BOT, BOT], first_deal=QUICK_DEAL)
    if cards_laid:
        ok(table.play(0, cards_laid, end_turn=False))
    ok(table.leave(0), 204)
    record = ok(table.get("/record"))
    status, said = verify(record)
    assert (status, "knew the cards" in said) == (0, True)
    record["deals"][0][1][0] = "AS"
    assert verify(record)[0] == 1


def change_card(holder, key):
    holder[key] = "5S" if holder[key] != "5S" else "6S"


def add_one(holder, key):
    holder[key] += 1


CHANGES = {
    "commitment": lambda r: r["game"]["fairness"].update(seed="0" * 64),
    "hand in round 1": lambda r: r["game"]["fairness"].update(entropy="abd"),
    "seat 3's hand in round 2": lambda r: change_card(r["deals"][1][3], 4),
    "event": lambda r: change_card(first(r, "cards_played")["cards"][0], "card"),
    "hands[2].score": lambda r: add_one(first(r, "round_ended")["result"]["hands"][2], "score"),
    "scores[0]": lambda r: add_one(first(r, "game_finished")["scores"], 0),
    "game.seats[1].score": lambda r: add_one(r["game"]["seats"][1], "score"),
    "game.winners": lambda r: r["game"].update(winners=[0, 1, 2, 3, 4]),
    "game.status": lambda r: r["game"].update(status="abandoned"),
    "the number of event 9": lambda r: r["events"].pop(8),
    "version": lambda r: r["events"].pop(),
    "deal is missing": lambda r: r["deals"].pop(),
    "no clock": lambda r: r["game"]["options"].update(turn_seconds=None),
    "preset": lambda r: r.update(first_deal_given=True),
}


@pytest.mark.parametrize("named", CHANGES)
def test_a_changed_record_is_rejected_and_the_change_named(verify, record, named):
    changed = copy.deepcopy(record)
    CHANGES[named](changed)
    status, said = verify(changed)
    assert (status, named in said) == (1, True), said


@pytest.mark.parametrize(
    "data", [b"", b"[]", b"{}", b"[" * 9000, b'{"format": 1}', b'{"format": 2}']
)
def test_what_is_no_record_gets_one_line(verify, data):
    status, said = verify(data)
    assert (status, said.count("\n")) == (2, 1)


def test_no_damage_makes_it_crash(verify, record):
    chance, verdicts = random.Random(1), set()
    for _ in range(150):
        damaged = holder = copy.deepcopy(record)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not holder[key] or not isinstance(holder[key], dict | list) or chance.random() < 0.2:
                break
            holder = holder[key]
        holder[key] = chance.choice([None, -1, 99, "x", "9H", [], {}, [[]], True])
        if chance.random() < 0.2:
            del holder[key]
        verdicts.add(verify(damaged)[0])
    assert verdicts == {0, 1, 2}


def with_nested_type(record):
    text = json.dumps(record | {"events": [record["events"][0] | {"type": "here"}]})
    return text.replace('"here"', "[" * 1010 + "]" * 1010)


def with_empty_events(count):
    return lambda record: json.dumps(record | {"events": "here"}).replace(
        '"here"', f"[{'{},' * count}{{}}]"
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (with_empty_events(10**6), "more than 1,000,000 values"),
        (with_empty_events(10**7), "more than 1,000,000 values"),
        (with_empty_events(200_000), "more than 100,000 events"),
        (with_empty_events(90_000), "damaged at '/events/0/"),
        (with_nested_type, "'/events/0' is nested more than 20 deep"),
        (lambda record: json.dumps(record | {"format": "1"}), "`format` is not a whole number"),
        (lambda record: json.dumps(record["game"]), "`format` is missing"),
        (lambda record: json.dumps(record | {"events": {}}), "`events` is not a list"),
        (lambda record: json.dumps(record | {"deals": 7}), "damaged at '/deals'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_record_is_told_the_field_or_the_limit_within_1_gb(record, spoil, cause):
    command = ["sh", "-c", 'ulimit -v 1000000 && exec "$0" verify -', BIN / "rednines"]
    result = subprocess.run(command, input=spoil(record), capture_output=True, text=True)
    assert cause in one_line(result)


def test_a_card_with_a_line_break_is_no_card(verify, record):
    deals = [[[f"{card}\n" for card in hand] for hand in deal] for deal in record["deals"]]
    status, said = verify(record | {"deals": deals})
    assert (status, "Not a card" in said) == (2, True)
