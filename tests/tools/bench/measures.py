"""What a play costs in CPU time, latency and memory."""

import asyncio
import statistics
from functools import partial

from tests.support.servers import WITHOUT_JOBS
from tests.tools.bench import games, wire
from tests.tools.bench.rig import Rig, cost_of
from tests.tools.bench.rows import Row, at_least, at_most
from tests.tools.bench.wire import BARE_REQUEST

_PLAYS_A_SECOND = 200


async def interleaved(size, tick, **trials):
    """Run the trials in turn, several times over. The first pass is a warm-up, and is discarded."""
    results = {name: [] for name in trials}
    for _ in range(size.trials + 1):
        for name, trial in trials.items():
            results[name].append(await trial())
        tick()
    return {name: found[1:] for name, found in results.items()}


def ratio(costs, reference):
    """Return the median ratio of work per CPU-second between paired trials, and a note on it."""
    ratios = [a.per_cpu_second / b.per_cpu_second for a, b in zip(costs, reference, strict=True)]
    micros = statistics.median(1e6 / cost.per_cpu_second for cost in costs)
    in_redis = statistics.median(1e6 * cost.redis_cpu_seconds / cost.requests for cost in costs)
    note = f"{min(ratios):.2f} to {max(ratios):.2f}; {micros:.0f} µs, of which Redis {in_redis:.0f}"
    return statistics.median(ratios), note


async def repeat(requests, status, size, *servers):
    runs = [[data] * (size.requests // len(requests)) for data in requests]
    return await cost_of(
        wire.flat_out(servers[0].port, runs, status), sum(map(len, runs)), *servers
    )


async def play(tables, instance, redis, streams_on=None, streams_each=4):
    runs, streams = [table.plays() for table in tables], []
    if streams_on:
        wanted = [data for table in tables for data in table.streams()[:streams_each]]
        streams = await wire.open_streams(streams_on.port, wanted)

    async def work():
        await wire.flat_out(instance.port, runs, 200)
        for number, stream in enumerate(streams):
            await stream.arrival_of(tables[number // streams_each].steps[-1].change.game.version)

    servers = dict.fromkeys(filter(None, (instance, redis, streams_on)))
    cost = await cost_of(work(), sum(map(len, runs)), *servers)
    wire.close(streams)
    return cost


async def play_new_games(size, instance, redis, **streams):
    return await play(await games.create(instance.port, size.games), instance, redis, **streams)


async def cpu(size, tick):
    with Rig() as rig:
        bare, redis, synced = rig.bare(), rig.redis(), rig.redis("always")
        instance, other, on_synced = rig.instance(redis), rig.instance(redis), rig.instance(synced)

        async def not_modified():
            requests = []
            for table in await games.create(instance.port, size.games):
                for token in table.tokens:
                    get = partial(wire.request, "GET", f"/v1/games/{table.id}", token)
                    (answer,) = await wire.flat_out(instance.port, [[get()]], 200)
                    tag = answer.partition(b"ETag: ")[2].partition(b"\r")[0].decode()
                    requests.append(get(If_None_Match=tag))
            return await repeat(requests, 304, size, instance, redis)

        async def alternating():
            runs = [table.plays() for table in await games.create(instance.port, size.games * 2)]
            work = wire.flat_out(instance.port, runs, 200, other.port)
            return await cost_of(work, sum(map(len, runs)), instance, other, redis)

        found = await interleaved(
            size,
            tick,
            alternating=alternating,
            streamed=partial(play_new_games, size, instance, redis, streams_on=instance),
            play=partial(play_new_games, size, instance, redis),
            bare=partial(repeat, [BARE_REQUEST] * wire.CONNECTIONS, 200, size, bare),
            not_modified=not_modified,
            elsewhere=partial(play_new_games, size, instance, redis, streams_on=other),
            always=partial(play_new_games, size, on_synced, synced),
        )

    def against_bare(name):
        return ratio(found[name], found["bare"])

    def row(measure, name, target=None):
        value, note = against_bare(name)
        return at_least(measure, value, target, note) if target else Row(measure, value, note=note)

    def median(name, figure):
        return statistics.median(getattr(cost, figure) for cost in found[name])

    return [
        Row("bare route, requests per CPU-second", median("bare", "per_cpu_second")),
        Row("plays per CPU-second", median("play", "per_cpu_second")),
        row("submitPlay / bare", "play"),
        row("submitPlay, each play on another instance", "alternating"),
        row("submitPlay with four streams / bare", "streamed"),
        row("the same, streams on another instance", "elsewhere"),
        row("getGame 304 / bare", "not_modified", 0.6),
        row("submitPlay with appendfsync always / bare", "always"),
        Row(
            "plays a second, always / everysec",
            median("always", "per_second") / median("play", "per_second"),
        ),
    ]


async def latency(size, tick):
    with Rig() as rig:
        bare, redis = rig.bare(), rig.redis()
        instance, other = rig.instance(redis), rig.instance(redis)

        def p99(latencies):
            return statistics.quantiles(latencies, n=100)[-1] * 1000

        async def bare_trial():
            full = await repeat([BARE_REQUEST] * wire.CONNECTIONS, 200, size, bare)
            runs = [[(BARE_REQUEST, None)] * (size.requests // 64)] * 64
            return p99(await wire.at_a_fixed_rate(bare.port, runs, full.per_second / 2))

        async def push_trial():
            full = await play_new_games(size, instance, redis, streams_on=other, streams_each=1)
            tables = await games.create(instance.port, size.games * 2)
            streams = await wire.open_streams(other.port, [table.streams()[0] for table in tables])
            length = min(len(table.steps) for table in tables) // 2
            runs = [
                [
                    (data, partial(stream.arrival_of, step.change.game.version))
                    for data, step in zip(table.plays()[:length], table.steps, strict=False)
                ]
                for table, stream in zip(tables, streams, strict=True)
            ]
            latencies = await wire.at_a_fixed_rate(instance.port, runs, full.per_second / 2)
            wire.close(streams)
            return p99(latencies), full.per_second / 2

        found = await interleaved(size, tick, bare=bare_trial, push=push_trial)
    floor = statistics.median(found["bare"])
    pushed, rate = map(statistics.median, zip(*found["push"], strict=True))
    note = f"{pushed:.1f} ms at {rate:.0f} plays a second, against {floor:.1f} ms"
    return [at_most("p99 from play to event elsewhere / bare p99", pushed / floor, 10, note)]


async def replica(size, tick):
    """How long a play takes from its request to its answer, at a fixed rate well below capacity."""
    with Rig() as rig:
        alone, master = rig.redis(), rig.redis()
        rig.replica_of(master)

        async def trial(instance):
            tables = await games.create(instance.port, size.games)
            length = min(len(table.steps) for table in tables) // 2
            runs = [[(data, None) for data in table.plays()[:length]] for table in tables]
            latencies = await wire.at_a_fixed_rate(instance.port, runs, _PLAYS_A_SECOND)
            cuts = statistics.quantiles(latencies, n=100)
            return cuts[49] * 1000, cuts[98] * 1000

        trials = {"no replica": rig.instance(alone), "a replica": rig.instance(master)}
        found = await interleaved(
            size, tick, **{n: partial(trial, one) for n, one in trials.items()}
        )
        assert master.client.info("commandstats")["cmdstat_wait"]["calls"]
    rows = []
    for name, results in found.items():
        median, p99 = map(statistics.median, zip(*results, strict=True))
        note = f"p99 {p99:.1f} ms, at {_PLAYS_A_SECOND} plays a second"
        rows.append(Row(f"median latency of a play with {name}, ms", median, note=note))
    return rows


async def growth(size, tick):
    with Rig() as rig:
        few, many = rig.redis(), rig.redis()
        # Jobs are off, or compressing the large games would count in whichever trial ran 5 s later.
        on_few, on_many = (rig.instance(one, command=WITHOUT_JOBS) for one in (few, many))
        planter = games.Planter(few)
        planter.fill(size.stored_games // 10)
        games.Planter(many).fill(size.stored_games)

        async def sixteen_seats(at_the_end):
            scripts = [games.script(16, number % 2) for number in range(size.games * 2)]
            tables = [
                planter.plant(number, steps, len(steps) - 60 if at_the_end else 0, 60)
                for number, steps in enumerate(scripts)
            ]
            return await play(tables, on_few, few)

        found = await interleaved(
            size,
            tick,
            few=partial(play_new_games, size, on_few, few),
            many=partial(play_new_games, size, on_many, many),
            start=partial(sixteen_seats, False),
            end=partial(sixteen_seats, True),
        )
    stored = f"cost with {size.stored_games:,} games / {size.stored_games // 10:,}"
    rows = []
    for measure, cheap, dear in (
        (stored, "few", "many"),
        ("cost at the end of 16 seats / start", "start", "end"),
    ):
        value, note = ratio(found[cheap], found[dear])
        rows.append(at_most(measure, value, 1.2, note.replace("; ", "; the cheaper is ")))
    return rows


async def idle_streams(size, tick):
    with Rig() as rig:
        redis = rig.redis()
        instance = rig.instance(redis)
        await play_new_games(size, instance, redis, streams_on=instance)
        tables = await games.create(instance.port, size.idle_streams // 4)
        (worker,) = instance.workers()
        before = worker.memory_info().rss
        streams = await wire.open_streams(
            instance.port, [one for t in tables for one in t.streams()]
        )
        await asyncio.sleep(size.seconds * 1.7)  # At full size, past the first keep-alive.
        each = (worker.memory_info().rss - before) / len(streams) / 1000
        cost = await play_new_games(size, instance, redis)
        held = sum(not stream.transport.is_closing() for stream in streams)
        wire.close(streams)
    tick()
    note = f"{cost.per_second:.0f} plays a second meanwhile"
    return [
        at_least("idle streams on one worker", held, size.idle_streams, note),
        at_most("KB for each idle stream", each, 30),
    ]
