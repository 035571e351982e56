"""`rednines verify`, on the records of real games."""

import copy
import json
import random
import subprocess
import sys
from unittest.mock import patch

import pytest
from gevent.pywsgi import WSGIServer

from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.commands import call_rednines, one_line
from tests.support.notation import QUICK_DEAL
from tests.support.records import each_spoiling

# Runs our code without the parts of Python that Windows lacks. The libraries are imported first,
# since they choose their code by the real platform.
AS_ON_WINDOWS = """
import os, signal, sys
import flask_smorest, gevent.monkey, gevent.pool, gevent.socket, prometheus_client, redis
for name in ("fork", "getuid", "killpg", "setsid", "pread", "pwrite", "sched_getaffinity"):
    vars(os).pop(name, None)
for name in ("SIGHUP", "SIGQUIT", "SIGKILL", "pthread_sigmask"):
    delattr(signal, name)
sys.modules.update(dict.fromkeys(("fcntl", "resource", "pwd", "grp", "termios", "gunicorn")))
from rednines.cli.main import main
sys.exit(main())
"""


@pytest.fixture(scope="module")
def keeper(module_servers):
    """The instance that has the game."""
    return module_servers.instance(module_servers.redis())


@pytest.fixture(scope="module")
def table(keeper):
    """A finished game with entropy, house rules, a timeout, a leaver and a rematch."""
    options = {"rounds": 2, "turn_seconds": 2, "sets_on_restart": True, "auto_pass": True}
    api, seats = keeper.api, [HUMAN, OPEN, BOT, BOT, BOT]
    # The service draws the seed, since one in the request would mark the game as preset.
    with patch("secrets.token_hex", lambda size: "5e" * size):
        table = api.create(seats, options=options | {"spectators": False})
    table.join(entropy="abc")
    api.wait_until(lambda: "timed_out" in {event["type"] for event in table.events()}, "a timeout")
    ok(table.leave(1), 204)
    while (game := table.view(0))["status"] == "playing":
        ok(table.play(0, game["you"]["suggested"], expected_version=game["version"]))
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


def test_a_whole_number_may_be_saved_with_a_fraction_of_zero(verify, record):
    saved = json.loads(json.dumps(record), parse_int=float)
    assert '"format": 1.0' in json.dumps(saved)
    assert verify(saved) == verify(record)
    assert verify(saved)[0] == 0
    status, said = verify(saved | {"format": 1.5})
    assert (status, "`format` is not a whole number" in said) == (2, True)


def test_on_windows_verify_and_openapi_work_and_the_other_commands_point_to_wsl(record):
    def run(*arguments):
        command = [sys.executable, "-c", AS_ON_WINDOWS, *arguments]
        return subprocess.run(command, input=json.dumps(record), capture_output=True, text=True)

    assert run("verify", "-").stdout.startswith("Sound")
    assert json.loads(run("openapi").stdout)["paths"]
    for command in ("serve", "sandbox", "check", "games", "webhooks", "clocks hold"):
        assert "run it in WSL" in one_line(run(*command.split()))


def test_from_standard_input_and_from_a_url(servers, keeper, table, record, monkeypatch):
    assert call_rednines("verify", "-", stdin=json.dumps(record).encode()).returncode == 0
    monkeypatch.setenv("no_proxy", "*")
    server = servers.enter_context(WSGIServer(("127.0.0.1", 0), keeper.app, log=None))
    server.start()
    game_url = f"http://127.0.0.1:{server.server_port}{table.path}"
    for url in (game_url, f"{game_url}/record"):
        assert call_rednines("verify", url, token=table.host).returncode == 0
    refused = call_rednines("verify", url)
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
    "result.last_cards[0].card": lambda r: change_card(
        first(r, "round_ended")["result"]["last_cards"][0], "card"
    ),
    "game.last_round.last_cards": lambda r: r["game"]["last_round"]["last_cards"].pop(),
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


def test_the_last_cards_of_the_view_are_checked_although_no_event_has_them(verify, record):
    changed = copy.deepcopy(record)
    for event in changed["events"]:
        if event["type"] == "round_ended":
            event["result"]["last_cards"] = []
    assert verify(changed)[0] == 0
    change_card(changed["game"]["last_round"]["last_cards"][0], "card")
    status, said = verify(changed)
    assert (status, "game.last_round.last_cards[0].card" in said) == (1, True), said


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


@each_spoiling
def test_what_is_no_record_is_told_the_field_or_the_limit(record, spoil, cause):
    assert cause in one_line(call_rednines("verify", "-", stdin=spoil(record).encode()))


def test_a_card_with_a_line_break_is_no_card(verify, record):
    deals = [[[f"{card}\n" for card in hand] for hand in deal] for deal in record["deals"]]
    status, said = verify(record | {"deals": deals})
    assert (status, "Not a card" in said) == (2, True)
