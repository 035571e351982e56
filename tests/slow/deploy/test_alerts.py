"""The alerts and the metrics, as Prometheus's own tool finds them."""

import json

import pytest
import yaml

from tests.slow.deploy.shipped import DEPLOY, run
from tests.support.metrics import scrape
from tests.support.programs import require
from tests.support.receiver import new_secret
from tests.support.servers import KEY, free_port
from tests.support.waiting import wait_until

FOLDER = DEPLOY / "prometheus"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]


@pytest.fixture(scope="module")
def exposition(shared_servers):
    """/metrics after a play and a failed webhook. A labelled series appears only once counted."""
    nobody = {
        "tenant": "acme",
        "url": f"http://127.0.0.1:{free_port()}",
        "secret": new_secret(),
    }
    (file := shared_servers.folder() / "webhooks").write_text(json.dumps([nobody]))
    instance = shared_servers.instance(shared_servers.redis(), webhooks_file=file)
    instance.api.create(key=KEY).take_turn()
    wait_until(lambda: "outcome=" in scrape(instance.api), "an attempt at a webhook")
    text = scrape(instance.api)
    instance.stop()
    return text


def test_the_files_are_valid():
    promtool = require("promtool")
    assert f"{len(RULES)} rules found" in run(promtool, "check", "rules", FOLDER / "alerts.yml")
    assert "SUCCESS" in run(promtool, "check", "config", "--syntax-only", FOLDER / "prometheus.yml")


def test_the_alerts_pass_their_own_tests():
    assert "SUCCESS" in run(require("promtool"), "test", "rules", FOLDER / "alerts.test.yml")


def test_live_metrics_pass_promtools_lint(exposition):
    assert run(require("promtool"), "check", "metrics", input=exposition) == ""
