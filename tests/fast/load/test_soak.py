"""The soak test's check can fail."""

import pytest

from tests.tools.bench import games
from tests.tools.soak import check_log


def test_a_log_with_a_play_lost_doubled_or_changed_fails_the_check():
    steps = games.script(4, 0)[:3]
    log = [{}] * steps[0].before.version
    for step in steps:
        for event in step.change.events:
            cards = step.body["cards"] if event.type == "cards_played" else []
            seat = event.facts.get("seat")
            log.append({"seq": event.seq, "type": event.type, "seat": seat, "cards": cards})
    check_log(log, steps)
    changed = [*log[:-1], log[-1] | {"cards": [{"card": "AS"}]}]
    for wrong in (log[:-2], log + log[-2:], changed):
        with pytest.raises(AssertionError, match="not those of the plays"):
            check_log(wrong, steps)
