"""One game can be followed through the log, and the metrics count by tenant."""

import json

from tests.support.client import BOT, Table, ok
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.servers import KEY, OTHER_KEY

TRACE = "0af7651916cd43dd8448eb211c80319c"


def test_a_games_lines_say_who_did_what(instance, clock):
    api, traced = instance.api, {"traceparent": f"00-{TRACE}-b7ad6b7169203331-01"}
    seats = [{"name": "Zebediah", "external_id": "user-4711"}, BOT, BOT, BOT]
    body = {"seats": seats, "options": {"rounds": 1, "turn_seconds": 2, "max_timeouts": 1}}
    table = Table(api, ok(api.post("/v1/games", json=body, auth=KEY, headers=traced), 201))

    def first_line(**fields):
        lines = (json.loads(line) for line in instance.log.split("\n")[:-1] if table.id in line)
        return next((line for line in lines if fields.items() <= line.items()), None)

    clock.advance(2)
    timeout = first_line(message="commit")
    assert (timeout["job"], timeout["tenant"], timeout["seat"]) == ("clocks", "acme", 0)
    assert "timed_out" in timeout["events"]
    assert first_line(operation="createGame", game_id=table.id, caller="tenant", trace_id=TRACE)
    version = ok(table.post("/seats/0/back", table.tokens[0]))["version"]
    back = {"operation": "markBack", "caller": "seat", "tenant": "acme", "seat": 0}
    assert first_line(**back, version=version)
    assert ("Zebediah" in instance.log, "user-4711" in instance.log) == (False, False)

    quick_game(api, OTHER_KEY)
    for tenant, plays in (("acme", 0), ("zenith", 1)):
        assert metric(api, "tenant_games_total", tenant=tenant, stage="created") == 1
        assert metric(api, "tenant_plays_total", tenant=tenant) == plays
