"""Measure costs and behaviour under overload, on loopback, with real gunicorn and Redis."""

import argparse
import asyncio
import gc
import json
import os
import platform
import resource
from functools import partial
from pathlib import Path

from tqdm import tqdm

from tests.tools.bench import (
    clocks,
    counts,
    measures,
    neighbours,
    operations,
    overload,
    sandbox,
    search,
    storage,
    streams,
    trouble,
)
from tests.tools.bench.rows import Size

# Each measure, and whether it runs interleaved trials.
MEASURES = {
    "cpu": (measures.cpu, True),
    "instructions": (partial(counts.measure, counts.Instructions), False),
    "syscalls": (partial(counts.measure, counts.SystemCalls), False),
    "latency": (measures.latency, True),
    "replica": (measures.replica, True),
    "growth": (measures.growth, True),
    "search": (search.growth, True),
    "streams": (measures.idle_streams, False),
    "compressed": (streams.compressed, False),
    "redis": (storage.use, False),
    "idle": (storage.idle, False),
    "cluster": (storage.cluster, False),
    "sandbox": (sandbox.waits, False),
    "surge": (overload.surge, False),
    "records": (overload.records, False),
    "operations": (operations.table, False),
    "neighbours": (neighbours.quiet_tenant, False),
    "spectators": (neighbours.spectators, False),
    "clocks": (clocks.under_load, False),
    "distant": (clocks.with_a_distant_redis, False),
    "bots": (clocks.delayed_bots, False),
    "trouble": (trouble.waits, False),
}
SIZES = {
    "full": Size(
        trials=5,
        games=16,
        requests=12_800,
        idle_streams=5000,
        stored_games=100_000,
        crowd=300,
        seconds=10,
    ),
    "tiny": Size(
        trials=1, games=1, requests=256, idle_streams=40, stored_games=200, crowd=6, seconds=1
    ),
}
SECONDS_FOR_A_MEASURE = 900


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=…", description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="full")
    parser.add_argument("--only", choices=MEASURES, nargs="+", default=list(MEASURES))
    parser.add_argument("--trials", type=int, choices=range(1, 30), metavar="N")
    parser.add_argument("--json", type=Path, default=Path("build/bench.json"))
    arguments = parser.parse_args()
    size = SIZES[arguments.size]
    size = size._replace(trials=arguments.trials or size.trials)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 15_000)), hard))

    rows, steps = [], sum(size.trials + 1 if MEASURES[name][1] else 1 for name in arguments.only)
    gc.disable()  # The generator's own pauses would count as the service's latency.
    with tqdm(total=steps, unit="trial", leave=False, disable=None) as progress:
        for name in arguments.only:
            progress.set_description(name)
            measure = MEASURES[name][0](size, progress.update)
            rows += asyncio.run(asyncio.wait_for(measure, SECONDS_FOR_A_MEASURE))
            gc.collect()

    for row in rows:
        value = f"{row.value:,.0f}" if row.value >= 100 else f"{row.value:.2f}"
        verdict = {True: "met", False: "MISSED", None: ""}[row.is_met]
        print(f"{row.measure:<48}{value:>8}  {row.target:<8}{verdict:<8}{row.note}".rstrip())
    machine = {
        "cores": os.cpu_count(),
        "system": platform.platform(),
        "python": platform.python_version(),
    }
    report = {"machine": machine, "size": size._asdict(), "rows": [row._asdict() for row in rows]}
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(report, indent=2, ensure_ascii=False) + "\n", "utf-8")
    print(f"Written to {arguments.json}")


if __name__ == "__main__":
    main()
