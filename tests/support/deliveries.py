"""Helpers to list and retry a tenant's failing webhook deliveries."""

from tests.support.client import ok
from tests.support.metrics import metric
from tests.support.servers import KEY

PATH, RETRY = "/v1/deliveries", "/v1/deliveries/retry"


def listed(api, key=KEY, **query):
    found, cursor = [], ""
    while cursor is not None:
        page = ok(api.get(PATH, auth=key, params=query | {"cursor": cursor}))
        found, cursor = found + page["deliveries"], page["next_cursor"]
    return found


def retry(api, key=KEY, **body):
    answer = ok(api.post(RETRY, auth=key, json=body))
    return answer["retried"], answer["has_more"]


def wait_for_listed(api, count, key=KEY):
    return api.wait_until(lambda: len(found := listed(api, key)) == count and found, "the failures")


def wait_until_settled(api, failed=0):
    api.wait_until(lambda: metric(api, "webhook_backlog") == 0, "the outbox to empty")
    assert metric(api, "webhook_failed") == failed
