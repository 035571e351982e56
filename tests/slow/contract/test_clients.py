"""Clients generated from the contract alone play whole games, and call every operation."""

import json
import re
import subprocess
from functools import cache

import pytest

from tests.slow.contract import clients
from tests.slow.contract.lossy import lossy_proxy
from tests.slow.contract.recorded import check_models, comparable
from tests.slow.contract.tools import run
from tests.slow.contract.tour import tour
from tests.support.client import Table
from tests.support.contract import CONTRACT, OPERATIONS
from tests.support.release import RELEASES, checkout, command_of
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import KEY, environment

pytestmark = pytest.mark.timeout(900)  # The first test of a language installs its tools.

# The POSTs that lose their answer: the create, one play, and another play twice in a row.
FAULTS = {1: "drop", 3: "drop", 5: 502, 6: "drop"}
LANGUAGES = ("python", "typescript", "go", "java", "dart", "csharp")
EXAMPLES = [
    *((language, "play", None) for language in LANGUAGES),
    ("typescript", "follow", None),
    *((language, "play", release) for release in RELEASES for language in ("python", "typescript")),
    *(("typescript", "follow", release) for release in ("1.1.0", "2.0.0")),
    ("go", "play", "1.1.0"),
    *((language, "play", "2.0.0") for language in ("go", "java", "dart", "csharp")),
]
each_caller = pytest.mark.parametrize("key", ["", KEY], ids=["anonymous", "tenant"])


@pytest.fixture(scope="module")
def client(request, tmp_path_factory):
    """Builds a language's commands once, from a release's contract and examples if given."""

    @cache
    def build(language, release):
        folder, sources = tmp_path_factory.mktemp(language), ()
        if release:
            old, contract = checkout(release, folder), folder / "openapi.json"
            contract.write_bytes(subprocess.check_output(command_of(old, "openapi")))
            sources = contract, old / "openapi/examples"
        if language == "typescript":
            return clients.typescript(request.getfixturevalue("node"), folder.name, *sources)
        return getattr(clients, language)(folder, *sources) | {"folder": folder}

    return lambda language, release=None: build(language, release)


def play(api, command, key):
    """Run an example through lost replies. Returns its table, its output and the proxy."""
    with lossy_proxy(api, FAULTS) as proxy:
        output = run(*command, proxy.url, REDNINES_KEY=key)
    return Table(api, proxy.posts[0].json()), output.splitlines(), proxy


def urls_with(credential, proxy):
    return [answer.url for answer in proxy.answers if credential in str(answer.url)]


@each_caller
@pytest.mark.parametrize(("language", "example", "release"), EXAMPLES)
def test_the_example_finishes_a_game_and_no_retry_has_a_second_effect(
    api, client, language, example, release, key
):
    table, output, proxy = play(api, client(language, release)[example], key)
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


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_example_waits_out_a_pause_on_its_own_turn(api, client, language):
    steps = ["/resume", "/pause"]

    def pause_until_it_waits(request):
        is_due = len(proxy.posts) == 1 if len(steps) == 2 else "after_version" in request.url.params
        if steps and is_due:
            Table(api, proxy.posts[0].json()).manage(steps.pop())

    # The create loses its answer and is retried, so the answer to the retry shows the pause.
    with lossy_proxy(api, {1: "drop"}, pause_until_it_waits) as proxy:
        assert "is finished" in run(*client(language)["play"], proxy.url, REDNINES_KEY="")
    assert steps == []
    assert all(post.is_success for post in proxy.posts)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_example_finishes_a_game_with_no_proxy_to_tidy_its_requests(instance, client, language):
    """Java, for one, asks to upgrade each connection to HTTP/2."""
    assert "is finished" in run(*client(language)["play"], instance.url, REDNINES_KEY="")


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("go", "configuration.go"),
        ("java", "ApiClient.java"),
        ("dart", "api_client.dart"),
        ("csharp", "ClientUtils.cs"),
    ],
)
def test_the_default_url_is_that_of_make_run(client, language, source):
    (path,) = client(language)["folder"].rglob(source)
    assert re.search(r"""["']http://127.0.0.1:8000["']""", path.read_text())


@pytest.mark.parametrize("language", ["java", "dart", "csharp"])
def test_the_models_keep_every_document_of_a_tour(client, recorded, language):
    check_models(client(language)["echo"], recorded)


def test_the_stream_example_tells_each_kind_of_message_apart(api, client):
    _, output, _ = play(api, client("typescript")["follow"], KEY)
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


def drive(command, proxy):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    variables = environment() | {"NO_PROXY": "127.0.0.1"}
    return subprocess.Popen([*command, proxy.url], env=variables, **pipes)


@pytest.mark.parametrize("language", ["python", "typescript", "go"])
def test_a_client_calls_every_operation_and_puts_no_key_in_a_url(api, client, language):
    command = client(language)["drive"]
    with lossy_proxy(api, {}) as proxy, drive(command, proxy) as process:
        tour(call := Driver(process, proxy))
    assert call.called == OPERATIONS.keys()
    assert not urls_with(KEY, proxy)


@pytest.mark.parametrize("language", ["python", "typescript", "go"])
def test_a_client_may_leave_out_an_optional_body(api, client, language):
    table = api.create([{"kind": "open"}] * 4, KEY)
    with lossy_proxy(api, {}) as proxy, drive(client(language)["drive"], proxy) as process:
        assert Driver(process, proxy)("joinGame", game_id=table.id)["seat"] == 0


def test_a_client_of_the_first_release_can_stream_though_it_sends_the_key_twice(api, client):
    table = api.create(key=KEY, options={"rounds": 1} | LONG_CLOCK)
    table.finish()
    command = client("typescript", "1.0.0")["drive"]
    with lossy_proxy(api, {}) as proxy, drive(command, proxy) as process:
        Driver(process, proxy)("streamGame", game_id=table.id, seat=0)
    assert urls_with(KEY, proxy)


def test_python_has_every_operation_and_no_model_with_a_made_up_name(client):
    package = client("python")["folder"] / "rednines_client"
    models = re.findall(r'^    "(\w+)",$', (package / "models/__init__.py").read_text(), re.M)
    assert set(models) == CONTRACT["components"]["schemas"].keys()
    modules = {path.stem.replace("_", "") for path in package.glob("api/*/[a-z]*.py")}
    assert modules == {name.lower() for name in OPERATIONS}
