"""The commands of docs/backup.md, taken from the page."""

import re
import subprocess

import pytest

from tests.slow.deploy.shipped import DEPLOY, Valkey
from tests.support.client import code, new_key, ok
from tests.support.manual import samples
from tests.support.programs import require
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, rednines
from tests.support.waiting import wait_until

INTO_THE_CONTAINER = r"^(?:docker compose .* -T redis|kubectl .* exec .*? --) (.*)$"
ORDER = {
    "Compose": ("stop rednines-1 rednines-2", "restore.sh", "games abort --all --yes", "up -d"),
    "Kubernetes": (
        *("deployment/rednines --replicas=0", "restore.sh", "--from=cronjob/abort-games"),
        *("condition=Complete", "deployment/rednines --replicas=2"),
    ),
}


def steps(heading):
    """A section's commands to back up, and then those to restore."""
    return samples("backup.md", heading, "sh")


class GameInPlay:
    """A game as it is at the backup."""

    def __init__(self, api):
        self.table = table = api.create(key=KEY, options={"rounds": 2} | LONG_CLOCK)
        for _ in range(5):
            table.take_turn()
        seat = table.view()["round"]["turn"]
        self.last_play = (seat, table.view(seat)["you"]["suggested"], new_key())
        ok(table.play(*self.last_play))
        self.hands = [table.view(seat)["you"]["hand"] for seat in range(4)]
        self.events = table.events()

    def move_on(self):
        assert self.table.finish()["fairness"]["seed"]
        self.later_game = self.table.api.create()

    def check_restored(self, api):
        wait_until(lambda: api.get("/readyz").is_success, "the service to find Redis")
        table = self.table.through(api)
        assert [table.view(seat)["you"]["hand"] for seat in range(4)] == self.hands
        assert table.events()[:-1] == self.events
        assert table.story()[-1] == "game_abandoned operator aborted"
        assert code(self.later_game.through(api).get()) == "not_found"
        assert table.play(*self.last_play).headers["Idempotency-Replayed"] == "true"
        assert code(table.play(0, [])) == "game_not_playing"
        assert [game["id"] for game in ok(api.get("/v1/results", auth=KEY))["games"]] == [table.id]
        return table


@pytest.mark.parametrize("heading", ["Compose", "Kubernetes"])
def test_the_shipped_server(servers, compose, resource, shell, heading):
    [back_up], [restore] = (re.findall(INTO_THE_CONTAINER, one, re.M) for one in steps(heading))
    valkey = servers.run(Valkey(servers.folder(), compose))
    instance = servers.instance(redis_url=valkey.url)
    game = GameInPlay(instance.api)
    shell(valkey.localise(back_up), valkey.env)
    game.move_on()

    # The service stops first, and starts only after the abort.
    order, abort = ORDER[heading], ["games", "abort", "--all", "--yes"]
    assert re.search(".*".join(map(re.escape, order)), steps(heading)[1], re.S)
    job = resource("CronJob", "abort-games")["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    pod = resource("Deployment")["spec"]["template"]["spec"]
    assert job["containers"][0]["args"] == abort
    for setting in ("image", "envFrom"):
        assert job["containers"][0][setting] == pod["containers"][0][setting]
    instance.stop()
    valkey.stop()
    shell(valkey.localise(restore), valkey.env)
    valkey.start()
    assert rednines(*abort, **instance.settings).stdout == "Aborted 1 game.\n"
    table = game.check_restored(instance.start().api)

    # Changes since the restore must be in the new append-only file, and so survive a kill.
    valkey.kill()
    valkey.start()
    wait_until(lambda: instance.api.get("/readyz").is_success, "the service to find Redis")
    assert table.view()["status"] == "abandoned"


@pytest.mark.samples
def test_your_own_server_on_a_new_machine(servers, own_shell):
    back_up, restore, abort = steps("Your own server")
    lost = servers.redis()
    game = GameInPlay(servers.instance(lost).api)
    own_shell(back_up, REDIS_URL=lost.url)
    game.move_on()
    lost.kill()

    new = servers.redis()
    new.stop()
    own_shell(restore, REDIS_DIR=new.folder)
    own_shell(abort, REDIS_URL=new.start().url)
    game.check_restored(servers.instance(new).api)


def test_tokens_outlive_a_lost_secret_key(servers, own_shell):
    back_up, restore, _ = steps("Your own server")
    redis = servers.redis(repl_diskless_sync_delay=0)
    table = servers.instance(redis).api.create(options={"rounds": 1})
    own_shell(back_up, REDIS_URL=redis.url)
    redis.client.flushall()
    redis.stop()
    own_shell(restore, REDIS_DIR=redis.folder)
    api = servers.instance(redis.start(), secret_key="another-secret-0123456789").api
    assert table.through(api).finish()["status"] == "finished"


@pytest.mark.samples
def test_the_embedded_server(servers, shell, tmp_path):
    back_up, restore = steps("The embedded server")
    instance = servers.instance(secret_key=None)
    game = GameInPlay(instance.api)
    instance.stop()
    shell(back_up, DATA_DIR=re.search(r"Games: (.*)", instance.log)[1])
    instance.start()
    game.move_on()
    instance.stop()

    shell(restore, NEW_DATA_DIR=tmp_path / "restored")
    game.check_restored(servers.instance(secret_key=None, data_dir=tmp_path / "restored").api)


@pytest.mark.parametrize("kept", [0, 0.5], ids=["empty", "cut short"])
def test_a_damaged_backup_changes_nothing(servers, kept):
    require("valkey-check-rdb", "redis-check-rdb")
    redis = servers.redis()
    redis.client.set("game", "in play")
    redis.client.save()
    redis.stop()
    snapshot, before = (redis.folder / "dump.rdb").read_bytes(), set(redis.folder.rglob("*"))
    done = subprocess.run(
        [DEPLOY / "redis/restore.sh", redis.folder],
        input=snapshot[: int(len(snapshot) * kept)],
        capture_output=True,
    )
    assert done.returncode == 1
    assert b"Nothing was changed" in done.stderr
    assert set(redis.folder.rglob("*")) == before
    assert redis.start().client.get("game") == b"in play"
