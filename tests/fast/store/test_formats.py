"""What any release stored must open whole, and play on, in this one."""

import pytest

from rednines.store.format import FORMAT
from rednines.table.verify import verify_record
from tests.fast.store.thawing import FILES, FIRST, Fixture
from tests.support.client import BOT, OPEN, ok
from tests.support.metrics import metric
from tests.support.notation import OUT_IN_ONE
from tests.support.receiver import owed
from tests.support.release import FIRST_TYPES, known_part
from tests.support.servers import KEY
from tests.tools.freeze import as_shown, repeat
from tests.tools.frozen_games import deliveries, lists, searches

each_file = pytest.mark.parametrize("file", sorted({*FILES} - {FIRST}), ids=lambda file: file.stem)


def test_every_format_so_far_has_a_fixture():
    formats = {int(file.stem.partition("-")[0]) for file in FILES}
    assert formats == set(range(1, FORMAT + 1))


@each_file
def test_stored_games_open_as_they_were_and_know_their_requests(servers, redis, file):
    fixture = Fixture(file, servers, redis)
    api, frozen = fixture.as_it_was().api, fixture.frozen

    tables = _open(api, fixture)
    assert lists(api) == frozen["lists"]
    if "searches" in frozen:
        assert searches(api) == frozen["searches"]
    for one in frozen["repeats"]:
        assert known_part(repeat(api, one["request"]), one["answer"]) == one["answer"]
    _open(api, fixture)
    for name, then in frozen.get("deliveries", {}).items():
        assert known_part(deliveries(api, tables[name]), then) == then


@each_file
def test_stored_games_play_on_and_their_work_is_done(servers, redis, clock, rednines, file):
    fixture = Fixture(file, servers, redis)
    instance, frozen, receiver = fixture.years_later(), fixture.frozen, fixture.receiver
    api, tables, keys = instance.api, fixture.tables(instance.api), frozen["keys"]
    assert {key.rpartition(":")[2] for key in keys} >= {"clocks", "bots", "outbox", "expiry"}

    if any("held" in stored.get("hash", ()) for stored in keys.values()):
        assert metric(api, "clocks_held") == 1
        assert rednines("clocks", "release").returncode == 0
    clock.advance_until(lambda: tables["clock"].view()["seats"][0]["timeouts"], "a timeout", 60)
    _accept_rematch(tables.pop("finished"), tables["rematch"])
    for name, table in tables.items():
        was_abandoned = frozen["games"][name]["game"]["status"] == "abandoned"
        assert _finish(table)["status"] == ("abandoned" if was_abandoned else "finished")
        verify_record(ok(table.get("/record", _manager(table))))

    clock.advance_until(lambda: metric(api, "webhook_backlog") == 0, "the webhooks")
    resent = rednines("webhooks", "resend", **fixture.settings)
    assert resent.stdout.count("  delivered") == 1, resent.stdout + resent.stderr
    for name, table in tables.items():
        sent = frozen["webhooks"]["delivered"][name] + _seqs(receiver.events_of(table))
        if name in ("failed webhook", "retried webhook"):
            sent.insert(0, sent.pop())  # Its first event came last, when it was sent again.
        humans = {*table.tokens, 0} if name == "forfeited" else table.tokens  # Seat 0 left on turn.
        wanted = owed(table.events(), FIRST_TYPES, humans) if _manager(table) == KEY else []
        assert sent == _seqs(wanted), name
    assert len(receiver.accepted) == len({one.id for one in receiver.accepted})
    assert metric(api, "unreadable_games") == 0
    assert '"level":"error"' not in instance.log.lower()


def test_the_first_fixture_opens_and_finishes(servers, redis):
    fixture = Fixture(FIRST, servers, redis)
    instance = fixture.as_it_was()
    api, tables = instance.api, _open(instance.api, fixture)
    waiting, playing = tables["waiting"], tables["playing"]

    for query, auth in (("tenant=acme", None), ("external_id=u1&status=waiting", KEY)):
        listed = ok(api.get(f"/v1/games?{query}", auth=auth))["games"]
        assert [game["id"] for game in listed] == [waiting.id]
    create = {
        "seats": [{"name": "Zoë", "external_id": "u1"}, OPEN, OPEN, BOT],
        "options": {"rounds": 2, "listed": True, "sets_on_restart": True},
        "metadata": {"table": "t7"},
    }
    again = api.post("/v1/games", json=create, auth=KEY, headers={"Idempotency-Key": "create"})
    assert ok(again, 201)["host_token"] == waiting.host
    assert playing.play(0, OUT_IN_ONE, "play").headers["Idempotency-Replayed"] == "true"
    instance.stop()

    tables = fixture.tables(fixture.years_later().api)
    _accept_rematch(tables["finished"], tables["rematch"])
    for table in (tables["waiting"], tables["playing"], tables["rematch"]):
        assert _finish(table)["status"] == "finished"
        verify_record(ok(table.get("/record", table.host)))


def _open(api, fixture):
    """Each game must look as it did to the release that stored it."""
    games, tables = fixture.games, fixture.tables(api)
    statuses = {then["game"]["status"] for then in games.values()}
    assert statuses == {"waiting", "playing", "finished", "abandoned"}
    for name, then in games.items():
        shown = as_shown(tables[name])
        assert known_part(shown, then) == then, name
        if then["record"]:
            verify_record(then["record"])
            verify_record(shown["record"])  # The record as today's code shows it, with places.
    return tables


def _accept_rematch(finished, rematch):
    rematch.tokens[1] = ok(finished.post("/rematch", finished.tokens[1]))["token"]


def _manager(table):
    is_acmes = table.get(auth=KEY, seat=0).status_code in (200, 409)  # 409: the player has left
    return KEY if is_acmes else table.host


def _finish(table):
    """Do whatever the game waits for, until it is over."""
    while (game := table.view())["status"] in ("waiting", "playing"):
        hold, seats = (game["hold"] or {}).get("reason"), game["seats"]
        if game["status"] == "waiting":
            ok(table.post("/start", table.host))
        elif hold in ("paused", "break"):
            ok(table.post("/resume", table.host))
        elif away := [seat["seat"] for seat in seats if seat["away"]]:
            ok(table.post(f"/seats/{away[0]}/back", table.host))
        elif (turn := game["round"]["turn"]) in table.tokens:
            ok(table.play(turn, table.view(turn)["you"]["suggested"]))
        else:
            table.next_change(game["version"])
    return game


def _seqs(events):
    return [event["seq"] for event in events]
