"""The flow of play: turns, clocks, and one round after another.

The service itself takes an "automatic turn": that of a bot or an away player, or a forced pass. A
"hold" stops play, for a pause, a break between rounds, or while every player is away.
"""

from rednines import bots
from rednines.rules.plain import plain_play
from rednines.rules.position import round_at
from rednines.rules.refusal import Refusal
from rednines.rules.round import (
    Cards,
    Round,
    cannot_be_passed,
    end_turn,
    is_passed_automatically,
    lay_all,
    start_round,
)
from rednines.rules.scoring import score_round
from rednines.table import checks, clocks, holds, results
from rednines.table.clocks import Interruptions
from rednines.table.events import Change
from rednines.table.game import Actor, Game, Kind, Millis

# The most automatic turns in one change, so that one game cannot keep a server process busy.
TURNS_PER_REQUEST = 64
TURNS_PER_JOB = 16
_NONE = Interruptions()


def play(
    game: Game,
    now: Millis,
    seat: int,
    cards: Cards,
    ends_turn: bool,
    expected_version: int | None,
    by: Actor | None = None,
) -> Change:
    """Make a play for the seat. `by` says who made it, if that was not the seat's own player."""
    change = Change(game, now)
    round = take_up_turn(change, seat, expected_version)
    check_not_empty(cards, ends_turn)
    if game.seats[seat].timeouts_in_a_row:
        change.update_seat(seat, timeouts_in_a_row=0)
    if cannot_be_passed(round):
        change.update(own_turns=_one_more(game.own_turns, seat))
    is_turn_over = _make_play(change, round, cards, ends_turn, by)
    return go_on(change, new_turn=is_turn_over)


def take_up_turn(change: Change, seat: int, expected_version: int | None = None) -> Round:
    """Return the round if the seat may play now, or refuse. An away player is marked as back."""
    game = change.game
    round = checks.round_in_play(game)
    if game.seats[seat].away:
        bring_back(change, seat)
        go_on(change, limit=0)
    checks.not_on_hold(change.game)
    checks.version(game, expected_version)
    checks.on_turn(round, seat)
    return round


def check_not_empty(cards: Cards, ends_turn: bool) -> None:
    if not cards and not ends_turn:
        raise Refusal("empty_play", "Lay at least one card, or end the turn.")


def advance(game: Game, now: Millis, interruptions: Interruptions = _NONE) -> Change:
    """Do what is due with no request: a timeout, the end of a hold, or automatic turns."""
    change, round = Change(game, now), game.round_in_play
    clocks.undo_step_back(change)
    holds.give_up_waiting(change, interruptions)
    if round and not awaits_automatic_turn(game) and not interruptions.is_held:
        clocks.allow_for(change, interruptions)
        if (deadline := change.game.deadline) is not None and deadline <= now:
            _time_out(change, round)
            return go_on(change, new_turn=True, limit=TURNS_PER_JOB)
    return go_on(change, limit=TURNS_PER_JOB)


def go_on(change: Change, *, new_turn: bool = False, limit: int | None = None) -> Change:
    """Finish a change: update the hold, start the next turn, and take the automatic turns due."""
    if limit is None:
        # With a bot delay, take no automatic turn now: a background job takes each when it is due.
        limit = 0 if change.game.options.bot_delay_ms else TURNS_PER_REQUEST
    while True:
        was_held = change.game.hold is not None
        holds.update(change)
        round = change.game.round_in_play
        if round is None or change.game.hold:
            return change
        if new_turn or was_held:
            _start_turn(change, round)
        due = automatic_turn_at(change.game)
        if due is None or due > change.now or limit == 0:
            return change
        _take_automatic_turn(change, round)
        new_turn, limit = True, limit - 1


def awaits_automatic_turn(game: Game) -> bool:
    round = game.round_in_play
    if round is None or game.hold:
        return False
    seat = game.seats[round.turn]
    return seat.kind is Kind.BOT or seat.away or is_passed_automatically(round)


def automatic_turn_at(game: Game) -> Millis | None:
    """When the service is to take this turn, or None if the turn is left to its player."""
    if not awaits_automatic_turn(game):
        return None
    delay = game.options.bot_delay_ms
    return (game.turn_started_at or 0) + delay if delay else 0


def next_change_at(game: Game) -> Millis | None:
    """When `advance` next has something to do. Zero means at once."""
    at = automatic_turn_at(game)
    return wait_ends_at(game) if at is None else at


def wait_ends_at(game: Game) -> Millis | None:
    """When the hold ends by itself or, if there is no hold, when the turn times out."""
    return game.hold.until if game.hold else game.deadline


def hurry(game: Game, now: Millis) -> Change:
    """Take the automatic turn that the game awaits, without its delay."""
    change = Change(game, now)
    _take_automatic_turn(change, checks.round_in_play(game))
    return go_on(change, new_turn=True)


def deal_round(change: Change, number: int) -> None:
    game = change.game
    if game.position and number == game.first_round:
        round = round_at(game.position, game.rules)
    else:
        round = start_round(number, game.deal(number), game.rules)
    change.update(round=round)
    change.emit("round_started", round=number, dealer=round.dealer)


def send_away(change: Change, seat: int, by: Actor) -> None:
    change.emit("seat_away", seat=seat, by=by)
    change.update_seat(seat, away=True)


def bring_back(change: Change, seat: int) -> None:
    change.update_seat(seat, away=False, timeouts_in_a_row=0)
    change.emit("seat_back", seat=seat)
    game = change.game
    round = game.round_in_play
    if round and round.turn == seat and not game.hold and clocks.needs_restart(game, change.now):
        clocks.stop(change)
        _start_turn(change, round)


def _start_turn(change: Change, round: Round) -> None:
    seat = change.game.seats[round.turn]
    if seat.kind is Kind.HUMAN and not seat.away:
        clocks.start(change)
    change.update(turn_started_at=change.now)
    deadline = change.game.deadline
    change.emit("turn_started", seat=round.turn, next_rank=round.next_rank, deadline=deadline)


def _take_automatic_turn(change: Change, round: Round) -> None:
    seat = change.game.seats[round.turn]
    change.automatic_after = change.automatic_after or change.game.version
    cards: Cards = ()
    if seat.level:
        cards = bots.play(seat.level, round, change.game.totals)
    elif seat.away:
        cards = _play_for_player(change, round)
        change.update_seat(round.turn, away_turns=seat.away_turns + 1)
    _make_play(change, round, cards)


def _time_out(change: Change, round: Round) -> None:
    seat = change.game.seats[round.turn]
    in_a_row = seat.timeouts_in_a_row + 1
    change.update_seat(round.turn, timeouts=seat.timeouts + 1, timeouts_in_a_row=in_a_row)
    change.emit("timed_out", seat=round.turn)
    _make_play(change, round, _play_for_player(change, round))
    if in_a_row == change.game.options.max_timeouts and not change.game.is_over:
        send_away(change, round.turn, Actor.CLOCK)


def _play_for_player(change: Change, round: Round) -> Cards:
    if cannot_be_passed(round):
        change.update(missed_turns=_one_more(change.game.missed_turns, round.turn))
    return plain_play(round)


def _one_more(counts: tuple[int, ...], seat: int) -> tuple[int, ...]:
    return (*counts[:seat], counts[seat] + 1, *counts[seat + 1 :])


def _make_play(
    change: Change, before: Round, cards: Cards, ends_turn: bool = True, by: Actor | None = None
) -> bool:
    """Lay the cards and add the events. Return True if the turn is over."""
    who = {"seat": before.turn, "by": by} if by else {"seat": before.turn}
    round = lay_all(before, cards)
    if cards:
        change.emit("cards_played", **who, cards=round.pile[len(before.pile) :])
    if ends_turn or round.is_over:
        clocks.reset(change)
    if round.is_over:
        _end_round(change, round)
        return True
    change.update(round=end_turn(round) if ends_turn else round)
    if ends_turn and round.ending_is_a_pass:
        change.emit("passed", **who)
    return ends_turn


def _end_round(change: Change, round: Round) -> None:
    result = score_round(round)
    round_scores = tuple(
        (*earlier, hand.score)
        for earlier, hand in zip(change.game.round_scores, result.hands, strict=True)
    )
    change.update(round=round, last_round=result, round_scores=round_scores)
    change.emit("round_ended", result=result)
    if round.number == round.rules.rounds:
        results.finish(change)
        return
    deal_round(change, round.number + 1)
    if seconds := change.game.options.break_seconds:
        change.update(break_until=change.now + seconds * 1000)
