"""What a worker does when it has no room for more."""

from contextlib import suppress

import pytest
from gevent.pool import Group

from rednines.api import overload
from tests.support.onlooker import millis


class HurriedClock:
    """A clock that moves on by `step` milliseconds each time it is read."""

    def __init__(self, step=0):
        self.step, self._now = step, 0

    def monotonic(self):
        self._now += self.step
        return self._now


@pytest.mark.parametrize("is_deferrable", [False, True])
def test_one_sender_cannot_fill_the_queue_and_another_does_not_wait_behind_it(is_deferrable):
    queue, started = overload.StartQueue(HurriedClock()), []

    def wait(sender):
        with suppress(overload.Shed):
            queue.wait(is_deferrable, lambda: sender)
            started.append(sender)

    Group().map(wait, ["noisy"] * 3000 + ["quiet"] * 5)
    assert started.count("noisy") < 3000
    assert started[: 2 * overload.STARTS_PER_PASS].count("quiet") == 5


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
            queue.wait(kind == "deferrable", lambda: "one sender")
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
