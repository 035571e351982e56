"""`rednines clocks`: stops timeouts during an upgrade, or an outage that the service cannot see."""

from rednines.application.service import Service
from rednines.jobs.game_tasks import LONGEST_BACK_OFF
from rednines.store.keys import Queue


def hold(service: Service) -> int:
    service.store.interruptions.hold_clocks()
    print("Clocks are held: no turn times out until `rednines clocks release`.")
    return 0


def release(service: Service) -> int:
    store, now = service.store, service.now()
    store.interruptions.release_clocks(now)
    # During an upgrade, old instances postpone the games that they cannot read. Make those games
    # due again now. A game whose turn is not really due just goes back into its queue.
    for shard in store.keys.shards:
        for queue in (Queue.CLOCKS, Queue.BOTS):
            store.queues.bring_forward(queue, shard, now, now + LONGEST_BACK_OFF)
    print("Clocks run again, after the grace of an outage.")
    return 0
