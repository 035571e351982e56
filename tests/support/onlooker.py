"""A client that rebuilds a game from its events alone, and checks events and views against that."""

import re
from collections import Counter
from datetime import datetime

import orjson

MOVES = {"turn_started", "cards_played", "passed", "timed_out", "round_started", "round_ended"}


def as_json(document):
    return orjson.loads(orjson.dumps(document))


def cards_in(document):
    return re.findall(r"\b[2-9TJQKA][HSDC]\b", orjson.dumps(document).decode())


def millis(timestamp):
    return round(datetime.fromisoformat(timestamp).timestamp() * 1000)


class Onlooker:
    """`kinds` lists each seat's kind (human, bot or open) at the time the game was created."""

    def __init__(self, kinds):
        self.kinds, self.version, self.status = list(kinds), 0, "waiting"
        self.scores, self.counts = [0] * len(kinds), [0] * len(kinds)
        self.hold, self.ready, self.away, self.timeouts = None, set(), set(), Counter()
        self.end_reason = self.turn = None
        self.heard = Counter()

    @property
    def humans(self):
        return {seat for seat, kind in enumerate(self.kinds) if kind == "human"}

    def hear(self, event):
        type = event["type"]
        self.version += 1
        self.heard[type] += 1
        assert event["seq"] == self.version
        assert type not in MOVES or (self.status == "playing" and not self.hold), event
        assert type in ("cards_played", "round_ended") or not cards_in(event)
        self._follow_the_cards(type, event)
        self._follow_the_people(type, event.get("seat"), event)

    def check(self, shown):
        def of_seats(name):
            return [seat[name] for seat in shown["seats"]]

        def where(name):
            return {seat["seat"] for seat in shown["seats"] if seat[name]}

        assert (shown["version"], shown["status"]) == (self.version, self.status)
        assert shown["end_reason"] == self.end_reason
        assert (of_seats("score"), of_seats("card_count")) == (self.scores, self.counts)
        assert of_seats("kind") == self.kinds
        assert (where("ready"), where("away")) == (self.ready, self.away)
        assert of_seats("timeouts") == [self.timeouts[seat] for seat in range(len(self.kinds))]
        assert shown["hold"] == self._hold_view()
        if round := shown["round"]:
            assert round["pile"] == self.pile
            assert round["deadline"] is None if self.hold else round["turn"] == self.turn

    def _hold_view(self):
        is_break = self.hold and self.hold["reason"] == "break"
        waiting_for = sorted(self.humans - self.away - self.ready) if is_break else []
        assert bool(waiting_for) == bool(is_break)
        return self.hold and self.hold | {"waiting_for": waiting_for}

    def _follow_the_cards(self, type, event):
        if type == "round_started":
            self.pile, self.counts = [], [13] * len(self.kinds)
        elif type == "turn_started":
            self.turn = event["seat"]
        elif type == "cards_played":
            assert event["seat"] == self.turn
            self.pile = self.pile + event["cards"]
            self.counts[event["seat"]] -= len(event["cards"])
        elif type == "round_ended":
            for hand in event["result"]["hands"]:
                self.scores[hand["seat"]] += hand["score"]

    def _follow_the_people(self, type, seat, event):
        if type == "seat_taken":
            self.kinds[seat] = event["kind"]
        elif type == "seat_left":
            self.kinds[seat] = "open" if self.status == "waiting" else "bot"
            self.ready.discard(seat)
            self.away.discard(seat)
        elif type == "seat_ready":
            assert seat in self.humans - self.ready
            self.ready.add(seat)
        elif type == "seat_away":
            assert seat in self.humans - self.away
            self.away.add(seat)
        elif type == "seat_back":
            self.away.remove(seat)
        elif type == "timed_out":
            assert seat in self.humans - self.away
            self.timeouts[seat] += 1
        elif type == "hold_started":
            self.hold = {"reason": event["reason"], "until": event["until"]}
        elif type == "hold_ended":
            assert self.hold
            self.hold, self.ready = None, set()
        elif type == "game_started":
            self.status, self.ready = "playing", set()
        elif type == "game_finished":
            self.status, self.end_reason = "finished", "completed"
        elif type == "game_abandoned":
            self.status, self.end_reason = "abandoned", event["reason"]
