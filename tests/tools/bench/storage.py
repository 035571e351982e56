"""What the service asks of Redis: round trips, memory, idle commands and a Cluster's work."""

import asyncio
import uuid

from tests.support.round_trips import commands_sent
from tests.support.topologies import Cluster
from tests.tools.bench import games, wire
from tests.tools.bench.measures import play
from tests.tools.bench.rig import Rig, cost_of
from tests.tools.bench.rows import Row, at_most

# Measure in one script: between commands, Redis resizes client buffers by more than a game's size.
_BYTES_FREED = """
local function used() return string.match(redis.call('INFO', 'memory'), 'used_memory:(%d+)') end
local before = used()
redis.call('FLUSHALL', 'SYNC')
return before - used()
"""


async def use(size, tick):
    two_entries = {"match": str(uuid.uuid4()), "stake": "5"}
    kinds = ((True, None), (False, two_entries), (False, None))
    with Rig() as rig:
        stores, count = [rig.redis() for _ in kinds], size.games * 4
        for redis, (by_card, metadata) in zip(stores, kinds, strict=True):
            instance = rig.instance(redis)
            first, *others = await games.create(instance.port, count, by_card, metadata=metadata)
            opening, *plays = first.plays()
            await wire.flat_out(instance.port, [[opening]], 200)
            # Count before finished games add background work.
            with commands_sent(redis) as commands:
                await wire.flat_out(instance.port, [plays], 200)
            await play(others, instance, redis)
        await asyncio.sleep(size.seconds)
        by_cards, labelled, by_turns = (_kilobytes_stored(redis) / count for redis in stores)
    tick()
    return [
        at_most("Redis round trips a play", len(commands) / len(plays), 2),
        at_most(f"KB in Redis for a game {size.seconds} s after its end", by_turns, 8),
        Row("the same, played one card at a time", by_cards),
        at_most("the same by turns, with two metadata entries", labelled, 8.5),
    ]


def _kilobytes_stored(redis):
    """What Redis frees when it is emptied."""
    for key in redis.client.keys("*:limit:*"):  # These last a minute, not as long as a game.
        redis.client.delete(key)
    return redis.client.eval(_BYTES_FREED, 0) / 1000


async def idle(size, tick):
    with Rig() as rig:
        redis = rig.redis()
        instance = rig.instance(redis)
        await games.create(instance.port, size.games)
        await asyncio.sleep(size.seconds / 5)
        with redis.client.monitor() as monitor:
            await asyncio.sleep(size.seconds)
            redis.client.echo("done")
            senders = []
            while (seen := monitor.next_command())["command"] != "ECHO done":
                senders.append(seen["client_type"])
    tick()
    in_scripts = senders.count("lua")
    rate = (len(senders) - in_scripts) / size.seconds
    note = f"their scripts run {in_scripts / size.seconds:.0f} more"
    return [at_most("commands a second from an idle worker", rate, 25, note)]


async def cluster(size, tick):
    with Rig() as rig:
        alone, three = rig.redis(), Cluster(rig)
        commands, _, micros = await _work_for_a_play(rig, size, alone, [alone])
        spread, messages, spread_micros = await _work_for_a_play(rig, size, three, three.masters)
    tick()
    counted = f"{spread:.1f} against {commands:.1f}, with those in scripts"
    timed = f"{spread_micros:.0f} µs against {micros:.0f}"
    return [
        at_most("Redis commands a play, three masters / one", spread / commands, 1.1, counted),
        at_most("messages between the masters, a play", messages, 0.1),
        Row("Redis CPU a play, three masters / one", spread_micros / micros, note=timed),
    ]


async def _work_for_a_play(rig, size, place, nodes):
    """Return Redis's commands, messages between nodes and CPU microseconds, per play.

    Each game has streams on a second instance.
    """

    def counts():
        commands = sum(node.client.info("stats")["total_commands_processed"] for node in nodes)
        if len(nodes) == 1:
            return commands, 0
        infos = (node.client.execute_command("CLUSTER INFO") for node in nodes)
        return commands, sum(int(info["cluster_stats_messages_received"]) for info in infos)

    instance, other = rig.instance(place), rig.instance(place)
    tables = await games.create(instance.port, size.games * 2)
    before, plays = counts(), sum(len(table.steps) for table in tables)
    cost = await cost_of(play(tables, instance, None, streams_on=other), plays, *nodes)
    each = [(after - earlier) / plays for after, earlier in zip(counts(), before, strict=True)]
    return *each, 1e6 / cost.per_cpu_second
