"""The benchmark keeps working. Nothing here asserts a time."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.client import ok
from tests.support.notation import QUICK_DEAL
from tests.support.programs import require
from tests.support.round_trips import commands_sent
from tests.support.servers import ROOT, WITHOUT_JOBS
from tests.tools.bench.__main__ import MEASURES


def test_the_benchmark_measures_every_row_at_a_tiny_size(tmp_path):
    for program in ("valgrind", "strace", "cc"):
        require(program)

    def rows_of(measure):
        report = tmp_path / f"{measure}.json"
        command = [sys.executable, "-m", "tests.tools.bench", "--size", "tiny", "--json", report]
        result = subprocess.run([*command, "--only", measure], cwd=ROOT, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        rows = json.loads(report.read_text(encoding="utf-8"))["rows"]
        assert rows
        assert all(row["measure"].encode() in result.stdout for row in rows)
        return rows

    with ThreadPoolExecutor(3) as pool:  # Much of a tiny run is waiting.
        rows = [row for found in pool.map(rows_of, MEASURES) for row in found]
    assert len([row for row in rows if row["target"]]) == 31


def test_a_play_takes_two_round_trips_whichever_worker_made_the_last(servers):
    """Its limit, its receipt and the checks that a game is whole are included."""
    redis = servers.redis()
    one, other = (servers.instance(redis, rate_limits="on", command=WITHOUT_JOBS) for _ in "ab")
    table = one.api.create(first_deal=QUICK_DEAL)
    elsewhere = table.through(other.api)
    ok(elsewhere.play(0, "AS", "first", end_turn=False))
    for card in ("2S", "3S"):
        with commands_sent(redis, jobs_run=False) as commands:
            ok(table.play(0, card, card, end_turn=False))
        assert commands == ["EVALSHA", "EVALSHA"]
