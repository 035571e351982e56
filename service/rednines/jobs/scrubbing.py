"""Makes the embedded Redis rewrite its append-only files, which keep erased data until then."""

import time

from rednines.store.redis_store import Store

PAUSE_SECONDS = 15
_BETWEEN_REWRITES_MILLIS = 60_000


def scrub(store: Store) -> None:
    """Rewrite the files after an erasure. It stays pending until a later rewrite succeeds."""
    client = store.client
    marks = client.call_each(
        [("HMGET", shard.status, "erased", "scrubbed") for shard in store.keys.shards]
    )
    if all(erased == scrubbed for erased, scrubbed in marks) or _is_rewriting(store):
        return
    if not client.call("SET", store.keys.scrubbing, "", "NX", "PX", _BETWEEN_REWRITES_MILLIS):
        return
    client.call("BGREWRITEAOF")
    while _is_rewriting(store):
        time.sleep(0.1)
    if client.server_infos()[0]["aof_last_bgrewrite_status"] == "ok":
        for shard, (erased, scrubbed) in zip(store.keys.shards, marks, strict=True):
            if erased != scrubbed:
                client.call("HSET", shard.status, "scrubbed", erased)


def _is_rewriting(store: Store) -> bool:
    return bool(store.client.server_infos()[0]["aof_rewrite_in_progress"])
