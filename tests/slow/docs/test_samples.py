"""The docs' commands and scripts run as written."""

import json
import re
import shutil
from itertools import count

import flask
import pytest
from standardwebhooks import WebhookVerificationError

from tests.support.client import BOT, ok
from tests.support.manual import (
    bash,
    sample,
    shell,
)
from tests.support.programs import require
from tests.support.receiver import webhooks
from tests.support.servers import BIN, KEY, READ_KEY, ROOT, USUAL_SETTINGS, free_port, rednines
from tests.support.waiting import wait_until

LOCAL = "http://127.0.0.1:8000"
DEFAULTS = dict.fromkeys(USUAL_SETTINGS)

pytestmark = pytest.mark.samples


def answers(script, **variables):
    """The JSON documents that a script prints."""
    require("curl")
    require("jq")
    return json.loads(shell(f"(\n{script}\n) | jq -s", **variables))


def test_the_readme_goes_from_a_clone_to_a_first_play(servers):
    run, test = (
        line.partition("#")[0] for line in sample("README.md", "Red Nines", "sh").splitlines()
    )
    first_play = sample("README.md", "A first game", "sh")
    assert f"\n{test.strip()} " in (ROOT / ".ci/run").read_text()
    clone = servers.folder("clone") / "rednines"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "node_modules", "build"))

    instance = servers.instance(command=[*run.split(), "-C", clone], **DEFAULTS)
    (shown,) = answers(first_play.replace(LOCAL, instance.url))
    assert shown["round"]["pile"] or shown["round"]["number"] == 2
    assert shown["you"]["seat"] == shown["round"]["turn"] == 0


def test_an_operator_starts_a_first_service(servers):
    require("openssl")
    script = sample("operations.md", "A first service", "sh")
    command = bash(script.replace("rednines serve", "exec rednines serve"))
    instance = servers.instance(command=command, **DEFAULTS | {"workers": 1})
    keys = instance.folder / "api_keys"
    instance.api.create(key=keys.read_text().strip().removeprefix("acme:"))
    assert not ok(instance.api.get("/v1/service"))["anonymous_games"]
    assert keys.stat().st_mode & 0o077 == 0


def test_plain_gunicorn_serves(servers):
    redis, port = servers.redis(), free_port()
    script = sample("operations.md", "Plain gunicorn", "sh").replace("redis://127.0.0.1", redis.url)
    here = f"exec gunicorn --no-control-socket --bind 127.0.0.1:{port}"
    command = bash(script.replace("gunicorn", here))
    servers.instance(command=command, port=port, **DEFAULTS).api.create()


def test_the_platform_guide_leads_from_a_table_to_its_result(servers):
    flags = re.search(r'`make run ARGS="(.*?)"`', (ROOT / "docs/platforms.md").read_text())[1]
    command = [BIN / "rednines", "serve", *flags.split()]
    instance = servers.instance(servers.redis(), command=command, **DEFAULTS | {"workers": 1})
    script = sample("platforms.md", "Create a table", "sh")
    played, aborted, results = answers(script.replace(LOCAL, instance.url))
    assert played["round"]["pile"] or played["round"]["number"] == 2
    assert (aborted["end_reason"], aborted["seats"][1]["external_id"]) == ("aborted", "u42")
    assert [game["id"] for game in results["games"]] == [played["id"]]


def test_the_platform_guide_answers_a_support_desks_questions(instance):
    table = instance.api.create(
        [{"external_id": "u17"}] + [BOT] * 3, KEY, metadata={"match": "8841"}
    )
    table.manage("/pause")
    script = sample("platforms.md", "A support desk", "sh")
    variables = {"API": f"{instance.url}/v1", "READ_KEY": READ_KEY, "GAME_ID": table.id}
    found, period, events, export, deliveries = answers(script, **variables)
    assert found["games"][0]["id"] == export["games"][0]["id"] == table.id
    assert all(game["created_at"].startswith("2027-01-30") for game in period["games"])
    assert events["events"][-1]["by"] == "host"
    assert deliveries["deliveries"] == []


def test_a_failed_webhook_is_found_retried_and_verified(servers):
    receiver = servers.receiver(lambda handler: 410)
    instance = servers.instance(servers.redis(), webhooks=webhooks(receiver.endpoint()))
    table = instance.api.create(key=KEY)
    wait_until(lambda: ok(instance.api.get("/v1/deliveries", auth=KEY))["deliveries"], "a failure")
    receiver.answer = lambda handler: 204

    script = sample("webhooks.md", "Failed deliveries", "sh")
    listed, retry = answers(script, API=f"{instance.url}/v1", KEY=KEY)
    (attempt,) = wait_until(lambda: receiver.accepted, "the retry")
    assert (listed["deliveries"][0]["id"], retry["retried"]) == (attempt.id, 1)

    handled = []
    names = {"request": flask.request, "secret": receiver.secret, "handle": handled.append}
    names["is_new"] = lambda id: id == attempt.id and not handled

    def receive(body):
        with flask.Flask("platform").test_request_context(data=body, headers=attempt.headers):
            exec(sample("webhooks.md", "Receiving", "python"), names)

    with pytest.raises(WebhookVerificationError):
        receive(attempt.raw.replace(b"game_started", b"game_stopped"))
    receive(attempt.raw)
    receive(attempt.raw)
    assert [one["data"]["game_id"] for one in handled] == [table.id]


def test_the_tenants_file_and_the_list_of_webhooks_pass_the_check(redis):
    require("openssl")
    numbers = count()

    def filled(text):
        text = text.replace("whsec_…", "whsec_" + shell("openssl rand -base64 32").strip())
        return re.sub("…", lambda _: f"{KEY}-{next(numbers)}", text)

    tenants = filled(sample("tenants.md", "Tenants", "toml"))
    endpoints = filled(sample("webhooks.md", "Configuring", "json"))
    result = rednines("check", tenants=tenants, webhooks=endpoints, redis_url=redis.url)
    assert (result.returncode, result.stdout) == (0, "No fault found.\n")


def test_a_scenario_is_ready_to_send(instance):
    script = sample("contract.md", "Repeatable games", "sh").replace(LOCAL, instance.url)
    (created,) = answers(script, cwd=ROOT)
    assert created["game"]["fairness"]["preset"]
