"""The alerts are valid, fire when they should, and name what the service exports."""

import json
import re

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.slow.deploy.shipped import DEPLOY, run
from tests.support.contract import OPERATIONS
from tests.support.metrics import scrape
from tests.support.programs import require
from tests.support.receiver import new_secret
from tests.support.servers import KEY, free_port
from tests.support.waiting import wait_until

FOLDER = DEPLOY / "prometheus"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]
EXPRESSIONS = "\n".join(rule["expr"] for rule in RULES)


@pytest.fixture(scope="module")
def exposition(shared_servers):
    """/metrics after a play and a failed webhook, since a labelled series starts when it counts."""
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


def test_each_alert_is_seen_both_quiet_and_firing():
    assert "SUCCESS" in run(require("promtool"), "test", "rules", FOLDER / "alerts.test.yml")
    tests = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    seen = {(one["alertname"], "exp_alerts" in one) for t in tests for one in t["alert_rule_test"]}
    assert seen == {(rule["alert"], fires) for rule in RULES for fires in (False, True)}


def test_live_metrics_pass_promtools_lint(exposition):
    assert run(require("promtool"), "check", "metrics", input=exposition) == ""


def test_the_alerts_name_real_metrics_and_labels(exposition):
    families = text_string_to_metric_families(exposition)
    labels = {sample.name: sample.labels.keys() for one in families for sample in one.samples}
    selectors = re.findall(r"(rednines_\w+)(\{.*?\})?", EXPRESSIONS)
    assert selectors
    for name, matchers in selectors:
        assert name in labels
        assert set(re.findall(r"(\w+)[=!]", matchers)) <= labels[name]
    operations = "|".join(re.findall(r'operation[=!~]+"(.*?)"', EXPRESSIONS)).split("|")
    assert set(operations) <= OPERATIONS.keys()
    assert 'outcome="failure"' in exposition
