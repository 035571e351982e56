"""The alerts have tests, and name what the service exports."""

import re

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.contract import OPERATIONS
from tests.support.metrics import scrape
from tests.support.receiver import webhooks
from tests.support.servers import KEY, ROOT

FOLDER = ROOT / "deploy/prometheus"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]
EXPRESSIONS = "\n".join(rule["expr"] for rule in RULES)


@pytest.fixture
def exposition(servers, redis, clock):
    """/metrics after a play and a failed webhook. A labelled series appears only once counted."""
    receiver = servers.receiver(lambda handler: 500)
    (file := servers.folder() / "webhooks").write_text(webhooks(receiver.endpoint()))
    api = servers.instance(redis, webhooks_file=file).api
    api.create(key=KEY).take_turn()
    clock.run_jobs()
    return scrape(api)


def test_each_alert_is_seen_both_quiet_and_firing():
    tests = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    seen = {(one["alertname"], "exp_alerts" in one) for t in tests for one in t["alert_rule_test"]}
    assert seen == {(rule["alert"], fires) for rule in RULES for fires in (False, True)}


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
