"""The service as a user gets it: installed away from the checkout, on a machine with no Redis."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from urllib.parse import urljoin

import pytest

from rednines.server.programs import install
from tests.slow.deploy.shipped import run
from tests.support.client import HUMAN, Api
from tests.support.programs import require
from tests.support.servers import (
    ROOT,
    USUAL_SETTINGS,
    Instance,
    environment,
    free_port,
    redis_among,
)

AGAINST_BOTS = [HUMAN, *[{"kind": "bot"}] * 3]


def wheel(source):
    run(sys.executable, "-m", "build", "--outdir", source / "dist", source)
    [built] = (source / "dist").glob("*.whl")
    return built


def git_url(source):
    git = (require("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=a@example.com")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Release")
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url], ids=lambda make: make.__name__)
def programs(request, tmp_path_factory):
    """The `bin` folder of a new installation, whose source is gone."""
    folder = tmp_path_factory.mktemp("install")
    ignore = shutil.ignore_patterns(".git", ".venv", ".*_cache", "node_modules", "secrets", "dist")
    source = shutil.copytree(ROOT, folder / "source", ignore=ignore)
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", request.param(source), cwd=folder)
    shutil.rmtree(source)
    return folder / "venv/bin"


def as_a_new_user(instance, programs):
    instance.env |= {
        "PATH": str(programs),
        "XDG_CACHE_HOME": str(instance.folder / "cache"),
        "XDG_DATA_HOME": str(instance.folder / "data"),
    }
    instance.env.pop("PYTHONPATH", None)
    return instance


def check_page(api, path):
    page = api.get(path)
    assert page.status_code == 200, path
    assert page.headers["Content-Type"].startswith("text/html")
    assets = re.findall(r'<(?:script|link)\b[^>]*\b(?:src|href)="(?!data:)([^"]+)"', page.text)
    assert assets
    for asset in assets:
        assert asset.startswith(("assets/", "swagger-ui/"))
        assert api.get(urljoin(path, asset)).status_code == 200, asset


def test_serve_installs_a_server_shows_its_pages_and_plays(servers, programs):
    no_settings = dict.fromkeys(USUAL_SETTINGS)
    instance = Instance(servers.folder(), ["rednines", "serve"], **no_settings)
    servers.run(as_a_new_user(instance, programs))

    cache = instance.folder / "cache"
    assert f"installing conda-forge's in {cache}" in instance.log
    assert redis_among(instance.family()).exe().startswith(str(cache))
    with Api(instance.url) as api:
        game = api.create(AGAINST_BOTS).finish()
        assert game["status"] == "finished"
        assert game["winners"]
        assert "/v1/games" in api.get("/openapi.json").json()["paths"]
        check_page(api, "/docs")
        check_page(api, "/play")
        assert api.get("/sdk/rednines.js").status_code == 200


def test_every_file_of_the_package_is_installed(programs):
    def files_in(package):
        found = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package) for path in found}

    [installed] = programs.parent.glob("lib/*/site-packages/rednines")
    assert files_in(installed) == files_in(ROOT / "service/rednines")


def test_plain_gunicorn_plays(servers, redis, programs):
    port = free_port()
    command = ["gunicorn", "-k", "gevent", "rednines:create_app()"]
    instance = Instance(servers.folder(), command, port, redis_url=redis.url)
    instance.env |= {"GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{port}", "HOME": str(instance.folder)}
    servers.run(as_a_new_user(instance, programs))
    with Api(instance.url) as api:
        assert api.create(AGAINST_BOTS).finish()["status"] == "finished"


def test_the_sandbox_runs_a_command_against_a_service(programs, tmp_path):
    ask = (
        "import os, urllib.request\n"
        "print(urllib.request.urlopen(os.environ['REDNINES_URL'] + '/readyz').status)"
    )
    env = environment() | {"PATH": str(programs), "no_proxy": "*"}
    env.pop("PYTHONPATH", None)
    command = (programs / "rednines", "sandbox", "--", "python", "-c", ask)
    assert run(*command, env=env, cwd=tmp_path) == "200\n"


def test_make_names_a_python_that_is_too_old_and_recovers_with_a_newer_one(tmp_path):
    clone, newer = tmp_path / "clone", tmp_path / "newer"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "node_modules", "build"))
    old, make = install("python=3.9"), [require("make"), "-C", clone, ".venv/run/.ready"]
    # This is what a failed installation has left behind.
    run(old / "python3", "-m", "venv", clone / ".venv/run")

    env = {name: value for name, value in os.environ.items() if name not in ("PYTHON", "MAKEFLAGS")}
    failed = subprocess.run(make, env=env | {"PATH": str(old)}, capture_output=True, text=True)
    assert failed.returncode
    assert "needs Python 3.11 or later, but python3 is Python 3.9" in failed.stderr

    newer.mkdir()
    (newer / "python3.14").symlink_to(sys.executable)
    run(*make, env=env | {"PATH": f"{old}:{newer}:{env['PATH']}"})
    assert run(clone / ".venv/run/bin/rednines", "--version") == f"{version('rednines')}\n"
