"""Seeded games in which people join, wait, pause, walk away, time out, leave and abort."""

import random
from collections import Counter

import pytest

from rednines.rules.deal import deck
from rednines.rules.plain import plain_play
from rednines.rules.refusal import Refusal
from rednines.store.format import decode_event, decode_game, encode_event, encode_game
from rednines.table import absence, erasure, management, seating, turns
from rednines.table.game import Actor, Kind, Status
from rednines.table.record import record
from rednines.table.verify import verify_record
from rednines.table.view import SPECTATOR, Viewer, event_view, view
from tests.support.onlooker import MOVES, Onlooker, as_json, millis
from tests.support.tables import EASY_BOT, OPEN_SEAT, PERSON, new_game, pairs, with_other_hands

GAMES_PER_TEST = 25


def random_options(chance):
    return {
        "rounds": chance.choice([1, 2, 3]),
        "turn_seconds": chance.choice([None, 5, 40]),
        "auto_pass": chance.random() < 0.3,
        "sets_on_restart": chance.random() < 0.3,
        "auto_start": chance.random() < 0.5,
        "break_seconds": chance.choice([0, 20, 600]),
        "bot_delay_ms": chance.choice([0, 0, 700]),
        "max_timeouts": chance.choice([None, 1, 2]),
    }


class Playout:
    """One game, a clock, and what the rules of holds say about it after each change."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        seats = chance.choices([PERSON, EASY_BOT, OPEN_SEAT], [3, 2, 1], k=chance.choice([4, 4, 6]))
        self.onlooker = Onlooker([seat.kind for seat in seats])
        self.now, self.log, self.is_paused, self.in_a_row = 0, [], False, Counter()
        self.turn_began, self.turn, self.deadline = 0, None, None
        self.accept(new_game(seats, seed, **random_options(chance)))

    def attempt(self, command, *arguments):
        """Run a command. Return False if it was refused, and otherwise True."""
        try:
            change = command(self.game, self.now, *arguments)
        except Refusal:
            return False
        self.is_paused = {management.pause: True, management.resume: False}.get(
            command, self.is_paused
        )
        if command is turns.play:
            self.in_a_row[arguments[0]] = 0
        before = self.game
        if command is management.pause and arguments == (Actor.PLATFORM,) and change.events:
            self.turn = None  # After the platform's pause, the turn gets its whole time again.
        self.accept(change)
        if not change.events and before.round:
            assert self.game.round == before.round
        return True

    def accept(self, change):
        self.game, events = change.game, change.events
        self.log += events
        shown = [as_json(event_view(event)) for event in events]
        for event in shown:
            self.onlooker.hear(event)
            self._check_event(event)
        assert [decode_event(self.game.id, e.seq, encode_event(e)) for e in events] == list(events)
        assert decode_game(self.game.id, encode_game(self.game)) == self.game
        types = [event["type"] for event in shown]
        if "hold_ended" in types and not self.game.is_over:
            assert types[types.index("hold_ended") + 1] == "turn_started"
        self._check_state()

    def _follow_the_clock(self, type, seat, event):
        """Track the turn clock. A hold gives no time back, but once a turn it tops up to 5 s."""
        whole, onlooker = (self.game.options.turn_seconds or 0) * 1000, self.onlooker
        if type == "hold_started" and self.deadline is not None:
            self.time_left, self.deadline = max(0, self.deadline - self.now), None
        elif type == "round_ended" or (type == "seat_left" and seat == self.turn):
            self.turn = None
        elif type == "turn_started":
            if seat != self.turn:
                self.turn, self.deadline, self.time_left, self.least = seat, None, whole, 5000
            if whole and seat in onlooker.humans - onlooker.away:
                left = self.time_left if self.deadline is None else max(0, self.deadline - self.now)
                if left < self.least:
                    left, self.least = self.least, 0
                self.deadline = self.now + left
            assert (event["deadline"] and millis(event["deadline"])) == self.deadline
        elif type == "timed_out":
            assert self.now >= self.deadline

    def _check_event(self, event):
        onlooker, options, seat = self.onlooker, self.game.options, event.get("seat")
        is_automatic = seat not in onlooker.humans - onlooker.away
        self._follow_the_clock(event["type"], seat, event)
        if event["type"] == "turn_started":
            self.turn_began = self.now
        elif event["type"] in ("cards_played", "passed") and is_automatic:
            assert self.now >= self.turn_began + options.bot_delay_ms
        elif event["type"] == "timed_out":
            self.in_a_row[seat] += 1
        elif event["type"] == "seat_away" and event["by"] == "clock":
            assert self.in_a_row[seat] == options.max_timeouts
        elif event["type"] == "seat_away" and event["by"] == "other_player":
            assert (seat, self.now - self.turn_began >= 30_000) == (onlooker.turn, True)
        elif event["type"] == "seat_back":
            self.in_a_row[seat] = 0

    def _check_state(self):
        game, onlooker = self.game, self.onlooker
        onlooker.check(as_json(view(game, SPECTATOR)))
        if game.status is not Status.PLAYING:
            assert game.hold is None
            return
        cards = Counter(card for hand in game.round.hands for card in hand)
        assert cards + Counter(one.card for one in game.round.pile) == Counter(
            deck(len(game.seats))
        )
        seat = self.chance.choice([None, *range(len(game.seats))])
        shown = view(game, Viewer(seat))
        assert shown == view(with_other_hands(game, seat), Viewer(seat))
        assert game.seed not in str(shown)

        present = onlooker.humans - onlooker.away
        most = game.options.max_timeouts or float("inf")
        assert all(self.in_a_row[seat] < most for seat in present)
        reason = game.hold and game.hold.reason
        if self.is_paused:
            assert reason == "paused"
        elif onlooker.humans and not present:
            assert reason == "away"
        else:
            assert reason in (None, "break")
        if reason:
            self._check_that_nothing_can_move()

    def _check_that_nothing_can_move(self):
        game, seat = self.game, self.game.round.turn
        you = view(game, Viewer(seat))["you"]
        assert (you["playable"], you["suggested"], you["can_end_turn"]) == ([], [], False)
        with pytest.raises(Refusal) as refused:
            turns.play(game, self.now, seat, plain_play(game.round), True, 0)
        # A play by an away seat would end an `away` hold, so it is refused as stale instead.
        allowed = {"game_on_hold", "stale_version" if game.seats[seat].away else None}
        assert refused.value.code in allowed
        assert refused.value.code == "game_on_hold" or game.hold.reason != "paused"
        latest = game.hold.until - 1 if game.hold.until else self.now + 10**9
        assert not turns.advance(game, latest).events

    def play(self):
        round = self.game.round_in_play
        if not round or self.game.seats[round.turn].kind is not Kind.HUMAN:
            return
        you = view(self.game, Viewer(round.turn))["you"]
        if you["playable"] and self.chance.random() < 0.5:
            cards, ends_turn = [self.chance.choice(you["playable"])], False
        else:
            cards, ends_turn = you["suggested"], True
        is_made = self.attempt(turns.play, round.turn, pairs(cards), ends_turn, None)
        assert is_made or self.game.hold

    def wait(self):
        self.now += self.chance.choice([1, 699, 700, 5000, 20_000, 40_000])
        assert self.attempt(turns.advance)

    def join(self):
        if seats := self.game.seats_of_kind(Kind.OPEN) * (not self.game.is_over):
            assert self.attempt(seating.join, self.chance.choice(seats), PERSON)

    def act(self):
        """One random command, by or about a random human."""
        chance, attempt = self.chance, self.attempt
        seat = chance.choice(sorted(self.onlooker.humans) or [None])
        by = chance.choice([Actor.PLAYER, Actor.HOST, Actor.PLATFORM])
        away = chance.choice(sorted(self.onlooker.away) or [seat])
        choices = [
            (40, self.play),
            (14, self.wait),
            (4, self.join),
            (0.5, lambda: attempt(seating.start)),
            (2, lambda: attempt(management.pause, by)),
            (6 if self.is_paused else 1, lambda: attempt(management.resume, Actor.HOST)),
            (0.15, lambda: attempt(management.abort, by)),
            (
                0.5,
                lambda: attempt(
                    management.change_options, {"listed": chance.random() < 0.5}, Actor.HOST
                ),
            ),
        ]
        choices += (seat is not None) * [
            (10, lambda: attempt(seating.mark_ready, seat, chance.choice([None, "a1", "b2"]))),
            (3, lambda: attempt(absence.mark_away, seat, by)),
            (3, lambda: attempt(absence.mark_away, seat, Actor.OTHER_PLAYER)),
            (6, lambda: attempt(absence.mark_back, away)),
            (0.4, lambda: attempt(seating.leave, seat, by, None)),
            (0.1, lambda: attempt(erasure.erase_seat, seat, None)),
        ]
        weights, actions = zip(*choices, strict=True)
        chance.choices(actions, weights)[0]()

    def play_out(self):
        """Finish the game as one remaining player, with only a seat token and `players_manage`."""
        self.attempt(seating.start)
        self.attempt(management.resume, Actor.HOST)
        for _ in range(5000):
            if self.game.is_over:
                return
            me, turn = min(self.onlooker.humans, default=None), self.game.round.turn
            if me is not None:
                self.attempt(absence.mark_back, me)
            if turn == me and not self.game.hold:
                self.play()
            else:
                self.wait()
                if turn != me and not self.game.options.turn_seconds:
                    self.attempt(absence.mark_away, turn, Actor.OTHER_PLAYER)
        pytest.fail("the game does not end")


@pytest.mark.parametrize("batch", range(8))
def test_random_playouts(batch):
    heard, endings = Counter(), Counter()
    for number in range(GAMES_PER_TEST):
        playout = Playout(f"{batch} {number}")
        for _ in range(playout.chance.choice([30, 400])):
            if not playout.game.is_over:
                playout.act()
        playout.play_out()
        verify_record(as_json(record(playout.game, playout.log, SPECTATOR)))
        heard += playout.onlooker.heard
        endings[playout.game.end_reason] += 1
    about_people = {"seat_ready", "seat_away", "seat_back", "seat_left", "seat_taken"}
    assert heard.keys() >= MOVES | about_people | {"hold_started", "hold_ended", "options_changed"}
    assert endings["completed"] > GAMES_PER_TEST / 2
    assert endings["aborted"] + endings["deserted"]
