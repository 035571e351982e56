import time


def wait_until(condition, what="the condition", seconds=30):
    """Poll until the condition is true, and return its value.

    The limit allows for slow machines.
    """
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value
