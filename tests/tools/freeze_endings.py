"""Save, as a fixture, games of 2.0.0 that version 3 of the rules would treat differently.

Run it as `python -m tests.tools.freeze_endings`. It needs the git history.
"""

import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support.client import BOT, OPEN, Api, ok
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL
from tests.support.release import checkout, command_of
from tests.support.servers import KEY, Instance, RedisServer
from tests.support.waiting import wait_until
from tests.tools.freeze import FIXTURES, as_shown, snapshot

ENDINGS = FIXTURES / "endings/2.0.0.json"
PLAYERS = [{"external_id": f"u{seat}"} for seat in range(4)]
# Long enough for the next instances to start, on a slow machine too.
_SHORT_LIFETIME = 30


def freeze():
    with ExitStack() as stack:

        def folder():
            return Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def run(server):
            stack.callback(server.stop)
            return server.start()

        def serve(release, **settings):
            command = command_of(checkout(release, folder()), "serve")
            instance = run(Instance(folder(), command, redis_url=redis.url, **settings))
            instance.api = stack.enter_context(Api(instance.url))
            instance.api.event_hooks = {}
            return instance

        redis = run(RedisServer(folder()))
        instance = serve("1.1.0", game_ttl_seconds=_SHORT_LIFETIME)
        tables = {"stalled under version 1": _after_a_round(instance.api)}
        instance.stop()
        instance = serve("2.0.0", game_ttl_seconds=_SHORT_LIFETIME)
        tables |= _left_to_expire(instance.api)
        instance.stop()

        api = serve("2.0.0").api
        tables = {name: table.through(api) for name, table in tables.items()} | _forfeited(api)
        wait_until(lambda: all(one.view()["end_reason"] for one in tables.values()), "the ends", 90)
        tables |= _unfinished(api)
        games = {name: as_shown(table) for name, table in tables.items()}
        return snapshot(redis.client) | {"games": games}


def _left_to_expire(api):
    away, paused = _after_a_round(api), _after_a_round(api)
    _send_away(away, 2, 0, 3, 1)
    paused.manage("/pause")
    return {"stalled": _after_a_round(api), "stalled by all": away, "expired in a pause": paused}


def _forfeited(api):
    deserted, timed_out = _after_a_round(api), _dealt(api, rounds=1, turn_seconds=5)
    for table, seats in ((timed_out, (1, 3, 2)), (deserted, (2, 3, 0, 1))):
        for seat in seats:
            ok(table.leave(seat), 204)
            del table.tokens[seat]
    return {"deserted by all": deserted, "forfeited by all": timed_out}


def _unfinished(api):
    away, timed = _after_a_round(api), _dealt(api, rounds=2, turn_seconds=60, break_seconds=60)
    for table in (away, timed):
        _send_away(table, 1, 2, 3, 0)
    return {
        "waiting": api.create([*PLAYERS[:2], OPEN, BOT], KEY),
        "no clock": _dealt(api, rounds=1, rematch=True),
        "no clock, in round 2": _after_a_round(api),
        "away": away,
        "away, with a clock": timed,
    }


def _dealt(api, **options):
    options["sealed"] = False
    return api.create(PLAYERS, KEY, options, first_deal=QUICK_DEAL, seed="00" * 32)


def _after_a_round(api):
    """Return a game after round 1, with seat 1 on turn.

    By rising total, the seats are 0, 2, 3, 1.
    """
    table = _dealt(api, rounds=2)
    ok(table.play(0, OUT_IN_ONE))
    return table


def _send_away(table, *seats):
    for seat in seats:
        ok(table.post(f"/seats/{seat}/away", table.tokens[seat]))


if __name__ == "__main__":
    if ENDINGS.exists():
        sys.exit(f"{ENDINGS} exists, and the fixtures of a release are never written again.")
    text = json.dumps(freeze(), separators=(",", ":"))
    ENDINGS.parent.mkdir(exist_ok=True)
    ENDINGS.write_text(text + "\n")
