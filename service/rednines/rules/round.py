"""A round and its two actions: lay a card, and end the turn."""

from collections.abc import Sequence

from rednines.rules.cards import (
    KING,
    NINE,
    RANK,
    RANKS,
    RED_NINES,
    Card,
    Hand,
    Laid,
    rank_name,
    sort_hand,
)
from rednines.rules.deal import Deal
from rednines.rules.house_rules import STANDARD_RULES, HouseRules
from rednines.rules.refusal import Refusal
from rednines.rules.values import Value, Whole, replace

# Cards to lay, each with the rank that its player declared, if any.
Cards = Sequence[tuple[Card, int | None]]


class Round(Value, frozen=True):
    """One deal as it is being played."""

    number: Whole
    rules: HouseRules
    hands: tuple[Hand, ...]  # by seat, each sorted; the only hidden field
    turn: Whole
    # Public knowledge, by seat: bit r is set once the seat has ended a turn with rank r needed.
    lacks: tuple[Whole, ...]
    pile: tuple[Laid, ...] = ()
    next_rank: Whole | None = None  # None when any rank may start
    set_rank: Whole | None = None  # the rank of a set (cards of one rank) that may still grow
    last_to_lay: Whole | None = None
    # The pile index where the turn of `last_to_lay` began. Releases before 3.0.0 did not store it.
    laid_from: Whole | None = None

    @property
    def dealer(self) -> int:
        return (self.number - 2) % len(self.hands)

    @property
    def hand(self) -> Hand:
        """The hand of the seat on turn."""
        return self.hands[self.turn]

    @property
    def is_over(self) -> bool:
        return not self.hands[self.turn]

    @property
    def ending_is_a_pass(self) -> bool:
        """Whether ending the turn now would be a pass: this seat did not lay the top card."""
        return self.last_to_lay != self.turn

    @property
    def is_at_start_of_turn(self) -> bool:
        """Whether no card is laid yet in this turn, even if this seat laid the last one."""
        return self.ending_is_a_pass or (self.next_rank is None and self.pile[-1].as_rank != KING)


def start_round(number: int, deal: Deal, rules: HouseRules = STANDARD_RULES) -> Round:
    return Round(
        number=number,
        rules=rules,
        hands=tuple(map(sort_hand, deal)),
        turn=(number - 1) % len(deal),
        lacks=(0,) * len(deal),
    )


def playable(round: Round) -> list[Laid]:
    """Every distinct card and rank that may be laid next, in the order of the hand."""
    ranks = open_ranks(round)
    found: list[Laid] = []
    for card in dict.fromkeys(round.hand):
        if card in RED_NINES:
            found += [Laid(card, rank) for rank in ranks]
        elif RANK[card] in ranks:
            found.append(Laid(card, RANK[card]))
    return found


def is_passed_automatically(round: Round) -> bool:
    return round.rules.auto_pass and round.ending_is_a_pass and not playable(round)


def can_end_turn(round: Round) -> bool:
    return round.next_rank is not None and _forced_card(round) is None


def cannot_be_passed(round: Round) -> bool:
    """True at the start of a turn in which a card has to be laid."""
    return round.is_at_start_of_turn and not can_end_turn(round)


def lay(round: Round, card: Card, as_rank: int | None = None) -> Round:
    """Lay one card from the hand on turn."""
    hand = round.hand
    if card not in hand:
        holding = f"Lay one of {' '.join(hand)}." if hand else "Your hand is already empty."
        raise Refusal(
            "card_not_in_hand",
            f"You have no {card} to lay. {holding}",
            card=card,
            hand=" ".join(hand),
        )
    ranks = open_ranks(round)
    if card in RED_NINES:
        rank = as_rank or (NINE if round.next_rank is None and NINE in ranks else ranks[-1])
    else:
        rank = RANK[card]
        if as_rank not in (None, rank):
            raise Refusal(
                "not_wild",
                f"Only 9H and 9D can stand for another rank: lay {card} as itself.",
                card=card,
            )
    if rank not in ranks:
        raise _out_of_sequence(round, ranks[-1], Laid(card, rank))

    starts_a_set = round.next_rank is None and (round.rules.sets_on_restart or not round.pile)
    place = hand.index(card)
    hands = list(round.hands)
    hands[round.turn] = hand[:place] + hand[place + 1 :]
    return replace(
        round,
        hands=tuple(hands),
        pile=(*round.pile, Laid(card, rank)),
        next_rank=None if rank == KING else rank + 1,
        set_rank=rank if rank != KING and (starts_a_set or rank == round.set_rank) else None,
        last_to_lay=round.turn,
        laid_from=len(round.pile) if round.is_at_start_of_turn else round.laid_from,
    )


def lay_all(round: Round, cards: Cards) -> Round:
    for card, as_rank in cards:
        round = lay(round, card, as_rank)
    return round


def end_turn(round: Round) -> Round:
    """Move the turn to the left. If it returns to the seat that laid last, that seat leads anew."""
    if round.next_rank is None:
        raise Refusal("must_lead", "You must start a new sequence: lay any card.")
    if forced := _forced_card(round):
        raise Refusal(
            "must_continue",
            f"The sequence needs {rank_name(round.next_rank)}, and you hold {forced}: "
            "lay it before you end the turn.",
            rank=round.next_rank,
            card=forced,
        )
    following = (round.turn + 1) % len(round.hands)
    lacks = list(round.lacks)
    lacks[round.turn] |= 1 << round.next_rank
    return replace(
        round,
        turn=following,
        lacks=tuple(lacks),
        next_rank=None if following == round.last_to_lay else round.next_rank,
        set_rank=None,
    )


def open_ranks(round: Round) -> Sequence[int]:
    """The ranks that may be laid next, lowest first. Every rule check and suggestion uses this."""
    if round.next_rank is None:
        return RANKS
    return (round.next_rank,) if round.set_rank is None else (round.set_rank, round.next_rank)


def _forced_card(round: Round) -> Card | None:
    """An ordinary card of the needed rank, which its holder has to lay."""
    for card in round.hand:
        if RANK[card] == round.next_rank and card not in RED_NINES:
            return card
    return None


def _out_of_sequence(round: Round, needed: int, given: Laid) -> Refusal:
    forced = _forced_card(round)
    cure = "end the turn" if can_end_turn(round) else f"lay your {forced or 'card of that rank'}"
    if not forced and not RED_NINES.isdisjoint(round.hand):
        cure += f", or lay a red nine as {rank_name(needed)}"
    return Refusal(
        "out_of_sequence",
        f"The sequence needs {rank_name(needed)}, not {rank_name(given.as_rank)}: {cure}.",
        rank=needed,
        card=given.card,
        given_rank=given.as_rank,
        held_card=forced,
    )
