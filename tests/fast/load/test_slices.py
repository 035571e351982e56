"""How a worker's time and room are shared out. Here each step of work takes a millisecond."""

import random
from collections import Counter
from itertools import groupby

import gevent
import pytest
from gevent.pool import Group

from rednines import slices
from rednines.application.shares import OverShare, Shares


class Work:
    def __init__(self):
        self.done = []  # the owner of each step, and None for each pass of the event loop

    def seconds(self):
        return sum(map(bool, self.done)) / 1000

    def do(self, owner, steps):
        slices.work_in((owner, "heavy"))
        slices.give_way()
        for _ in slices.in_slices(range(steps)):
            self.done.append(owner)


@pytest.fixture
def work(monkeypatch):
    work = Work()
    monkeypatch.setattr(slices, "perf_counter", work.seconds)
    each_pass = gevent.get_hub().loop.check()
    each_pass.start(work.done.append, None)
    yield work
    each_pass.close()


def test_an_owner_gets_as_much_as_another_that_has_a_hundred_times_the_work_waiting(work):
    Group().map(lambda owner: work.do(owner, 50), ["noisy"] * 100 + ["quiet"])
    steps = list(filter(None, work.done))
    until_quiet_is_done = steps[: len(steps) - steps[::-1].index("quiet")]
    assert Counter(steps) == {"noisy": 5000, "quiet": 50}
    assert until_quiet_is_done.count("noisy") <= 60


@pytest.mark.parametrize(("owners", "most"), [(1, 3), (50, 11)])
def test_the_event_loop_gets_its_turn_however_much_work_waits(work, owners, most):
    Group().map(lambda number: work.do(f"owner {number % owners}", 20), range(200))
    stretches = [len(list(steps)) for is_work, steps in groupby(work.done, bool) if is_work]
    assert sum(stretches) == 4000
    assert max(stretches) <= most


def test_work_that_fails_or_is_killed_holds_up_no_other(work):
    def fail():
        slices.give_way()
        raise gevent.GreenletExit

    killed, *others = [gevent.spawn(work.do, "one", 10) for _ in range(3)]
    failing = gevent.spawn(fail)
    gevent.sleep(0)
    killed.kill()
    gevent.joinall([*others, failing], timeout=30)
    assert work.done.count("one") == 20


@pytest.mark.parametrize("capacity", [2, 3, 10, 800, 10_000])
def test_one_owner_gets_most_of_a_capacity_and_never_all(capacity):
    shares, held = Shares("places", capacity), Counter()
    for owner in ("first", "second"):
        with pytest.raises(OverShare):  # noqa: PT012
            while True:
                shares.check(owner)
                shares.take(owner)
                held[owner] += 1
    assert held["first"] == capacity * 4 // 5
    assert held["second"] == max(1, (capacity - held["first"]) * 4 // 5)


def test_a_capacity_is_never_passed_and_all_of_it_comes_back():
    chance, shares, held = random.Random(1), Shares("bytes", 1000), []
    for _ in range(5000):
        if held and chance.random() < 0.4:
            shares.give_back(*held.pop(chance.randrange(len(held))))
            continue
        asked = (chance.randrange(8), chance.randrange(1, 200))
        try:
            shares.check(*asked)
        except OverShare:
            assert held
        else:
            shares.take(*asked)
            held.append(asked)
        assert sum(amount for _, amount in held) <= 1000
    for one in held:
        shares.give_back(*one)
    shares.check("anyone", 1000)
