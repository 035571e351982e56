"""Clients generated from the contract alone play whole games, through lost replies."""

import re
import shutil
import sys

import pytest

from tests.contract.lossy import lossy_proxy
from tests.contract.tools import CONTRACT_PATH, OPENAPI, run
from tests.support.client import Table
from tests.support.contract import CONTRACT, OPERATIONS
from tests.support.programs import require
from tests.support.servers import BIN, KEY

# The create, a play, and one play twice over.
FAULTS = {1: "drop", 3: "drop", 5: 502, 6: "drop"}


@pytest.fixture(scope="module")
def python_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    generate = [BIN / "openapi-python-client", "generate", "--fail-on-warning", "--meta", "none"]
    run(*generate, "--path", CONTRACT_PATH, "--output-path", "rednines_client", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def python(python_folder):
    return sys.executable, shutil.copy(OPENAPI / "examples/play.py", python_folder)


@pytest.fixture(scope="module")
def typescript(node):
    folder = shutil.copytree(OPENAPI / "examples", node.folder / "examples")
    node.run("openapi-typescript", CONTRACT_PATH, "--output", folder / "rednines.d.ts")
    node.run("tsc", "--project", folder)
    return require("node"), folder / "play.js"


@pytest.mark.parametrize("key", ["", KEY], ids=["anonymous", "tenant"])
@pytest.mark.parametrize("language", ["python", "typescript"])
def test_the_example_finishes_a_game_and_no_retry_has_a_second_effect(request, api, language, key):
    command = request.getfixturevalue(language)
    with lossy_proxy(api, FAULTS) as proxy:
        output = run(*command, proxy.url, REDNINES_KEY=key, NO_PROXY="127.0.0.1")

    posts = proxy.posts
    table = Table(api, posts[0].json())
    winners = ", ".join(map(str, table.view()["winners"]))
    assert output == f"Game {table.id} is finished. Winners: {winners}\n"

    assert all(post.is_success for post in posts)
    repeats = [n for n, post in enumerate(posts, 1) if "Idempotency-Replayed" in post.headers]
    assert repeats == [lost + 1 for lost in FAULTS]
    creates, plays = posts[:2], posts[2:]
    assert creates[1].json()["seat_tokens"] == creates[0].json()["seat_tokens"]
    turns = [e for e in table.events() if e["type"] == "turn_started" and e["seat"] == 0]
    assert len(turns) == len({play.request.headers["Idempotency-Key"] for play in plays})
    credentials = {play.request.headers["Authorization"] for play in plays}
    assert credentials == {f"Bearer {key or table.tokens[0]}"}


def test_python_has_every_operation_and_no_model_with_a_made_up_name(python_folder):
    package = python_folder / "rednines_client"
    models = re.findall(r'^    "(\w+)",$', (package / "models/__init__.py").read_text(), re.M)
    assert set(models) == CONTRACT["components"]["schemas"].keys()
    modules = {path.stem.replace("_", "") for path in package.glob("api/*/[a-z]*.py")}
    assert modules == {name.lower() for name in OPERATIONS}
