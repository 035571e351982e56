from redis.crc import key_slot

from rednines.store.keys import TAGS
from tests.support.topologies import SHARD_SLOTS


def test_the_shards_are_evenly_spaced_over_the_slots():
    assert [key_slot(f"rednines:{{{tag}}}:index".encode()) for tag in TAGS] == SHARD_SLOTS
