"""The flow of play: turns, clocks, automatic turns, and one round after another."""

from rednines.bots import LEVELS
from rednines.bots.knowledge import knowledge
from rednines.rules.plain import plain_play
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
from rednines.table.events import Change, Draft
from rednines.table.game import Actor, Game, Kind, Millis

# The most automatic turns in one change, which limits how long the change keeps a worker busy.
TURNS_PER_REQUEST = 64
TURNS_PER_JOB = 16
# After an outage a player gets the turn's length again, but no more than this.
LONGEST_GRACE: Millis = 30_000


def play(
    game: Game, now: Millis, seat: int, cards: Cards, ends_turn: bool, expected_version: int | None
) -> Change:
    round = checks.round_on_turn(game, seat, expected_version)
    check_not_empty(cards, ends_turn)
    draft = Draft(game, now)
    if game.seats[seat].away:
        bring_back(draft, seat)
    elif game.seats[seat].timeouts_in_a_row:
        draft.update_seat(seat, timeouts_in_a_row=0)
    if cannot_be_passed(round):
        draft.update(own_turns=_one_more(game.own_turns, seat))
    is_turn_over = _make_play(draft, round, cards, ends_turn)
    return go_on(draft, new_turn=is_turn_over)


def check_not_empty(cards: Cards, ends_turn: bool) -> None:
    if not cards and not ends_turn:
        raise Refusal("empty_play", "Lay at least one card, or end the turn.")


def advance(game: Game, now: Millis, recovered_at: Millis = 0) -> Change:
    """Do what is due with no request: a timeout, the end of a break, or automatic turns.

    `recovered_at` is when the service last came back from an outage.
    """
    draft, round = Draft(game, now), game.round_in_play
    has_run_out = game.deadline is not None and game.deadline <= now
    if round is None or not has_run_out or awaits_automatic_turn(game):
        return go_on(draft, limit=TURNS_PER_JOB)
    grace_ends = recovered_at + min((game.options.turn_seconds or 0) * 1000, LONGEST_GRACE)
    if grace_ends > now and recovered_at > (game.turn_started_at or 0):
        # No event, so that a play that is being retried with `expected_version` still fits.
        return Change(game._replace(deadline=grace_ends))
    _time_out(draft, round)
    return go_on(draft, new_turn=True, limit=TURNS_PER_JOB)


def go_on(draft: Draft, *, new_turn: bool = False, limit: int | None = None) -> Change:
    """End any change: update the hold, start the next turn, and take the automatic turns due."""
    if limit is None:
        # A delayed turn has a commit of its own, so it is left to a job.
        limit = 0 if draft.game.options.bot_delay_ms else TURNS_PER_REQUEST
    while True:
        was_held = draft.game.hold is not None
        holds.update(draft)
        round = draft.game.round_in_play
        if round is None or draft.game.hold:
            return draft.done()
        if new_turn or was_held:
            _start_turn(draft, round)
        due = automatic_turn_at(draft.game)
        if due is None or due > draft.now or limit == 0:
            return draft.done()
        _take_automatic_turn(draft, round)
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


def deal_round(draft: Draft, number: int) -> None:
    round = start_round(number, draft.game.deal(number), draft.game.rules)
    draft.update(round=round)
    draft.emit("round_started", round=number, dealer=round.dealer)


def send_away(draft: Draft, seat: int, by: Actor) -> None:
    draft.emit("seat_away", seat=seat, by=by)
    draft.update_seat(seat, away=True, gone_at_version=draft.version)


def bring_back(draft: Draft, seat: int) -> None:
    draft.update_seat(seat, away=False, timeouts_in_a_row=0)
    draft.emit("seat_back", seat=seat)
    game = draft.game
    round = game.round_in_play
    if round and round.turn == seat and not game.hold and clocks.needs_restart(game, draft.now):
        clocks.stop(draft)
        _start_turn(draft, round)


def _start_turn(draft: Draft, round: Round) -> None:
    seat = draft.game.seats[round.turn]
    if seat.kind is Kind.HUMAN and not seat.away:
        clocks.start(draft)
    draft.update(turn_started_at=draft.now)
    deadline = draft.game.deadline
    draft.emit("turn_started", seat=round.turn, next_rank=round.next_rank, deadline=deadline)


def _take_automatic_turn(draft: Draft, round: Round) -> None:
    seat = draft.game.seats[round.turn]
    cards: Cards = ()
    if seat.level:
        cards = LEVELS[seat.level](knowledge(round, draft.game.totals))
    elif seat.away:
        cards = _play_for_player(draft, round)
        draft.update_seat(round.turn, away_turns=seat.away_turns + 1)
    _make_play(draft, round, cards)


def _time_out(draft: Draft, round: Round) -> None:
    seat = draft.game.seats[round.turn]
    in_a_row = seat.timeouts_in_a_row + 1
    draft.update_seat(round.turn, timeouts=seat.timeouts + 1, timeouts_in_a_row=in_a_row)
    draft.emit("timed_out", seat=round.turn)
    _make_play(draft, round, _play_for_player(draft, round))
    if in_a_row == draft.game.options.max_timeouts and not draft.game.is_over:
        send_away(draft, round.turn, Actor.CLOCK)


def _play_for_player(draft: Draft, round: Round) -> Cards:
    if cannot_be_passed(round):
        draft.update(missed_turns=_one_more(draft.game.missed_turns, round.turn))
    return plain_play(round)


def _one_more(counts: tuple[int, ...], seat: int) -> tuple[int, ...]:
    return (*counts[:seat], counts[seat] + 1, *counts[seat + 1 :])


def _make_play(draft: Draft, before: Round, cards: Cards, ends_turn: bool = True) -> bool:
    """True if the turn is over."""
    round = lay_all(before, cards)
    if cards:
        draft.emit("cards_played", seat=round.turn, cards=round.pile[len(before.pile) :])
    if ends_turn or round.is_over:
        clocks.reset(draft)
    if round.is_over:
        _end_round(draft, round)
        return True
    draft.update(round=end_turn(round) if ends_turn else round)
    if ends_turn and round.ending_is_a_pass:
        draft.emit("passed", seat=round.turn)
    return ends_turn


def _end_round(draft: Draft, round: Round) -> None:
    result = score_round(round)
    round_scores = tuple(
        (*earlier, hand.score)
        for earlier, hand in zip(draft.game.round_scores, result.hands, strict=True)
    )
    draft.update(round=round, last_round=result, round_scores=round_scores)
    draft.emit("round_ended", result=result)
    if round.number == round.rules.rounds:
        results.finish(draft)
        return
    deal_round(draft, round.number + 1)
    if seconds := draft.game.options.break_seconds:
        draft.update(break_until=draft.now + seconds * 1000)
