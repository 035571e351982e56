"""One game can be followed through the log, and the metrics count by tenant."""

import json

import pytest

from tests.support.client import BOT, HUMAN, OPEN, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.servers import KEY, NEXT_KEY, OTHER_KEY

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def lines(instance, **fields):
    every = (json.loads(line) for line in instance.log.splitlines() if line.startswith("{"))
    return [line for line in every if fields.items() <= line.items()]


def test_each_request_names_its_game_tenant_caller_seat_and_version(instance):
    seats = [{"name": "Private Ann", "external_id": "private-1"}, OPEN, BOT, BOT]
    table = instance.api.create(
        seats, KEY, {"spectators": True}, first_deal=QUICK_DEAL, metadata={"m": "private-m"}
    )
    table.join(KEY, name="Private Bo", entropy="privateEntropy")
    ok(table.play(0, "AS", end_turn=False))
    ok(table.post("/plays", KEY, {"cards": [{"card": "2S"}], "end_turn": False}, seat=0))
    table.play(1, "AC")
    table.manage("/pause")
    table.get()
    ok(table.send("DELETE", "", KEY), 204)

    story = lines(instance, game_id=table.id)
    assert {line["tenant"] for line in story} == {"acme"}
    assert [
        (line["operation"], line["caller"], line.get("seat"), line["version"], line["status"])
        for line in story
    ] == [
        ("createGame", "tenant", None, 1, 201),
        ("joinGame", "tenant", 1, 5, 201),
        ("submitPlay", "seat", 0, 6, 200),
        ("submitPlay", "tenant", 0, 7, 200),
        ("submitPlay", "seat", 1, 7, 409),
        ("pauseGame", "host", None, 8, 200),
        ("getGame", "anyone", None, 8, 200),
        ("deleteGame", "tenant", None, 8, 204),
    ]
    assert "private" not in instance.log.lower()


def test_a_rematch_logs_the_version_that_it_leaves_the_old_game_at(instance):
    table = instance.api.create(options={"rounds": 1}, first_deal=QUICK_DEAL)
    ok(table.play(0, OUT_IN_ONE))
    table.rematch(0)
    (line,) = lines(instance, game_id=table.id, operation="requestRematch")
    assert line["version"] == table.view()["version"]


@pytest.mark.parametrize(
    ("header", "trace_id"),
    [
        (f"00-{TRACE}-00f067aa0ba902b7-01", TRACE),
        (f"01-{TRACE}-00f067aa0ba902b7-01-more", TRACE),
        (f"ff-{TRACE}-00f067aa0ba902b7-01", None),
        (f"00-{'0' * 32}-00f067aa0ba902b7-01", None),
        (f"00-{TRACE}", None),
        (KEY, None),
    ],
)
def test_a_trace_id_is_taken_from_a_valid_traceparent_only(instance, header, trace_id):
    for auth in (None, "wrong"):
        response = instance.api.get("/v1/games", headers={"traceparent": header}, auth=auth)
        (line,) = lines(instance, request_id=response.headers["X-Request-Id"])
        assert line.get("trace_id") == trace_id


def test_each_commit_of_a_job_is_a_line(instance, clock):
    options = {"rounds": 2, "turn_seconds": 1, "break_seconds": 1, "bot_delay_ms": 1}
    deals = {"first_deal": QUICK_DEAL, "seed": "00" * 32}
    table = instance.api.create([HUMAN, BOT, BOT, BOT], KEY, options, **deals)
    clock.advance_until(lambda: table.story().count("turn_started 0") > 1, "the bots' turns")
    version = table.manage("/abort")["version"]
    commits = lines(instance, game_id=table.id, message="commit")
    assert {line["tenant"] for line in commits} == {"acme"}
    assert [(line["job"], line["events"][0]) for line in commits[:2]] == [
        ("clocks", "timed_out"),
        ("clocks", "hold_ended"),
    ]
    assert (commits[0]["seat"], commits[2]["job"], commits[2]["seat"]) == (0, "bots", 1)

    types, told = [event["type"] for event in table.events()], 4
    for line in sorted(commits, key=lambda line: line["version"]):
        assert set(line["events"]) == set(types[told : line["version"]])
        told = line["version"]
    assert told == version - 1


def test_games_and_plays_are_counted_by_tenant(api):
    def counts(tenant):
        stages = ("created", "started", "finished", "abandoned")
        games = [metric(api, "tenant_games_total", tenant=tenant, stage=one) for one in stages]
        return [*games, metric(api, "tenant_plays_total", tenant=tenant)]

    for key in (KEY, NEXT_KEY, OTHER_KEY, None):
        table = api.create(key=key, options={"rounds": 1}, first_deal=QUICK_DEAL)
        table.play(1, "AC")
        for _ in range(2):
            ok(table.play(0, OUT_IN_ONE, once="k"))
    table.rematch(0).manage("/abort")
    expected = {"acme": [2, 2, 2, 0, 2], "zenith": [1, 1, 1, 0, 1], "": [2, 1, 1, 1, 1]}
    assert {tenant: counts(tenant) for tenant in expected} == expected
