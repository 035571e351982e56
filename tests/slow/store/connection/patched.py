"""Scenarios that need gevent's sockets, as in a worker. test_budget.py runs them.

BLPOP on a key that does not exist simulates a reply that takes the given number of seconds.
"""

import json
import sys
import time

import gevent

from rednines.store.connection import base, client_for
from rednines.store.connection.scripts import Script


def outcome(call, *arguments):
    try:
        call(*arguments)
    except base.Unavailable as error:
        return str(error)
    return "answered"


def slow_replies(client):
    base.start_budget()
    outcomes = [
        outcome(client.call, "BLPOP", "none", "0.6"),
        outcome(client.call_each, [("BLPOP", "none", "1.25")]),
        outcome(client.run, Script("writable"), []),
    ]
    base.end_budget()
    return [*outcomes, outcome(client.call, "GET", "none")]


def other_waits(client):
    base.start_budget()
    client.call("GET", "none")
    time.sleep(base.BUDGET_SECONDS)
    return outcome(client.call, "GET", "none")


def shared_batches(client):
    """A request that is short of time comes first in one batch, and last in another."""

    def hurried():
        base._budget.set(0.05)
        return outcome(client.call, "BLPOP", "none", "0.4")

    def patient():
        base.start_budget()
        return outcome(client.call, "GET", "none")

    outcomes = []
    for order in (1, -1):
        client.call("GET", "none")
        tasks = [gevent.spawn(request) for request in [hurried, patient][::order]][::order]
        outcomes.append([task.get() for task in tasks])
    return outcomes


if __name__ == "__main__":
    scene, url = sys.argv[1:]
    print(json.dumps(globals()[scene](client_for(url))))
