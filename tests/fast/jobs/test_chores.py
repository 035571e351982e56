"""The jobs that tidy up, and those that look at Redis and at the operator's files."""

import json

from rednines.jobs.runner import Jobs
from rednines.store.keys import Queue
from tests.fast.harness.timeline import DAY
from tests.support.client import BOT, HUMAN, code, ok
from tests.support.servers import KEY


def test_the_sweep_leaves_nothing_of_a_game_that_has_expired(api, redis, clock):
    table = api.create()
    clock.advance(30 * DAY - 0.001)
    assert table.view()["status"] == "playing"

    clock.skip(1)
    assert table.id in redis.contents()
    clock.run_jobs(Queue.EXPIRY)

    assert table.id not in redis.contents()


def test_the_archive_job_packs_the_events_of_a_finished_game(instance, api, redis, clock):
    table = api.create([BOT] * 4, options={"rounds": 1})
    table.finish()
    events, key = table.events(), instance.service.store.keys.of_game(table.id).game(table.id)
    assert not redis.client.hexists(key, "archived")

    clock.advance_until(lambda: redis.client.hexists(key, "archived"), "the archive")

    assert int(redis.client.hget(key, "archived")) == len(events)
    assert table.events() == events


def test_a_fault_that_redis_gets_later_is_logged_once_and_so_is_its_cure(servers, clock):
    redis = servers.redis()
    instance = servers.instance(redis)
    clock.run_jobs()
    assert instance.log == ""

    def logged():
        lines = map(json.loads, instance.log.splitlines())
        return [(line["level"], line.get("fault", line["message"])) for line in lines]

    redis.client.config_set("maxmemory-policy", "allkeys-lru")
    clock.advance(19.999)
    assert logged() == []
    clock.advance(0.001)
    assert logged() == [("error", "eviction")]
    clock.advance(20)
    redis.client.config_set("maxmemory-policy", "noeviction")
    clock.advance(20)
    clock.advance(20)

    assert logged() == [("error", "eviction"), ("info", "Redis is fit again")]


def test_a_changed_file_counts_once_it_has_been_seen_twice(servers, redis, clock, tmp_path):
    file, key = tmp_path / "tenants.toml", "newcomer-key-0123456789abcdef"
    file.write_text("[tenants.newcomer]\nkeys = []")
    api = servers.instance(redis, tenants_file=file).api
    clock.run_jobs()

    file.write_text(f'[tenants.newcomer]\nkeys = ["{key}"]')
    clock.advance(1)
    assert code(api.get("/v1/games", auth=key)) == "unauthorized"
    clock.advance(1)
    ok(api.get("/v1/games", auth=key))


def test_the_embedded_servers_files_lose_what_is_erased_at_most_once_a_minute(servers, clock):
    redis = servers.redis(rdbcompression="no")
    instance = servers.instance(redis)
    instance.service.is_embedded = True
    instance.jobs = Jobs(instance.service)
    seats = [{"external_id": "user-ann"}, {"external_id": "user-bob"}, HUMAN, HUMAN]
    table = instance.api.create(seats, KEY)

    def in_files():
        # The manifest names the files in use. Redis removes the others in the background.
        (manifest,) = redis.folder.rglob("*.manifest")
        names = [line.split()[1] for line in manifest.read_text().splitlines()]
        stored = b"".join(manifest.with_name(name).read_bytes() for name in names)
        return [name for name in ("user-ann", "user-bob") if name.encode() in stored]

    clock.run_jobs()
    ok(table.leave(0, KEY, erase="true"), 204)
    assert in_files() == ["user-ann", "user-bob"]
    clock.advance(15)
    assert in_files() == ["user-bob"]

    ok(table.leave(1, KEY, erase="true"), 204)
    clock.advance(15)
    assert in_files() == ["user-bob"]
    clock.advance(45)
    assert in_files() == []

    clock.advance(60)
    assert redis.client.info("persistence")["aof_rewrites"] == 2
