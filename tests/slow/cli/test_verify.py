"""`rednines verify` with little memory, and on the records of an earlier release."""

import json
import subprocess

from tests.support.client import BOT, HUMAN, ok
from tests.support.commands import call_rednines, one_line
from tests.support.matches import quick_game
from tests.support.records import each_spoiling
from tests.support.release import command_of
from tests.support.servers import BIN, KEY


@each_spoiling
def test_what_is_no_record_is_told_the_field_or_the_limit_within_1_gb(api, spoil, cause):
    record = ok(quick_game(api).get("/record", KEY))
    command = ["sh", "-c", 'ulimit -v 1000000 && exec "$0" verify -', BIN / "rednines"]
    result = subprocess.run(command, input=spoil(record), capture_output=True, text=True)
    assert cause in one_line(result)


def verdict(record):
    return call_rednines("verify", "-", stdin=json.dumps(record).encode()).returncode


def test_records_of_release_1_0_0(servers, released):
    instance = servers.instance(servers.redis(), command=command_of(released, "serve"))
    api = instance.api
    api.event_hooks = {}  # Its answers lack the fields that today's contract requires.
    finished = api.create([HUMAN, HUMAN, BOT, BOT], options={"rounds": 2, "auto_pass": True})
    ok(finished.leave(1), 204)
    finished.finish()
    deserted = api.create([HUMAN, BOT, BOT, BOT])
    ok(deserted.leave(0), 204)
    for table in (finished, deserted):
        exported = ok(table.get("/record"))
        assert "hold" not in exported["game"]
        assert verdict(exported) == 0
        exported["game"]["seats"][0]["score"] += 1
        assert verdict(exported) == 1
