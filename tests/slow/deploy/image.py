"""The Dockerfile's instructions, carried out in a folder instead of a container."""

import json
import os
import shlex
import shutil
from pathlib import Path

from tests.slow.deploy.shipped import DEPLOY, run, substitute
from tests.support.servers import BIN, ROOT


def instructions():
    lines = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.split(" ", 1) for line in lines if line and not line.startswith("#")]


class Image:
    def __init__(self, root):
        self.root, self.installed = root, root / "opt/rednines"
        self._paths = {"/opt/rednines": self.installed, "/src": root / "src"}
        for name, argument in instructions():
            getattr(self, f"_{name.lower()}")(argument)

    def _from(self, _):
        """The tests' own Python stands in for that of the base image."""
        self.variables = {"PATH": f"{BIN}:{os.environ['PATH']}"}
        self._folder = self.root

    def _workdir(self, path):
        self._folder = Path(substitute(path, self._paths))
        self._folder.mkdir(parents=True)

    def _copy(self, argument):
        *sources, target = argument.split()
        if sources[0].startswith("--from="):
            # A virtual environment works only where it was made.
            assert sources[1:] == [target] == ["/opt/rednines"]
            shutil.rmtree(self._paths["/src"])
            return
        target = self._folder / target
        target.mkdir(exist_ok=True)
        for source in sources:
            assert f"!{source}" in (DEPLOY / "Dockerfile.dockerignore").read_text().split()
            if (ROOT / source).is_dir():
                ignore = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / source, target, ignore=ignore, dirs_exist_ok=True)
            else:
                shutil.copy(ROOT / source, target)

    def _run(self, command):
        command = substitute(command, self._paths)
        run("sh", "-c", command, cwd=self._folder, env=os.environ | self.variables)

    def _env(self, pairs):
        for name, value in (pair.split("=", 1) for pair in shlex.split(pairs)):
            # Leave out this machine's PATH, which may have a Redis. The image has none.
            self.variables[name] = substitute(value, self._paths | {":$PATH": ""})

    def _user(self, _):
        """The commands run as the user of the tests."""

    def _expose(self, port):
        self.port = int(port)

    def _healthcheck(self, argument):
        self.healthcheck = json.loads(argument.partition("CMD ")[2])

    def _entrypoint(self, argument):
        self.entrypoint = json.loads(argument)

    def _cmd(self, argument):
        self.arguments = json.loads(argument)
