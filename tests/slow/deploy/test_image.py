"""The image's own install and start commands, with the settings of Compose and Kubernetes."""

import os
import subprocess
from base64 import b64decode
from dataclasses import fields
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rednines.settings import Settings, read_settings
from tests.slow.deploy.image import Image
from tests.slow.deploy.shipped import DEPLOY, Valkey, run
from tests.support.client import BOT, HUMAN, Api, code, next_view, ok
from tests.support.commands import one_line
from tests.support.metrics import metric
from tests.support.programs import not_run, require
from tests.support.servers import BIN, Instance, environment, free_port
from tests.support.waiting import wait_until

SETTINGS = {f"REDNINES_{setting.name.upper()}" for setting in fields(Settings)}


class Container(Instance):
    """The image's start command, with only the variables that a container would have."""

    def __init__(self, folder, image, variables):
        super().__init__(folder, [*image.entrypoint, *image.arguments])
        self.image, self.tmp = image, folder / "tmp"
        self.tmp.mkdir()
        variables = image.variables | variables
        named = {name.removesuffix("_FILE") for name in variables if name.startswith("REDNINES_")}
        assert named <= SETTINGS, "the service would ignore a misspelt setting"
        assert read_settings(image.variables).bind == ("0.0.0.0", image.port)
        assert variables["REDNINES_BIND"] == image.variables["REDNINES_BIND"]
        # The port comes from PORT, as on a host that chooses it.
        here = {"REDNINES_BIND": variables["REDNINES_BIND"].replace("0.0.0.0", "127.0.0.1")}
        here |= {"PORT": str(self.port), "TMPDIR": str(self.tmp), "HOME": str(folder / "home")}
        self.env = variables | here

    def is_healthy(self, **variables):
        env = self.env | variables
        return subprocess.run(self.image.healthcheck, env=env, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


@pytest.fixture
def valkey(servers, compose):
    return servers.run(Valkey(servers.folder(), compose))


@pytest.fixture
def start(servers, image, valkey):
    def start_container(variables, secrets_path, secrets):
        folder = servers.folder("secrets")
        for name, text in secrets.items():
            (folder / name).write_text(text.replace("@redis:6379", f"@127.0.0.1:{valkey.port}"))
        variables = {name: text.replace(secrets_path, str(folder)) for name, text in variables}
        return servers.run(Container(servers.folder(), image, variables))

    return start_container


def test_hadolint_passes():
    assert run(BIN / "hadolint", "--failure-threshold", "style", DEPLOY / "Dockerfile") == ""


def test_it_holds_the_pins_and_nothing_else(image):
    [packages] = image.installed.glob("lib/*/site-packages")
    found = {canonicalize_name(one.name): one for one in distributions(path=[str(packages)])}
    lines = (DEPLOY / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    needs = map(Requirement, found.pop("rednines").requires)
    assert {name: f"=={one.version}" for name, one in found.items()} == {
        pin.name: str(pin.specifier) for pin in pins if not pin.marker or pin.marker.evaluate()
    }
    unmet = [
        n.name for n in needs if n.name not in found or found[n.name].version not in n.specifier
    ]
    assert unmet == ["py-rattler"]


def test_with_no_redis_url_it_stops_with_the_cure(image, tmp_path):
    container = Container(tmp_path, image, {"REDNINES_ALLOW_ANONYMOUS": "true"})
    done = subprocess.run(container.command, env=container.env, capture_output=True, text=True)
    assert done.returncode == 2
    assert "--redis-url" in done.stderr
    assert "Traceback" not in done.stderr


def test_composes_services_play_a_game_together(compose, start, valkey, image, nginx_before):
    installed = {path: path.stat().st_mtime for path in image.root.rglob("*")}
    secrets = {name: Path(one["file"]).read_text() for name, one in compose["secrets"].items()}
    containers = [
        start(
            service["environment"].items(),
            "/run/secrets",
            {one["source"]: secrets[one["source"]] for one in service["secrets"]},
        )
        for service in (compose["services"][name] for name in ("rednines-1", "rednines-2"))
    ]
    api = nginx_before(*(one.port for one in containers)).api

    assert code(api.post("/v1/games", json={"seats": [HUMAN] * 4})) == "unauthorized"
    table = api.create([HUMAN, BOT, BOT, BOT], secrets["api_keys"].strip().partition(":")[2])
    with table.stream(table.tokens[0]) as messages:
        next_view(messages)
        assert table.finish()["status"] == "finished"
        assert [one.data for one in messages if one.is_event][-1]["type"] == "game_finished"
    assert valkey.cli("config", "get", "appendfsync").split()[1] == "always"

    assert sorted("submitPlay" in container.log for container in containers) == [False, True]
    for container in containers:
        assert container.is_healthy()
        with Api(container.url) as direct:
            assert table.through(direct).view(0)["status"] == "finished"
        assert '"warning"' not in container.log
        # A read-only root file system requires that nothing is written outside the temporary
        # folders.
        assert set(container.folder.iterdir()) == {container.tmp, container.log_path}
        files = [file for process in container.family() for file in process.open_files()]
        written = {Path(file.path) for file in files if file.flags & (os.O_WRONLY | os.O_RDWR)}
        writable = {container.tmp, Path("/dev/shm")}
        assert {one for one in written if not writable & {*one.parents}} == {container.log_path}
    assert {path: path.stat().st_mtime for path in image.root.rglob("*")} == installed

    port = containers[0].port
    assert not containers[0].is_healthy(PORT=str(free_port()))
    assert containers[0].is_healthy(REDNINES_BIND="0.0.0.0")
    assert containers[0].is_healthy(REDNINES_BIND=f"0.0.0.0:{port}", PORT=str(free_port()))
    valkey.stop()
    assert not containers[0].is_healthy()


def test_a_pod_plays_a_game_and_answers_its_probes(resource, start, valkey):
    pod = resource("Deployment")["spec"]["template"]["spec"]
    [spec] = pod["containers"]
    [mount] = [one for one in spec["volumeMounts"] if one["name"] == "secrets"]
    [volume] = [one for one in pod["volumes"] if one["name"] == "secrets"]
    stored = resource("Secret", volume["secret"]["secretName"])["data"]
    secrets = {name: b64decode(text).decode() for name, text in stored.items()}
    variables = resource("ConfigMap", spec["envFrom"][0]["configMapRef"]["name"])["data"]
    container = start(variables.items(), mount["mountPath"], secrets)

    with Api(container.url) as api:

        def passing():
            probes = ("startup", "liveness", "readiness")
            return [p for p in probes if api.get(spec[f"{p}Probe"]["httpGet"]["path"]).is_success]

        table = api.create([HUMAN, BOT, BOT, BOT], secrets["api_keys"].strip().partition(":")[2])
        assert table.finish()["status"] == "finished"
        assert len(container.workers()) == int(spec["resources"]["requests"]["cpu"])
        assert code(api.get("/metrics")) == "unauthorized"
        assert api.get("/metrics", auth=secrets["metrics_token"].strip()).is_success
        assert passing() == ["startup", "liveness", "readiness"]
        valkey.stop()
        assert passing() == ["startup", "liveness"]
        valkey.start()
        wait_until(lambda: "readiness" in passing(), "the pod to be ready again")
        ok(table.get("/record", table.host))

    container.stop()
    assert container.process.returncode == 0


def with_only(*writable):
    """`rednines serve`, in a mount namespace where the other temporary folders are read-only."""
    others = {"/tmp", "/var/tmp", "/dev/shm"} - {*writable}
    mounts = [f"mount --rbind {one} {one} && mount -o remount,bind,ro {one}" for one in others]
    script = " && ".join([*mounts, "cd /proc", "unset TMPDIR TEMP TMP", 'exec "$@"'])
    command = [require("unshare"), "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        not_run("this user may not make a mount namespace")
    return [*command, BIN / "rednines", "serve"]


@pytest.mark.parametrize("writable", ["/tmp", "/dev/shm"])
def test_either_temporary_folder_is_enough(servers, redis, writable):
    api = servers.instance(redis, command=with_only(writable)).api
    assert api.create([HUMAN, BOT, BOT, BOT]).finish()["status"] == "finished"
    assert metric(api, "plays_total") > 0


def test_with_no_temporary_folder_it_stops_with_the_cure(redis):
    env = environment(redis_url=redis.url, bind="127.0.0.1:0")
    done = subprocess.run(with_only(), env=env, capture_output=True, text=True, timeout=120)
    assert "Neither /dev/shm nor /tmp can be written to" in one_line(done)
