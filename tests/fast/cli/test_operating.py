"""`rednines check`, `rednines games` and `rednines clocks`."""

from tests.support.client import HUMAN, OPEN, code, ok
from tests.support.commands import call_rednines, one_line
from tests.support.matches import quick_game
from tests.support.metrics import metric
from tests.support.receiver import webhooks
from tests.support.servers import KEY, OTHER_KEY, SECRET, free_port
from tests.support.stored import shard_of


def test_check_lists_every_fault_at_once(servers):
    redis = servers.redis(appendonly="no", maxmemory_policy="allkeys-lru")
    redis.client.execute_command("ACL", "SETUSER", "default", "-rpush")

    result = call_rednines(
        "check", "--workers", "many", redis_url=redis.url, metrics_token="hunter2"
    )

    named = ("REDNINES_WORKERS", "REDNINES_METRICS_TOKEN", "+rpush", "noeviction", "appendonly yes")
    lines = result.stdout.splitlines()
    assert [one in line for one, line in zip(named, lines, strict=True)] == [True] * 5
    assert (result.returncode, "hunter2" in result.stdout + result.stderr) == (1, False)


def test_check_passes_a_good_set_up_and_changes_nothing(servers):
    redis = servers.redis()
    result = call_rednines("check", redis_url=redis.url, api_keys=f"acme:{KEY}", secret_key=SECRET)
    assert (result.returncode, result.stdout, result.stderr) == (0, "No fault found.\n", "")
    assert redis.client.keys("*") == []


def test_abort_counts_first_and_then_ends_each_game_that_is_not_over_with_a_result(servers, redis):
    receiver = servers.receiver()
    settings = {"webhooks": webhooks(receiver.endpoint(types=["game_abandoned"]))}
    instance = servers.instance(redis, **settings)
    api = instance.api
    own = [api.create(key=KEY), api.create([HUMAN, OPEN, OPEN, OPEN], KEY)]
    others, finished = [api.create(key=OTHER_KEY), api.create()], quick_game(api)

    def abort(*flags):
        result = call_rednines("games", "abort", "--all", *flags, **instance.settings)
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
    assert "abort --all" in one_line(call_rednines("games", "abort", "--yes", **instance.settings))


def test_delete_takes_a_sound_game_too_and_says_which_ids_it_did_not_find(api, redis):
    def games(*arguments):
        result = call_rednines("games", *arguments, redis_url=redis.url)
        return result.returncode, result.stdout

    table = api.create()
    assert games() == (0, "No game has been found unreadable.\n")
    assert games("delete", table.id, "nonsense") == (2, "")
    assert games("delete", table.id) == (0, f"{table.id}  deleted\n")
    assert code(table.get()) == "not_found"
    assert games("delete", table.id) == (1, f"{table.id}  no such game\n")


def test_clocks_are_held_and_released(api, redis):
    for action, said, held in (("hold", "Clocks are held", 1), ("release", "Clocks run again", 0)):
        result = call_rednines("clocks", action, redis_url=redis.url)
        assert (result.returncode, result.stdout.startswith(said)) == (0, True)
        assert metric(api, "clocks_held") == held


def test_a_redis_that_does_not_answer_gets_one_line():
    result = call_rednines("clocks", "hold", redis_url=f"redis://127.0.0.1:{free_port()}")
    assert "Cannot use Redis" in one_line(result)
