"""`rednines check` and `rednines games abort`."""

from tests.support.client import HUMAN, OPEN, ok
from tests.support.commands import one_line
from tests.support.matches import quick_game
from tests.support.receiver import Receiver, webhooks
from tests.support.servers import KEY, OTHER_KEY, SECRET, rednines
from tests.support.stored import shard_of


def test_check_lists_every_fault_at_once(servers):
    redis = servers.redis(appendonly="no", maxmemory_policy="allkeys-lru")
    redis.client.execute_command("ACL", "SETUSER", "default", "-rpush")

    result = rednines("check", "--workers", "many", redis_url=redis.url, metrics_token="hunter2")

    named = ("REDNINES_WORKERS", "REDNINES_METRICS_TOKEN", "+rpush", "noeviction", "appendonly yes")
    lines = result.stdout.splitlines()
    assert [one in line for one, line in zip(named, lines, strict=True)] == [True] * 5
    assert (result.returncode, "hunter2" in result.stdout + result.stderr) == (1, False)


def test_check_passes_a_good_set_up_and_changes_nothing(servers):
    redis = servers.redis()
    result = rednines("check", redis_url=redis.url, api_keys=f"acme:{KEY}", secret_key=SECRET)
    assert (result.returncode, result.stdout, result.stderr) == (0, "No fault found.\n", "")
    assert redis.client.keys("*") == []


def test_abort_counts_first_and_then_ends_each_game_that_is_not_over_with_a_result(servers):
    redis, receiver = servers.redis(), servers.run(Receiver())
    settings = {"webhooks": webhooks(receiver.endpoint(types=["game_abandoned"]))}
    instance = servers.instance(redis, **settings, rate_limits=None)
    api = instance.api
    own = [api.create(key=KEY), api.create([HUMAN, OPEN, OPEN, OPEN], KEY)]
    others, finished = [api.create(key=OTHER_KEY), api.create()], quick_game(api)

    def abort(*flags):
        result = rednines("games", "abort", "--all", *flags, **instance.settings)
        return result.returncode, result.stdout.strip()

    def endings():
        return [table.view()["end_reason"] for table in (*own, *others, finished)]

    assert abort() == (0, "This would abort 4 games. Add --yes to do it.")
    assert abort("--tenant", "acm", "--yes") == (2, "")
    assert endings() == [None, None, None, None, "completed"]
    assert abort("--tenant", "acme", "--yes") == (0, "Aborted 2 games.")
    assert endings() == ["aborted", "aborted", None, None, "completed"]
    for table in own:
        assert table.story()[-1] == "game_abandoned operator aborted"
        receiver.wait_for(table, table.events()[-1:])
    assert len(ok(api.get("/v1/results", auth=KEY))["games"]) == 3

    redis.client.delete(shard_of(others[0]).events(others[0].id))
    assert abort("--yes") == (1, f"{others[0].id}  skipped: the game is damaged\nAborted 1 game.")
    assert "abort --all" in one_line(rednines("games", "abort", "--yes", **instance.settings))
