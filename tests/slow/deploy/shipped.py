"""The files of deploy/, run without containers: only their addresses and paths are changed."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx

from rednines.server.programs import install
from tests.support.programs import require
from tests.support.servers import ROOT, Process, free_port

DEPLOY = ROOT / "deploy"
NOBODY = 65534


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def substitute(text, changes):
    """In one pass, so that no replacement is itself replaced."""
    pattern = "|".join(map(re.escape, sorted(changes, key=len, reverse=True)))
    return re.sub(pattern, lambda found: str(changes[found[0]]), text)


def compose_model(deploy):
    program = install("docker-compose") / "docker-compose"
    command = (program, "-f", deploy / "compose.yaml", "config", "--format", "json")
    return json.loads(run(*command, env={"HOME": str(deploy)}))


class Nginx(Process):
    """nginx with the shipped configuration and Compose's command, never as root."""

    def __init__(self, folder, compose, upstream_ports, tls=""):
        """`tls` is what an operator adds to the `listen` directive, and after it."""
        self.port, health = free_port(), f"127.0.0.1:{free_port()}"
        check = compose["services"]["nginx"]["healthcheck"]["test"][-1]
        self.health_url = check.replace("127.0.0.1:8081", health)
        self.url = f"http://127.0.0.1:{self.port}"
        self.access_log_path = folder / "access.log"
        changes = {
            "listen 8080": f"listen 127.0.0.1:{self.port}{tls}",
            "listen 127.0.0.1:8081": f"listen {health}",
            "/tmp/": f"{folder}/",
            "/dev/stdout": self.access_log_path,
        }
        for name, port in zip(("rednines-1", "rednines-2"), upstream_ports, strict=True):
            address = compose["services"][name]["networks"]["front"]["ipv4_address"]
            changes[f"{address}:8000"] = f"127.0.0.1:{port}"
        shipped = (DEPLOY / "nginx/nginx.conf").read_text()
        assert not [old for old in changes if old not in shipped]
        (folder / "nginx.conf").write_text(substitute(shipped, changes))

        _, *arguments = compose["services"]["nginx"]["entrypoint"]
        command = [require("nginx"), *(substitute(a, {"/etc/nginx": folder}) for a in arguments)]
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            user = (f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
            command = [require("setpriv"), *user, *command]
        super().__init__(command, folder)

    def answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/metrics", trust_env=False).is_client_error

    def requests(self):
        return [json.loads(line) for line in self.access_log_path.read_text().splitlines()]

    def send(self, raw):
        """The answer to bytes that no HTTP client would send."""
        with socket.create_connection(("127.0.0.1", self.port), 30) as connection:
            connection.sendall(raw)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()


class Valkey(Process):
    """Compose's `redis` service, with a folder in place of the container's file system."""

    def __init__(self, folder, compose):
        self.port, service = free_port(), compose["services"]["redis"]
        self.paths = {path: folder / path[1:] for path in ("/etc/redis", "/run/secrets", "/data")}
        for path in self.paths.values():
            path.mkdir(parents=True)
        self.changes = self.paths | {"6379": self.port, "bind * -::*": "bind 127.0.0.1"}
        for file in (DEPLOY / "redis").iterdir():
            (self.paths["/etc/redis"] / file.name).write_text(self.localise(file.read_text()))
        for secret in service["secrets"]:
            shutil.copy(compose["secrets"][secret["source"]]["file"], self.paths["/run/secrets"])
        url = Path(compose["secrets"]["redis_url"]["file"]).read_text().strip()
        self.url = url.replace("@redis:6379", f"@127.0.0.1:{self.port}")
        self._healthcheck = list(map(self.localise, service["healthcheck"]["test"][1:]))
        env = os.environ | {"PATH": f"{install('valkey-server')}:{os.environ['PATH']}"}
        super().__init__(map(self.localise, service["command"]), folder, env)

    def localise(self, text):
        return substitute(text, self.changes)

    def answers(self):
        return subprocess.run(self._healthcheck, env=self.env, capture_output=True).returncode == 0

    def cli(self, *arguments):
        return run("sh", self.paths["/etc/redis"] / "cli.sh", *arguments, env=self.env)
