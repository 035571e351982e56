"""Requests whose answer waits for the test's clock."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.waiting import wait_until


def answered_after(clock, seconds, request):
    """Return the result of `request`, which must come after exactly `seconds` of test time."""
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(request)
        wait_until(lambda: clock.timers or answer.done(), "the request to wait")
        clock.skip(seconds - 0.001)
        assert clock.timers, "the request has stopped waiting"
        assert not answer.done()
        clock.skip(0.001)
        return answer.result()
