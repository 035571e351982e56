import os
import re
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from rednines.server.programs import install
from tests.slow.deploy.shipped import DEPLOY, Nginx, compose_model, run
from tests.support.client import Api
from tests.support.secrets import secrets_in
from tests.support.servers import BIN, find_server


@pytest.fixture(scope="session")
def deploy(tmp_path_factory):
    """A copy of deploy/, with secrets of its own."""
    copy = tmp_path_factory.mktemp("checkout") / "deploy"
    shutil.copytree(DEPLOY, copy, ignore=shutil.ignore_patterns("secrets"))
    run(copy / "make-secrets.sh")
    return copy


@pytest.fixture(scope="session")
def compose(deploy):
    return compose_model(deploy)


@pytest.fixture(scope="session")
def manifests(deploy):
    """What `kubectl apply -k` would send, as text."""
    return run(install("kubernetes-client") / "kubectl", "kustomize", deploy)


@pytest.fixture(scope="session")
def resource(manifests):
    """Finds one of the manifests by its kind and the start of its name."""
    documents = list(yaml.safe_load_all(manifests))

    def find(kind, name="rednines"):
        [found] = [
            one
            for one in documents
            if one["kind"] == kind and one["metadata"]["name"].startswith(name)
        ]
        return found

    return find


@pytest.fixture
def nginx_before(compose):
    """Starts nginx in front of two ports. Teardown checks that its logs contain no secret."""
    with ExitStack() as stack:

        def check_logs(nginx):
            assert not secrets_in(nginx.log + nginx.access_log_path.read_text())

        def start(*ports, **options):
            # nginx never runs as root, and only the owner may enter pytest's temporary folder.
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            nginx = Nginx(folder, compose, ports, **options)
            stack.callback(check_logs, nginx)
            stack.callback(nginx.stop)
            nginx.api = stack.enter_context(Api(nginx.url))
            return nginx.start()

        yield start


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "deploy").symlink_to(DEPLOY)

    def run_commands(commands, env=os.environ, **variables):
        variables = {name: str(value) for name, value in variables.items()}
        env = env | variables
        run("sh", "-ec", commands, cwd=tmp_path, env=env | {"PATH": f"{BIN}:{env['PATH']}"})

    return run_commands


@pytest.fixture
def own_shell(shell):
    """`shell` with the server's own tools, since Redis and Valkey cannot share snapshots."""
    server = Path(find_server())
    maker = server.name.removesuffix("-server")
    path = os.pathsep.join([str(server.resolve().parent), os.environ["PATH"]])

    def run_commands(commands, **variables):
        shell(re.sub(r"\bredis-(cli|check-rdb)", rf"{maker}-\1", commands), PATH=path, **variables)

    return run_commands
