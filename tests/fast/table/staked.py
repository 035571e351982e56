"""Seeded games of a tenant, in which some players make any call that they may, at any moment."""

import random
from collections import Counter
from contextlib import closing, suppress

import pytest

from rednines.rules.plain import plain_play
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.table import absence, allowances, erasure, expiry, management, seating, turns
from rednines.table.game import Actor, Kind
from rednines.table.record import record
from rednines.table.verify import verify_record
from rednines.table.view import SPECTATOR, Viewer, view
from rednines.table.webhook_view import webhook_view
from tests.support.onlooker import as_json
from tests.support.settling import Ledger
from tests.support.tables import EASY_BOT, PERSON, new_game, pairs

STAKE = 7
CALLS = ("play", "lay", "away", "back", "all_away", "mark", "ready", "resume", "leave", "erase")
# For each kind of misbehaving player (a "rogue"): the chance of one more call before the service's
# next step, and the weight of each kind of call.
TEMPERS = {
    "no-shows": (0.02, {"away": 1, "ready": 1}),
    "stallers": (0.6, {"play": 5, "lay": 3, "away": 1, "back": 2, "mark": 4}),
    "flickerers": (0.7, {"all_away": 4, "back": 4, "play": 2, "resume": 1}),
    "quitters": (0.5, {"play": 6, "leave": 3, "erase": 1, "away": 1}),
    "anything": (0.5, dict(zip(CALLS, (20, 4, 4, 6, 2, 4, 2, 1, 1, 0.3), strict=True))),
}
EXPECTED = {
    *("completed with places", "completed with no places"),
    *("deserted with one human left", "deserted with only bots left", "deserted with no places"),
    *("absent", "left", "erased", "shared pot", "honest among forfeits"),
    *("waited again", "wait used up", "marked away by another", "kept from leaving"),
}


def random_options(chance):
    return {
        "turn_seconds": chance.choice([1, 1, 3, 10, 60, 60, 900, 604_800]),
        "break_seconds": chance.choice([0, 20, 600]),
        "bot_delay_ms": chance.choice([0, 0, 0, 700, 5000]),
        "max_timeouts": chance.choice([None, None, 1, 3]),
        "players_manage": chance.random() < 0.5,
        "auto_pass": chance.random() < 0.5,
        "sets_on_restart": chance.random() < 0.5,
        "manual_start": chance.random() < 0.2,
    }


class StakedGame:
    """Honest players take every turn in time. The rogues share one of TEMPERS, and collude."""

    def __init__(self, seed, sizes, rounds):
        self.chance = chance = random.Random(seed)
        size = chance.choice(sizes)
        bots = chance.choice([0, 0, 0, 1, 2, size - 1])
        self.accounts = {n: f"player {n}" for n in sorted(chance.sample(range(size), size - bots))}
        seats = [
            replace(PERSON, external_id=self.accounts[n]) if n in self.accounts else EASY_BOT
            for n in range(size)
        ]
        count = min(size - bots, chance.choice([1, 2, size - 1, size, size]))
        self.rogues = chance.sample(list(self.accounts), count)
        self.honest = self.accounts.keys() - self.rogues
        self.zeal, self.weights = TEMPERS[chance.choice(list(TEMPERS))]
        self.now, self.log, self.seen = 0, [], Counter()
        options = random_options(chance)
        self.accept(new_game(seats, seed, tenant="acme", rounds=chance.choice(rounds), **options))
        self.game = replace(self.game, metadata={"match": seed, "stake": str(STAKE)})

    def accept(self, change):
        self.game = change.game
        self.log += change.events

    def do(self, command, *arguments):
        self.accept(command(self.game, self.now, *arguments))

    def play_out(self):
        if self.game.options.manual_start:
            with pytest.raises(Refusal, match="seated"):
                self.leave(self.rogues[0])
            self.seen["kept from leaving"] += 1
            self.do(seating.start)
        for _ in range(100_000):
            if self.game.is_over:
                return
            # The game's lifetime is never renewed here and ran out long ago, but it must not
            # expire.
            assert not expiry.is_due(self.game, self.now)
            self.step()
        pytest.fail("the game does not end")

    def step(self):
        game, chance = self.game, self.chance
        due, seat = turns.next_change_at(game), game.round.turn
        assert due is not None, "the game waits for a request"
        due = max(due, self.now)
        is_honest = seat in self.honest and not game.hold and not turns.awaits_automatic_turn(game)
        if is_honest:
            due = min(due, game.turn_started_at + absence.PATIENCE)
        moments = (self.now, max(self.now, due - 1), chance.randrange(self.now, due + 1))
        if chance.random() < self.zeal and (rogues := self.rogues_at_the_table()):
            self.now = min(chance.choice(moments), moments[1])
            (call,) = chance.choices(list(self.weights), self.weights.values())
            is_own_turn = seat in rogues and chance.random() < 0.7
            with suppress(Refusal):
                getattr(self, call)(seat if is_own_turn else chance.choice(rogues))
        elif is_honest:
            self.now = min(chance.choice(moments), moments[1])
            self.play(seat)
        else:
            self.now = due
            self.do(turns.advance)

    def rogues_at_the_table(self):
        return [seat for seat in self.rogues if self.game.seats[seat].kind is Kind.HUMAN]

    def play(self, seat):
        self.do(turns.play, seat, plain_play(self.game.round), True, None)

    def lay(self, seat):
        if playable := view(self.game, Viewer(seat))["you"]["playable"]:
            self.do(turns.play, seat, pairs([self.chance.choice(playable)]), False, None)

    def away(self, seat, caller=None):
        by = Actor.PLAYER if caller is None else Actor.OTHER_PLAYER
        change = absence.mark_away(self.game, self.now, seat, by)
        allowances.spend(change, allowances.ABSENCES, f"{caller}/{seat}")
        self.accept(change)

    def all_away(self, _):
        for seat in self.rogues_at_the_table():
            self.away(seat)

    def mark(self, seat):
        if self.game.options.players_manage and self.game.round.turn != seat:
            self.away(self.game.round.turn, caller=seat)

    def back(self, seat):
        self.do(absence.mark_back, seat)

    def ready(self, seat):
        self.do(seating.mark_ready, seat, None)

    def resume(self, _):
        management.check_player_may_resume(self.game, self.now)
        self.do(management.resume, Actor.PLAYER)

    def leave(self, seat):
        self.do(seating.leave, seat, Actor.PLAYER, None)

    def erase(self, seat):
        self.do(erasure.erase_player, self.accounts[seat])

    def check_time(self):
        """The whole game is within its bound, and so is each turn, each break and the waiting."""
        game, options = self.game, self.game.options
        clock, pause = options.turn_seconds * 1000, options.break_seconds * 1000
        patience, delay = max(300_000, clock), options.bot_delay_ms
        spent, allowed = Counter(), Counter(away=patience)
        turn, seat, round, hold, last = 0, None, 0, None, 0
        for event in self.log:
            spent[hold or turn] += event.at - last
            last, facts = event.at, event.facts
            if event.type == "round_started":
                seat, round = None, facts["round"]
                allowed["break", round] = pause if round > 1 else 0
            elif event.type == "hold_started":
                hold = "away" if facts["reason"] == "away" else ("break", round)
                self.seen["waited again"] += hold == "away" and spent["away"] > 0
            elif event.type == "hold_ended":
                hold = None
            elif event.type == "turn_started":
                if facts["seat"] != seat:
                    turn, seat = turn + 1, facts["seat"]
                    allowed[turn] = clock + min(clock, 5000) if seat in self.accounts else 0
                # The bot delay restarts each time the turn restarts, as it does after an absence.
                allowed[turn] += delay
            elif event.type == "seat_away":
                self.seen["marked away by another"] += facts["by"] == "other_player"
        # At least one card is laid each time that the turn goes round the table.
        assert turn <= game.rules.rounds * 13 * len(game.seats) ** 2
        assert game.ended_at <= allowed.total(), "the game outlasted its bound"
        assert not spent - allowed, f"these took too long: {spent - allowed}"
        self.seen["wait used up"] += spent["away"] == patience

    def check_places(self):
        game, seats, totals = self.game, self.game.seats, self.game.totals
        stayed = [n for n, seat in enumerate(seats) if not seat.left]
        placed = [n for n in stayed if game.missed_turns[n] <= game.own_turns[n]]
        for n, seat in enumerate(seats):
            if n in placed:
                right = 1 + sum(totals[other] < totals[n] for other in placed), False
            else:
                right = (len(placed) + 1, True) if placed else (None, False)
            assert (seat.place, seat.forfeited) == right, f"seat {n} has the wrong place"
            assert not (seat.place == 1 and seat.forfeited)
        is_whole = all(len(scores) == game.rules.rounds for scores in game.round_scores)
        assert game.end_reason == ("completed" if is_whole else "deserted")
        assert game.winners == [n for n in placed if seats[n].place == 1 and is_whole]
        for n in self.honest:
            assert n in placed
            assert not game.missed_turns[n]
            assert is_whole or (stayed, seats[n].place) == ([n], 1)
        humans = game.seats_of_kind(Kind.HUMAN)
        assert is_whole or len(stayed) == 1 or not humans

        how = "places" if is_whole else "one human left" if humans else "only bots left"
        self.seen[f"{game.end_reason} with {how if placed else 'no places'}"] += 1
        self.seen["absent"] += 0 < len(placed) < len(stayed)
        self.seen["honest among forfeits"] += bool(self.honest) and len(placed) < len(seats)
        self.seen.update(
            name for seat in seats for name in ("left", "erased") if getattr(seat, name)
        )

    def check_books(self, ledger):
        seats, match = self.game.seats, self.game.metadata["match"]
        (ending,) = (one for one in self.log if one.type in ("game_finished", "game_abandoned"))
        ledger.note_seats(match, self.accounts)
        for _ in range(2):  # A webhook may come twice.
            ledger.settle(as_json(webhook_view(self.game, ending))["data"])
        right, pot = Counter(), STAKE * len(seats)
        if firsts := [n for n, seat in enumerate(seats) if seat.place == 1]:
            right["house"] = pot % len(firsts)
            for n in range(len(seats)):
                right[self.accounts.get(n, "house")] += pot // len(firsts) * (n in firsts) - STAKE
        balances = Counter(ledger.balances(match))
        assert balances == right, f"{balances} should be {right}"
        assert balances.total() == 0
        assert balances.keys() >= {*self.accounts.values()}
        self.seen["shared pot"] += len(firsts) > 1


def search(name, count, sizes, rounds):
    """Play and check `count` games, and return counts of the situations that came up."""
    seen = Counter()
    with closing(Ledger()) as ledger:
        for number in range(count):
            try:
                staked = StakedGame(f"{name} {number}", sizes, rounds)
                staked.play_out()
                staked.check_time()
                staked.check_places()
                staked.check_books(ledger)
                verify_record(as_json(record(staked.game, staked.log, SPECTATOR)))
            except Exception as error:
                error.add_note(f"The game's seed is '{name} {number}'.")
                raise
            seen += staked.seen
    return seen
