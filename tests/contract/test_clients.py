"""Clients generated from the contract alone play whole games, and call every operation."""

import json
import re
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from tests.contract import clients
from tests.contract.lossy import LATER_FIELD, lossy_proxy
from tests.contract.tools import run
from tests.contract.tour import tour
from tests.support.client import Table
from tests.support.contract import CONTRACT, OPERATIONS
from tests.support.release import command_of
from tests.support.servers import KEY, environment

pytestmark = pytest.mark.timeout(900)  # The first test of a language installs its tools.

# The create, a play, and one play twice over.
FAULTS = {1: "drop", 3: "drop", 5: 502, 6: "drop"}
each_caller = pytest.mark.parametrize("key", ["", KEY], ids=["anonymous", "tenant"])


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return clients.python(tmp_path_factory.mktemp("python"))


@pytest.fixture(scope="module")
def typescript(node):
    return clients.typescript(node, "examples")


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    return clients.go(tmp_path_factory.mktemp("go"))


@pytest.fixture(scope="module")
def first_release(released, tmp_path_factory):
    """The contract and the example clients of 1.0.0."""
    contract = tmp_path_factory.mktemp("contract") / "openapi.json"
    contract.write_bytes(subprocess.check_output(command_of(released, "openapi")))
    return contract, released / "openapi/examples"


@pytest.fixture(scope="module")
def released_python(tmp_path_factory, first_release):
    return clients.python(tmp_path_factory.mktemp("python"), *first_release)


@pytest.fixture(scope="module")
def released_typescript(node, first_release):
    return clients.typescript(node, "released", *first_release)


def play(api, command, key):
    """Run an example through lost replies. Returns its table, its output and the proxy."""
    with lossy_proxy(api, FAULTS) as proxy:
        output = run(*command, proxy.url, REDNINES_KEY=key, NO_PROXY="127.0.0.1")
    return Table(api, proxy.posts[0].json()), output.splitlines(), proxy


def urls_with(credential, proxy):
    return [answer.url for answer in proxy.answers if credential in str(answer.url)]


@each_caller
@pytest.mark.parametrize(
    ("client", "example"),
    [
        ("python", "play"),
        ("typescript", "play"),
        ("typescript", "follow"),
        ("go", "play"),
        ("released_python", "play"),
        ("released_typescript", "play"),
    ],
)
def test_the_example_finishes_a_game_and_no_retry_has_a_second_effect(
    request, api, client, example, key
):
    table, output, proxy = play(api, request.getfixturevalue(client)[example], key)
    winners = ", ".join(map(str, table.view()["winners"]))
    assert output[-1] == f"Game {table.id} is finished. Winners: {winners}"

    posts = proxy.posts
    assert all(post.is_success for post in posts)
    repeats = [n for n, post in enumerate(posts, 1) if "Idempotency-Replayed" in post.headers]
    assert repeats == [lost + 1 for lost in FAULTS]
    creates, plays = posts[:2], posts[2:]
    assert creates[1].json()["seat_tokens"] == creates[0].json()["seat_tokens"]
    turns = [e for e in table.events() if e["type"] == "turn_started" and e["seat"] == 0]
    assert len(turns) == len({play.request.headers["Idempotency-Key"] for play in plays})
    credentials = {play.request.headers["Authorization"] for play in plays}
    assert credentials == {f"Bearer {key or table.tokens[0]}"}
    assert not urls_with(key or table.tokens[0], proxy)


def test_the_stream_example_tells_each_kind_of_message_apart(api, typescript):
    _, output, _ = play(api, typescript["follow"], KEY)
    assert [line for line in output if "Round" in line] == [f"Round {n}" for n in (1, 2, 3, 4)]
    assert any(line.startswith("Connected:") for line in output)


class Driver:
    """Makes calls through a generated client, and checks its models against the real answers."""

    def __init__(self, process, proxy):
        self.process, self.proxy, self.called = process, proxy, set()

    def __call__(self, operation, body=None, status=None, credential=KEY, **query):
        names = re.findall(r"{(\w+)}", OPERATIONS[operation][1])
        path = {name: query.pop(name) for name in names}
        call = {"operation": operation, "credential": credential, "path": path, "query": query}
        print(json.dumps(call | {"body": body}), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, f"The client failed at {operation}"
        model, answer = json.loads(line), self.proxy.answers[-1]
        assert answer.status_code == status if status else answer.is_success, model
        self.called.add(operation)
        if "json" not in answer.headers.get("Content-Type", ""):
            return None
        assert comparable(model) == comparable(answer.json())
        return answer.json()


def comparable(value):
    """Clients write times in their own ways, and some leave out a field that is null."""
    if isinstance(value, dict):
        kept = (name for name in value if value[name] is not None and name != LATER_FIELD)
        return {name: comparable(value[name]) for name in kept}
    if isinstance(value, list):
        return [comparable(inner) for inner in value]
    is_time = isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\dT", value)
    return datetime.fromisoformat(value) if is_time else value


def drive(command, proxy):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    variables = environment() | {"NO_PROXY": "127.0.0.1"}
    return subprocess.Popen([*command, proxy.url], env=variables, **pipes)


@pytest.mark.parametrize("client", ["python", "typescript", "go"])
def test_a_client_calls_every_operation_and_puts_no_key_in_a_url(request, api, client):
    command = request.getfixturevalue(client)["drive"]
    with lossy_proxy(api, {}) as proxy, drive(command, proxy) as process:
        tour(call := Driver(process, proxy))
    assert call.called == OPERATIONS.keys()
    assert not urls_with(KEY, proxy)


def test_a_client_of_the_first_release_can_stream_though_it_sends_the_key_twice(
    api, released_typescript
):
    table = api.create(key=KEY, options={"rounds": 1})
    table.finish()
    with lossy_proxy(api, {}) as proxy, drive(released_typescript["drive"], proxy) as process:
        Driver(process, proxy)("streamGame", game_id=table.id, seat=0)
    assert urls_with(KEY, proxy)


def test_python_has_every_operation_and_no_model_with_a_made_up_name(python):
    package = Path(python["play"][1]).with_name("rednines_client")
    models = re.findall(r'^    "(\w+)",$', (package / "models/__init__.py").read_text(), re.M)
    assert set(models) == CONTRACT["components"]["schemas"].keys()
    modules = {path.stem.replace("_", "") for path in package.glob("api/*/[a-z]*.py")}
    assert modules == {name.lower() for name in OPERATIONS}
