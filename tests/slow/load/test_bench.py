"""The benchmark keeps working. Nothing here asserts a time."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.programs import require
from tests.support.servers import ROOT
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
    assert len([row for row in rows if row["target"]]) == 84
