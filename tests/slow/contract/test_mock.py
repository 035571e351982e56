"""`make mock` and `make postman`: Prism serves the contract, and newman runs its collection."""

import json
import signal
from contextlib import suppress

import httpx
import pytest

from tests.slow.contract.tools import run
from tests.support.client import Api, ok
from tests.support.contract import OPERATIONS
from tests.support.manual import sample, shell
from tests.support.programs import require
from tests.support.servers import KEY, Process, free_port

pytestmark = pytest.mark.timeout(900)  # The first test installs the tools.

GAME = "Play a game"


class Mock(Process):
    def __init__(self, node, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [require("npm"), "--prefix", node.folder, "run", "mock", "--", "--port", port]
        super().__init__(command, folder)

    def answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False).is_success

    def stop(self, how=signal.SIGTERM):
        """Stop Prism as well as npm, which does not pass signals on."""
        self.kill()


@pytest.fixture(scope="module")
def mock(node, tmp_path_factory):
    mock = Mock(node, tmp_path_factory.mktemp("mock"))
    try:
        yield mock.start()
    finally:
        mock.stop()


@pytest.fixture(scope="module")
def collection(node):
    path = node.folder / "build/collection.json"
    run(require("npm"), "run", "postman", "--", path, cwd=node.folder)
    return path


def newman(node, collection, folders=(), status=0, **variables):
    """Each request that was sent, and its answer."""
    report = node.folder / "report.json"
    arguments = ["--reporters", "cli,json", "--reporter-json-export", report]
    arguments += [part for folder in folders for part in ("--folder", folder)]
    arguments += [part for pair in variables.items() for part in ("--env-var", "=".join(pair))]
    node.run("newman", "run", collection, *arguments, status=status)
    return json.loads(report.read_text())["run"]["executions"]


def statuses(executions):
    return {one["item"]["name"]: one["response"]["code"] for one in executions}


def test_the_mock_serves_each_named_view(mock):
    views = OPERATIONS["getGame"][2]["responses"]["200"]["content"]["application/json"]["examples"]
    with Api(mock.url) as api:
        for name, view in views.items():
            headers = {"Prefer": f"example={name}"}
            assert ok(api.get("/v1/games/any", auth="any", headers=headers)) == view["value"]
        refusal = api.post("/v1/games/any/start", auth="any", headers={"Prefer": "code=409"})
        assert refusal.json()["code"] == "game_not_waiting"


@pytest.mark.samples
def test_the_docs_ask_the_mock_for_a_break(mock):
    require("curl")
    script = sample("contract.md", "A mock", "sh").replace("http://127.0.0.1:4010", mock.url)
    assert json.loads(shell(script))["hold"]["reason"] == "break"


def test_the_mock_serves_each_refusal_of_a_play(mock):
    codes = OPERATIONS["submitPlay"][2]["responses"]["409"]["x-problem-codes"]
    assert len(codes) > 10
    # Use a plain client, because `Api` would record the mock's error codes as the service's.
    with httpx.Client(base_url=mock.url, trust_env=False) as client:
        for code in codes:
            headers = {"Authorization": "Bearer any", "Prefer": f"code=409, example={code}"}
            refusal = client.post("/v1/games/any/plays", json={"cards": []}, headers=headers)
            assert (refusal.status_code, refusal.json()["code"]) == (409, code)


def test_the_mock_takes_every_request_of_a_plain_import(node, mock):
    """With every optional parameter on, as Postman imports a contract by default."""
    path = node.folder / "import.json"
    options = ["--options", "parametersResolution=Example"]
    node.run("openapi2postmanv2", "--spec", "openapi.json", "--output", path, *options)
    answered = statuses(newman(node, path, baseUrl=mock.url, bearerToken="any"))
    expected = {one["summary"]: int(min(one["responses"])) for *_, one in OPERATIONS.values()}
    assert answered == expected


@pytest.mark.parametrize("key", ["", KEY], ids=["anonymous", "tenant"])
def test_newman_plays_a_game(node, collection, instance, key):
    executions = newman(node, collection, [GAME], baseUrl=instance.url, apiKey=key)
    assert list(statuses(executions).values()) == [201, 200, 200, 200, 204]
    record = json.loads(bytes(executions[-2]["response"]["stream"]["data"]))
    assert record["game"]["status"] == "finished"


def test_newman_stops_and_fails_at_a_refusal(node, collection, instance):
    executions = newman(node, collection, [GAME], 1, baseUrl=instance.url, apiKey="wrong")
    assert statuses(executions) == {"Create the game": 401}
