"""What a worker does when it has no room for more."""

from collections import Counter
from types import SimpleNamespace

import gevent
import gevent.socket
import pytest
from flask import Flask
from gevent.pool import Group

from rednines.api import overload
from tests.support.onlooker import millis


class HurriedClock:
    """Each look at it finds the time `step` milliseconds later."""

    def __init__(self, step=0):
        self.step, self._now = step, 0

    def monotonic(self):
        self._now += self.step
        return self._now


def test_records_are_bounded_while_they_are_built_and_while_they_are_sent():
    building, most_at_once, refusals = set(), 0, Counter()

    def build(environ, start):
        nonlocal most_at_once
        building.add(gevent.getcurrent())
        most_at_once = max(most_at_once, len(building))
        gevent.sleep(0)
        building.remove(gevent.getcurrent())
        return [b"record"]

    def ask(_=None):
        """The first bytes of an answer whose reader does not take the rest."""
        environ = {"PATH_INFO": "/v1/games/g/record", "REQUEST_METHOD": "GET"}
        body = shedder(environ | {"gunicorn.socket": connection}, lambda *_: None)
        return next(iter(body)), body

    def counter(reason):
        return SimpleNamespace(inc=lambda: refusals.update([reason]))

    metrics, clock = SimpleNamespace(shed=SimpleNamespace(labels=counter)), HurriedClock()
    app = Flask(__name__)
    app.wsgi_app = build
    shedder = overload.LoadShedder(app, metrics, clock)
    connection, peer = gevent.socket.socketpair()
    with connection, peer:
        answers = Group().map(ask, range(overload.RECORDS_HELD_AT_ONCE))
        clock.step = overload.RECORD_WAIT_SECONDS * 1000
        answers += Group().map(ask, range(5))
        held = [body for first, body in answers if first == b"record"]
        assert (len(held), refusals) == (overload.RECORDS_HELD_AT_ONCE, {"records_busy": 5})
        assert most_at_once == overload.RECORDS_BUILT_AT_ONCE
        held[0].close()
        assert ask()[0] == b"record"


@pytest.mark.parametrize(
    ("urgent", "deferrable", "refused"),
    [(160, 160, set()), (300, 200, {"deferrable"}), (600, 100, {"deferrable", "urgent"})],
)
def test_only_a_long_queue_has_a_time_limit_and_plays_are_the_last_to_meet_it(
    urgent, deferrable, refused
):
    queue = overload.StartQueue(HurriedClock(overload.QUEUE_SECONDS * 1000 + 1))

    def wait(kind):
        try:
            queue.wait(is_deferrable=kind == "deferrable")
        except overload.Shed as error:
            return kind, str(error)

    outcomes = Group().map(wait, ["deferrable"] * deferrable + ["urgent"] * urgent)
    assert set(outcomes) - {None} == {(kind, "waited_too_long") for kind in refused}


def test_no_turn_runs_out_while_no_play_can_get_in(instance, clock):
    table = instance.api.create(options={"turn_seconds": 7})
    version = table.view()["version"]
    instance.service.is_shut_out = True
    clock.advance(10)
    instance.service.is_shut_out = False
    let_in_at = clock.now
    clock.advance(6.999)
    view = table.view()
    assert view["version"] == version
    assert millis(view["round"]["deadline"]) >= let_in_at + 7000
    clock.advance_until(lambda: table.story(version), "the timeout")
    assert table.story(version)[0].startswith("timed_out")
