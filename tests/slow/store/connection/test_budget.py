"""All the waits of one request for Redis share one time limit."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.topologies import Cluster

TIMED_OUT = "Timeout waiting for Redis"


@pytest.fixture(scope="module")
def cluster(module_servers):
    return Cluster(module_servers)


@pytest.fixture(params=["redis", "cluster"])
def url(request):
    return request.getfixturevalue(request.param).url


def play(scene, url):
    script = Path(__file__).with_name("patched.py")
    command = [sys.executable, "-m", "gevent.monkey", script, scene, url]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def test_slow_replies_add_up_until_the_request_sends_no_more(url):
    first, second, third, after_the_end = play("slow_replies", url)
    assert (first, second) == ("answered", TIMED_OUT)
    assert third == "the request has used up its time for Redis"
    assert after_the_end == "answered"


def test_time_that_is_spent_on_other_things_does_not_count(redis):
    assert play("other_waits", redis.url) == "answered"


def test_a_request_that_runs_out_of_time_does_not_fail_its_batch(url):
    assert play("shared_batches", url) == [[TIMED_OUT, "answered"]] * 2
