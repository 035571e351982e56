"""A position: a mid-game situation from which a game starts, for tutorials, puzzles and tests."""

from collections import Counter
from collections.abc import Sequence

from rednines.rules.cards import KING, RANK, RED_NINES, Card, Hand, Laid, sort_hand
from rednines.rules.deal import HAND_SIZE, deck
from rednines.rules.house_rules import HouseRules
from rednines.rules.refusal import Refusal
from rednines.rules.round import Cards, Round, start_round
from rednines.rules.values import Value, Whole, replace


class Position(Value, frozen=True):
    """The table at the start of a turn. Cards in neither a hand nor the pile are out of play."""

    hands: tuple[Hand, ...]  # by seat
    round_scores: tuple[tuple[Whole, ...], ...]  # by seat, then by round
    pile: tuple[Laid, ...]
    turn: Whole
    last_to_lay: Whole

    @property
    def round_number(self) -> int:
        return len(self.round_scores[0]) + 1


def position_of(
    seats: Sequence[tuple[Sequence[Card], Sequence[int]]],
    pile: Cards = (),
    turn: int | None = None,
    last_to_lay: int | None = None,
) -> Position:
    """Build a position from each seat's hand and scores. By default the round's leader is on turn.

    Nothing is checked here: `check_position` does that later, once the request is otherwise valid.
    """
    if not seats:
        return Position((), (), (), 0, 0)
    turn = len(seats[0][1]) % len(seats) if turn is None else turn
    return Position(
        hands=tuple(tuple(hand) for hand, _ in seats),
        round_scores=tuple(tuple(scores) for _, scores in seats),
        pile=tuple(Laid(card, as_rank or RANK[card]) for card, as_rank in pile),
        turn=turn,
        last_to_lay=(turn - 1) % len(seats) if last_to_lay is None else last_to_lay,
    )


def check_position(position: Position, seats: int, rounds: int) -> None:
    if fault := _fault_in(position, seats, rounds):
        raise _impossible(fault, seats)
    named = Counter(card for cards in position.hands for card in cards)
    named.update(laid.card for laid in position.pile)
    if extra := " ".join(sort_hand((named - Counter(deck(seats))).elements())):
        detail = f"It has more cards than the deck for {seats} seats: take out {extra}."
        raise _impossible(detail, seats, extra=extra)


def round_at(position: Position, rules: HouseRules) -> Round:
    round = replace(start_round(position.round_number, position.hands, rules), turn=position.turn)
    if not position.pile:
        return round
    rank, last_to_lay = position.pile[-1].as_rank, position.last_to_lay
    if rank == KING:
        # Leave `last_to_lay` unset: if that seat were on turn, it would seem to be in mid-turn.
        return replace(round, pile=position.pile)
    next_rank = None if last_to_lay == position.turn else rank + 1
    return replace(round, pile=position.pile, next_rank=next_rank, last_to_lay=last_to_lay)


def _fault_in(position: Position, seats: int, rounds: int) -> str | None:
    if not position.hands:
        return "Give a hand for each seat."
    if len(position.hands) != seats:
        return f"It has {len(position.hands)} seats, and the game has {seats}."
    for seat, hand in enumerate(position.hands):
        if not 1 <= len(hand) <= HAND_SIZE:
            return f"Seat {seat} has {len(hand)} cards. Give it 1 to {HAND_SIZE}."
    if len(set(map(len, position.round_scores))) > 1:
        return "Give every seat the same number of `round_scores`."
    if position.round_number > rounds:
        return f"Its `round_scores` leave none of the game's {rounds} rounds to play."
    for name, seat in (("turn", position.turn), ("last_to_lay", position.last_to_lay)):
        if not 0 <= seat < seats:
            return f"`{name}` is {seat}, but the seats are 0 to {seats - 1}."
    for card, as_rank in position.pile:
        if as_rank != RANK[card] and card not in RED_NINES:
            return f"{card} lies on the pile as rank {as_rank}, but only a red nine is wild."
    return None


def _impossible(fault: str, seats: int, **params: str) -> Refusal:
    return Refusal("impossible_deal", f"That position cannot be. {fault}", seats=seats, **params)
