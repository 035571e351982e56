"""Verifying an ended game's record: deal again, replay every play, and work out the result."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rednines.rules.deal import (
    MAX_ROUNDS,
    MAX_SEATS,
    MIN_SEATS,
    Deal,
    check_deal,
    commitment,
    shuffled_deal,
)
from rednines.rules.house_rules import HouseRules
from rednines.rules.places import Place, Standing, places
from rednines.rules.plain import plain_play
from rednines.rules.position import Position, check_position, round_at
from rednines.rules.refusal import Refusal
from rednines.rules.round import (
    Round,
    cannot_be_passed,
    end_turn,
    is_passed_automatically,
    lay,
    start_round,
)
from rednines.rules.scoring import score_round
from rednines.table.events import FACTS
from rednines.table.record import position_from
from rednines.table.view import Json, result_view

_MOVES = {"turn_started", "cards_played", "passed", "timed_out", "round_started", "round_ended"}
# Events of other types, known or not, say nothing about the cards and may come at any time.
_ABOUT_CARDS = _MOVES | {"game_started", "game_finished", "game_abandoned"}


class Flaw(Exception):
    """The first thing that is wrong with a record."""


def verify_record(record: Json) -> None:
    """Raise Flaw unless a record that fits the schema is of a game that was played by the rules."""
    game, events = record["game"], record["events"]
    if not MIN_SEATS <= len(game["seats"]) <= MAX_SEATS:
        raise Flaw(f"the game has {len(game['seats'])} seats")
    if not max(1, len(record["deals"])) <= game["options"]["rounds"] <= MAX_ROUNDS:
        raise Flaw(f"there are {len(record['deals'])} deals for {game['options']['rounds']} rounds")
    position = _checked_position(record)
    deals = _checked_deals(record, position)
    for seq, event in enumerate(events, 1):
        _same(f"the number of event {seq}", event["seq"], seq)
    _same("the game's version", game["version"], len(events))
    replay = _Replay(events, game, record.get("rules_version", 1), position)
    replay.run(deals)
    _check_final_view(game, replay)


def _checked_position(record: Json) -> Position | None:
    if not record.get("position"):
        return None
    game = record["game"]
    _same("`fairness.preset` of a game with a position", game["fairness"]["preset"], True)
    _same("`first_deal_given` of a game with a position", record["first_deal_given"], False)
    try:
        position = position_from(record["position"])
        check_position(position, len(game["seats"]), game["options"]["rounds"])
    except Refusal as refusal:
        raise Flaw(refusal.detail) from None
    return position


def _checked_deals(record: Json, position: Position | None) -> list[Deal]:
    fairness, seats = record["game"]["fairness"], len(record["game"]["seats"])
    seed = fairness["seed"]
    if not re.fullmatch(r"[0-9a-f]{64}", seed or ""):
        raise Flaw("the seed is not 64 lower-case hex digits")
    if commitment(seed) != fairness["commitment"]:
        raise Flaw("the seed does not match the commitment")
    deals = [tuple(map(tuple, hands)) for hands in record["deals"]]
    for number, deal in enumerate(deals, 1):
        if position and number <= position.round_number:
            _same(f"the number of hands dealt in round {number}", len(deal), 0)
            continue
        if number == 1 and record["first_deal_given"]:
            _same("`fairness.preset` of a game with a given deal", fairness["preset"], True)
            try:
                check_deal(deal, seats)
            except Refusal as refusal:
                raise Flaw(f"the given first deal is not the deck. {refusal.detail}") from None
            continue
        _same(f"the number of hands in round {number}", len(deal), seats)
        for seat, hand in enumerate(shuffled_deal(seed, fairness["entropy"], seats, number)):
            _same(f"seat {seat}'s hand in round {number}", " ".join(deal[seat]), " ".join(hand))
    return deals


def _events_about_cards(events: list[Json]) -> Iterator[Json]:
    """Yield the events about cards, each with extra fields that the replay needs.

    `away` and `left` map each seat that is away, or has left, to the `seq` at which it went.
    `may_restart` says whether a turn may be announced again here. `hold` is the reason of a hold
    (a pause, a break, or a wait for away players) that ended just before the event.
    """
    away: dict[int, int] = {}
    left: dict[int, int] = {}
    is_held, has_started, reason, previous = False, False, None, ""
    for event in events:
        type, seat = event["type"], event.get("seat", -1)
        has_started |= type == "game_started"
        if type in ("hold_started", "hold_ended"):
            is_held, reason = type == "hold_started", event.get("reason", reason)
        elif type == "seat_away":
            away = away | {seat: event["seq"]}
        elif type in ("seat_back", "seat_left"):
            away = {other: seq for other, seq in away.items() if other != seat}
            if type == "seat_left" and has_started:
                left = left | {seat: event["seq"]}
        elif is_held and type in _MOVES:
            raise Flaw(f"event {event['seq']} ({type}) comes while the game is on hold")
        if type in _ABOUT_CARDS:
            yield event | {
                "away": away,
                "left": left,
                "may_restart": previous in ("hold_ended", "seat_back"),
                "hold": reason if previous == "hold_ended" else None,
            }
        if type in FACTS:
            previous = type


class _Abandoned(Exception):
    pass


class _Replay:
    """Replays a record's events, and raises Flaw at the first one that the rules do not allow."""

    def __init__(
        self, events: list[Json], game: Json, rules_version: int, position: Position | None
    ) -> None:
        self._position = position
        self.status = "finished"
        self.results: list[Json] = []
        self.round: Round | None = None
        self.end_reason: str | None = "completed"
        self.places: list[Place] = []
        self.winners: list[int] = []
        self._options, self._seats = game["options"], len(game["seats"])
        self._humans = {seat["seat"] for seat in game["seats"] if seat["kind"] == "human"}
        # An expired game ranks its seats only under old rules, if it expired before release 3.0.0.
        self._is_placed = rules_version < 3 and any(seat.get("place") for seat in game["seats"])
        self._own_turns: Counter[int] = Counter()
        self._missed_turns: Counter[int] = Counter()
        given = {
            name: self._options[name]
            for name in HouseRules.__struct_fields__
            if name in self._options
        }
        self.rules = HouseRules(**given, version=rules_version)
        self._events = _events_about_cards(events)
        self._event: Json = {"seq": 0}
        self._next = next(self._events, None)

    def run(self, deals: list[Deal]) -> None:
        position = self._position
        given_rounds = position.round_number if position else 0
        try:
            self._take("game_started")
            for number in range(given_rounds or 1, self.rules.rounds + 1):
                self._take("round_started", round=number, dealer=(number - 2) % self._seats)
                if number > len(deals):
                    raise Flaw(f"round {number} was played, but its deal is missing")
                if position and number == given_rounds:
                    self._play(round_at(position, self.rules))
                else:
                    self._play(start_round(number, deals[number - 1], self.rules))
            self._finish()
        except _Abandoned:
            self._abandon()
        except Refusal as refusal:
            raise Flaw(f"event {self._event['seq']} breaks the rules: {refusal.detail}") from None
        if self._next:
            raise Flaw(f"event {self._next['seq']} comes after the end of the game")
        _same("the number of deals", len(deals), self.round.number if self.round else given_rounds)

    def round_scores(self) -> list[list[int]]:
        by_round = [[hand["score"] for hand in result["hands"]] for result in self.results]
        earlier = self._position.round_scores if self._position else ((),) * self._seats
        return [[*own, *(scores[seat] for scores in by_round)] for seat, own in enumerate(earlier)]

    def _finish(self) -> None:
        event = self._take("game_finished", scores=self._totals())
        self._give_places({})
        self.winners = [seat for seat, place in enumerate(self.places) if place == (1, False)]
        _same(f"event {event['seq']} (game_finished): winners", event.get("winners"), self.winners)

    def _abandon(self) -> None:
        self.status, self.end_reason = "abandoned", self._event.get("reason")
        stallers = self._stallers() if self.end_reason == "expired" and self._is_placed else {}
        # An old event has no reason. At that time, a game was abandoned only if its players left.
        if stallers or self.end_reason in ("deserted", None):
            self._give_places(stallers)

    def _stallers(self) -> dict[int, int]:
        """The seats an expired game awaited, and since when. Release 2.0.0 placed them last."""
        round, hold, away = self.round, self._event["hold"], self._event["away"]
        if hold or round is None or self._options["turn_seconds"] or is_passed_automatically(round):
            return away if hold == "away" else {}
        return {round.turn: 0} if round.turn in self._humans - away.keys() else {}

    def _give_places(self, stallers: dict[int, int]) -> None:
        own, missed, left = self._own_turns, self._missed_turns, self._event["left"]
        standings = [
            Standing(total, own[seat], missed[seat], left.get(seat), stallers.get(seat))
            for seat, total in enumerate(self._totals())
        ]
        self.places = places(standings, self.rules)

    def _totals(self) -> list[int]:
        return list(map(sum, self.round_scores()))

    def _play(self, round: Round) -> None:
        while True:
            self.round = round
            self._take("turn_started", seat=round.turn, next_rank=round.next_rank)
            round = self._lay_cards(round)
            if round.is_over:
                break
            if round.ending_is_a_pass:
                self._take("passed", seat=round.turn)
            elif self._coming("game_abandoned"):
                self._take("turn_started")
            round = end_turn(round)
        self.results.append(result := result_view(score_round(round)))
        self._take("round_ended", result=_expected_result(result, (self._next or {}).get("result")))

    def _lay_cards(self, round: Round) -> Round:
        while (coming := self._next) and not round.is_over:
            is_own_turn = self._coming("turn_started") and coming.get("seat") == round.turn
            if is_own_turn and coming["may_restart"]:
                self._take("turn_started", next_rank=round.next_rank)
            elif round.turn in coming["away"]:
                return self._lay_plain_play(round)
            elif self._coming("timed_out"):
                self._take("timed_out", seat=round.turn)
                if self._options["turn_seconds"] is None:
                    raise Flaw(f"event {self._event['seq']} is a timeout in a game with no clock")
                return self._lay_plain_play(round)
            elif self._coming("cards_played"):
                self._own_turns[round.turn] += cannot_be_passed(round)
                round = self._lay(round, self._take("cards_played", seat=round.turn))
            else:
                break
        return round

    def _lay_plain_play(self, round: Round) -> Round:
        if cards := [laid._asdict() for laid in plain_play(round)]:
            event = self._take("cards_played", seat=round.turn, cards=cards)
            self._missed_turns[round.turn] += cannot_be_passed(round)
            return self._lay(round, event)
        return round

    def _lay(self, round: Round, event: Json) -> Round:
        if not event.get("cards"):
            raise Flaw(f"event {event['seq']} lays no card")
        for laid in event["cards"]:
            round = self.round = lay(round, laid["card"], laid["as_rank"])
        return round

    def _coming(self, type: str) -> bool:
        return self._next is not None and self._next["type"] == type

    def _take(self, type: str, **facts: Any) -> Json:
        if self._next is None:
            raise Flaw(f"the events end where {type} should follow")
        event, self._next = self._next, next(self._events, None)
        self._event = event
        if event["type"] == "game_abandoned":
            raise _Abandoned
        _same(f"the type of event {event['seq']}", event["type"], type)
        for name, value in facts.items():
            _same(f"event {event['seq']} ({type}): {name}", event.get(name), value)
        return event


def _check_final_view(game: Json, replay: _Replay) -> None:
    round_scores = replay.round_scores()
    hands = replay.round.hands if replay.round else ((),) * len(round_scores)
    seats = [
        {"seat": seat, "round_scores": scores, "score": sum(scores), "card_count": len(hand)}
        for seat, (scores, hand) in enumerate(zip(round_scores, hands, strict=True))
    ]
    # Skip the seats' final places if the record was exported before that field existed.
    if replay.rules.version > 1 or any(seat.get("place") for seat in game["seats"]):
        for number, seat in enumerate(seats):
            seat["place"], seat["forfeited"] = (
                replay.places[number] if replay.places else (None, False)
            )
    results = replay.results
    last_round = _expected_result(results[-1], game.get("last_round")) if results else None
    expected = {
        "status": replay.status,
        "seats": seats,
        "last_round": last_round,
        "winners": replay.winners,
    }
    if game.get("end_reason"):
        expected["end_reason"] = replay.end_reason
    if you := game["you"]:
        expected["you"] = {"hand": dict(enumerate(hands)).get(you["seat"])}
    _same("game", game, expected)


def _expected_result(result: Json, found: Json | None) -> Json:
    """Return the result to expect, without `last_cards` if the record (pre-3.0.0) lacks them."""
    if found and found.get("last_cards"):
        return result
    return {name: value for name, value in result.items() if name != "last_cards"}


def _same(what: str, found: Any, right: Any) -> None:
    """Raise Flaw at the first difference. Extra fields are ignored: a release may add some."""
    if isinstance(right, dict) and isinstance(found, dict):
        for name, value in right.items():
            _same(f"{what}.{name}", found.get(name), value)
    elif isinstance(right, list | tuple) and isinstance(found, list) and len(found) == len(right):
        for place, value in enumerate(right):
            _same(f"{what}[{place}]", found[place], value)
    elif found != right:
        raise Flaw(f"{what} is {found!r}, but should be {right!r}")
