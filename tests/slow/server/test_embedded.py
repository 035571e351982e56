"""The embedded server: its folder, its program, and what a host can do to both."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from redis import Redis

from rednines.server import programs
from rednines.server.embedded import EmbeddedServer
from rednines.server.programs import install
from rednines.settings import Settings
from rednines.store.keys import Keys
from tests.support.client import Api, code, ok
from tests.support.commands import embedded_server, one_line
from tests.support.programs import not_run, require
from tests.support.servers import BIN, KEY, Instance, environment, is_running, rednines, running
from tests.support.waiting import wait_until


@pytest.mark.parametrize("victims", ["all", "master", "master, with its server frozen"])
def test_after_kill_9_a_restart_goes_on_from_the_last_acknowledged_play(servers, victims):
    instance = servers.instance(secret_key=None)
    table = instance.api.create()
    for _ in range(9):
        table.take_turn()
    before, family = [table.view(seat) for seat in range(4)], instance.family()
    if victims == "all":
        instance.kill()
    else:
        if "frozen" in victims:
            embedded_server(instance).suspend()
        instance.process.kill()
        instance.process.wait()
    instance.answers = lambda: instance.log.count("listening") == 2
    instance.start()
    wait_until(lambda: not any(map(is_running, family)), "the old processes to end")
    with Api(instance.url) as api:
        table = table.through(api)
        assert [table.view(seat) for seat in range(4)] == before
        assert table.finish()["status"] == "finished"


def test_a_killed_embedded_server_is_started_again(servers):
    instance = servers.instance()
    table = instance.api.create()
    version, server = table.take_turn()["version"], embedded_server(instance)
    server.kill()
    wait_until(lambda: not is_running(server) and table.get().is_success, "the server to return")
    assert table.view()["version"] == version


def test_a_second_service_on_the_same_folder_is_refused(servers):
    instance = servers.instance()
    folder = instance.settings["data_dir"]
    line = one_line(rednines("serve", "--data-dir", folder, "--bind", "127.0.0.1:0"))
    assert f"Another `rednines serve` is using {folder}" in line
    ok(instance.api.get("/readyz"))


def start(servers, variables, **settings):
    instance = Instance(servers.folder(), **settings)
    instance.env |= {name: str(value) for name, value in variables.items()}
    return servers.run(instance)


def refusal(folder, **variables):
    env = environment(data_dir=folder, bind="127.0.0.1:0") | variables
    command = [BIN / "rednines", "serve"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def test_a_data_folder_may_have_a_name_that_is_not_utf_8(servers, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / os.fsdecode(b"\xe9")
    instance = start(servers, {"PYTHONIOENCODING": "utf-8:strict"}, data_dir=folder)
    with Api(instance.url) as api:
        assert api.create().view()["status"] == "playing"
    assert "/\\xe9\n" in instance.log
    assert "/\\xe9. Stop it" in one_line(refusal(folder))
    assert rednines("webhooks", data_dir=folder).returncode == 0


def test_a_socket_that_a_cleaner_removed_is_made_again(servers):
    instance = servers.instance(data_dir=servers.folder() / ("long" * 30))
    table = instance.api.create()
    [address] = {one.laddr for one in embedded_server(instance).net_connections("unix")} - {""}
    shutil.rmtree(Path(address).parent)
    wait_until(Path(address).exists, "a new socket")
    for worker in instance.workers():  # A new worker has no connection from before.
        worker.kill()
    with Api(instance.url) as api:
        wait_until(lambda: table.through(api).get().is_success, "the game")


def test_a_locale_that_is_not_installed_does_not_stop_valkey(servers):
    variables = {"PATH": install("valkey-server"), "LC_ALL": "xx_YY.UTF-8", "LANG": "xx_YY.UTF-8"}
    instance = start(servers, variables, data_dir=servers.folder())
    assert embedded_server(instance).name() == "valkey-server"
    with Api(instance.url) as api:
        assert api.create().view()["status"] == "playing"


def test_an_erased_name_leaves_the_files_with_at_most_one_rewrite_a_minute(servers):
    instance = servers.instance(workers=2)
    folder, api = instance.settings["data_dir"], instance.api
    redis = servers.enter_context(Redis.from_url(EmbeddedServer(folder).url, protocol=2))
    minute = Keys(Settings().key_prefix).scrubbing
    names = ["Zebediah", "Quintilla", "Keep"]
    tables = [api.create([{"name": one, "external_id": one}, {}, {}, {}], KEY) for one in names]

    def stored():
        with suppress(FileNotFoundError):  # A rewrite has just removed one.
            files = b"".join(file.read_bytes() for file in folder.glob("appendonlydir/*"))
            return [name for name in names[:2] if name.encode() in files]
        return names

    def rewrites():
        return (folder / "redis.log").read_text().count("append only file rewriting started")

    def replace_workers():
        """Kill the workers. New ones check for erasures at once, and not after a pause."""
        workers = instance.workers()
        for worker in workers:
            worker.kill()
        wait_until(lambda: not running(workers), "the workers to end")

    assert stored() == names[:2]
    erased_at, _ = redis.time()
    ok(api.post("/v1/erasures", json={"external_id": "Zebediah"}, auth=KEY))
    replace_workers()
    wait_until(lambda: "Zebediah" not in stored(), "the first rewrite", 120)
    assert redis.pexpiretime(minute) >= (erased_at + 60) * 1000
    redis.persist(minute)  # The one-minute gap between rewrites now lasts until the test ends it.

    ok(tables[1].post("/seats/1/token", KEY))  # The name is in the newest file again.
    ok(tables[1].send("DELETE", "", KEY), 204)
    with redis.monitor() as monitor:
        replace_workers()
        next(one for one in monitor.listen() if one["command"].startswith(f"SET {minute}"))
    assert (stored(), rewrites()) == (["Quintilla"], 1)

    redis.delete(minute)
    replace_workers()
    wait_until(lambda: not stored(), "the second rewrite", 120)
    assert rewrites() == 2
    assert tables[2].view()["seats"][0]["name"] == "Keep"


@pytest.fixture
def games_of_valkey(servers):
    """A folder with a game, as the installed Valkey left it."""
    folder = servers.folder()
    instance = start(servers, {"PATH": install("valkey-server")}, data_dir=folder)
    with Api(instance.url) as api:
        table = api.create()
    instance.stop()
    return folder, table


@pytest.fixture
def path_with_redis(tmp_path):
    (tmp_path / "redis-server").symlink_to(require("redis-server"))
    if b"Redis" not in subprocess.check_output([tmp_path / "redis-server", "--version"]):
        not_run("redis-server is Valkey under another name")
    return str(tmp_path)


def test_valkeys_games_open_after_redis_appears_on_path(servers, games_of_valkey, path_with_redis):
    folder, table = games_of_valkey
    instance = start(servers, {"PATH": path_with_redis}, data_dir=folder)
    assert embedded_server(instance).name() == "valkey-server"
    with Api(instance.url) as api:
        assert table.through(api).view()["status"] == "playing"


def test_with_no_server_for_the_folder_the_error_names_one(games_of_valkey, path_with_redis):
    folder, _ = games_of_valkey
    before = {file: file.read_bytes() for file in folder.glob("appendonlydir/*")}
    line = one_line(refusal(folder, PATH=path_with_redis, XDG_CACHE_HOME="/dev/null"))
    assert "Valkey 9." in line
    assert "--fix" not in line
    assert {file: file.read_bytes() for file in folder.glob("appendonlydir/*")} == before


def test_a_server_that_is_too_old_is_passed_over(servers, tmp_path):
    old = tmp_path / "redis-server"
    old.write_text('#!/bin/sh\necho "$1" >> "$0.calls"\necho Redis server v=6.0.16 sha=0\n')
    old.chmod(0o700)
    instance = start(servers, {"PATH": tmp_path}, data_dir=servers.folder())
    assert embedded_server(instance).name() == "valkey-server"
    assert (tmp_path / "redis-server.calls").read_text() == "--version\n"


def test_an_install_keeps_to_the_bound_on_the_version(tmp_path, monkeypatch):
    """The test lowers the bound to exclude the newest version, since no Valkey 10 exists yet."""
    monkeypatch.setitem(programs._VERSIONS, "valkey-server", ">=9.0,<9.1")
    (tmp_path / "rednines").mkdir()
    (tmp_path / "rednines/downloads").symlink_to(install("valkey-server").parents[1] / "downloads")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert b"v=9.0." in subprocess.check_output([install("valkey-server") / "valkey-server", "-v"])


def on_a_small_disk(folder, size):
    """`rednines serve`, with a file system on the folder that only it and its children see."""
    mount = f'mount -t tmpfs -o size={size} tmpfs "$0" && exec "$@"'
    command = [require("unshare"), "--map-root-user", "--mount", "sh", "-c", mount, folder]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        not_run("this user may not make a mount namespace")
    return [*command, BIN / "rednines", "serve"]


def test_a_full_disk_is_named_at_the_start(tmp_path):
    env = environment(data_dir=tmp_path, bind="127.0.0.1:0")
    command = on_a_small_disk(tmp_path, "64k")
    line = one_line(subprocess.run(command, env=env, capture_output=True, text=True, timeout=120))
    assert f"The disk that holds {tmp_path} is full" in line


def test_on_a_full_disk_it_says_so_is_not_ready_and_recovers(servers, tmp_path):
    instance = servers.instance(command=on_a_small_disk(tmp_path, "4m"), data_dir=tmp_path)
    api, table = instance.api, instance.api.create()
    before = table.take_turn()["version"]
    filler = Path(f"/proc/{instance.process.pid}/root{tmp_path}/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(4 << 20))

    def create():
        return api.post("/v1/games", json={"seats": [{}] * 4})

    wait_until(lambda: create().status_code == 503, "the last block to fill")
    wait_until(lambda: f"The disk that holds {tmp_path} is full" in instance.log, "the log line")
    assert len(instance.family()) == 2  # the master and its worker
    assert code(api.get("/readyz")) == "unavailable"
    ok(api.get("/healthz"))

    filler.unlink()
    wait_until(lambda: api.get("/readyz").is_success, "the server to return")
    assert table.view()["version"] == before
    ok(create(), 201)
    assert instance.log.count("is full") == 1
