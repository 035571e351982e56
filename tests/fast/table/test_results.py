"""Who places where when a game ends, in each way that it can. Every record must agree."""

from functools import partial

import pytest

from rednines.rules.plain import plain_play
from rednines.table import absence, expiry, management, seating, turns
from rednines.table.game import Actor
from rednines.table.record import record
from rednines.table.verify import Flaw, verify_record
from rednines.table.view import SPECTATOR
from tests.support.notation import OUT_IN_ONE, QUICK_DEAL, declared
from tests.support.onlooker import as_json
from tests.support.tables import EASY_BOT, OPEN_SEAT, PERSON, new_game

ALONE = [PERSON, EASY_BOT, EASY_BOT, EASY_BOT]
PAIR = [PERSON, PERSON, EASY_BOT, EASY_BOT]


class Story:
    def __init__(self, *arguments, **options):
        first = new_game(*arguments, **options)
        self.game, self.log, self.now = first.game, first.events, 0

    def do(self, command, *arguments):
        change = command(self.game, self.now, *arguments)
        self.game, self.log = change.game, self.log + change.events
        return self

    def play(self, cards, ends_turn=True):
        return self.do(turns.play, self.game.round.turn, declared(cards), ends_turn, None)

    def leave(self, seat):
        return self.do(seating.leave, seat, Actor.PLAYER, None)

    def away(self, seat):
        return self.do(absence.mark_away, seat, Actor.PLAYER)

    def time_out(self):
        self.now = self.game.deadline
        return self.do(turns.advance)

    def play_on(self, until=lambda game: False, idle=()):
        while not self.game.is_over and not until(self.game):
            round = self.game.round
            if turns.awaits_automatic_turn(self.game):
                self.do(turns.advance)
            elif round.turn in idle:
                self.time_out()
            else:
                self.do(turns.play, round.turn, plain_play(round), True, None)
        return self

    def record(self):
        return as_json(record(self.game, self.log, SPECTATOR))

    def places(self):
        """Return the places as text such as "1 1 3 4*".

        A star is a forfeit, and a dash no place.
        """
        verify_record(self.record())
        return " ".join(f"{one.place or '-'}{'*' * one.forfeited}" for one in self.game.seats)


@pytest.mark.parametrize("seed", range(10))
def test_the_bot_of_a_player_who_left_at_once_wins_nothing(seed):
    story = Story(seed=seed).leave(0).play_on()
    assert story.places().startswith("4* ")
    assert story.game.winners == story.log[-1].facts["winners"]
    assert min(story.game.totals[1:]) == story.game.totals[story.game.winners[0]]


@pytest.mark.parametrize("seed", range(5))
def test_leaving_bots_in_the_last_round_loses_the_game(seed):
    story = Story(ALONE, seed).play_on(lambda game: game.round.number == 4).leave(0)
    assert (story.game.end_reason, story.game.winners) == ("deserted", [])
    assert story.places().startswith("4* ")
    assert story.places().count("*") == 1


def test_a_no_show_with_the_best_hand_does_not_win():
    story = Story(first_deal=QUICK_DEAL, rounds=1, turn_seconds=5).time_out()
    assert (story.game.totals[0], story.places(), story.game.winners) == (0, "4* 3 1 2", [2])


def test_a_turn_in_which_the_player_laid_a_card_is_their_own():
    story = Story(first_deal=QUICK_DEAL, rounds=1, turn_seconds=5).play("AS", False).time_out()
    assert story.places() == "1 4 2 3"


def test_a_turn_counts_once_and_one_that_could_be_passed_does_not_count():
    story = Story(first_deal=QUICK_DEAL, turn_seconds=5)
    story.play("QS KS", False).play("JS", False).play("")  # A king brings a second lead.
    story.time_out()  # Seat 1 has only red nines for the queen.
    assert (story.game.own_turns, story.game.missed_turns) == ((1, 0, 0, 0), (0, 0, 0, 0))


@pytest.mark.parametrize(("version", "places"), [(2, "1* 1* 1* 1*"), (3, "- - - -")])
def test_if_nobody_comes_nobody_wins(version, places):
    story = Story(seed=1, turn_seconds=5, version=version).play_on(idle=range(4))
    assert (story.places(), story.game.winners) == (places, [])


@pytest.mark.parametrize(("version", "places"), [(2, "2 1 4* 3*"), (3, "2 1 3* 3*")])
def test_turns_played_while_away_are_missed(version, places):
    assert Story(seed=2, version=version).away(3).leave(2).play_on().places() == places


@pytest.mark.parametrize(
    ("version", "places", "winners"),
    [(1, "1 4 2 3", [0]), (2, "4* 3* 1 2", [2]), (3, "3* 3* 1 2", [2])],
)
def test_a_game_is_placed_by_its_own_version_of_the_rules(version, places, winners):
    story = Story(first_deal=QUICK_DEAL, rounds=1, bot_delay_ms=9, version=version, tenant="acme")
    story.leave(0).leave(1).do(turns.hurry)
    assert (story.places(), story.game.winners) == (places, winners)


@pytest.mark.parametrize(
    ("version", "tenant", "places"),
    [
        (1, "acme", "1 1 1 1"),
        (2, "acme", "2* 4* 1* 3*"),
        (3, "acme", "2* 2* 1 2*"),
        (3, None, "- - - -"),
    ],
)
def test_players_leave_until_the_game_is_deserted(version, tenant, places):
    story = Story(version=version, tenant=tenant, bot_delay_ms=9)
    for seat in (1, 3, 0, 2):
        if not story.game.is_over:
            story.leave(seat)
    assert (story.game.end_reason, story.places()) == ("deserted", places)


EXPIRIES = {
    "a human on turn, and a leaver": lambda new: new().leave(2),
    "everyone away": lambda new: new(PAIR).away(1).away(0),
    "away again after coming back": lambda new: (
        new(PAIR)
        .away(1)
        .do(absence.mark_back, 1)
        .do(management.pause, Actor.HOST)
        .away(0)
        .away(1)
        .do(management.resume, Actor.HOST)
    ),
    "after a round": lambda new: new(first_deal=QUICK_DEAL).play(OUT_IN_ONE),
    "before the start": lambda new: new([PERSON] * 3 + [OPEN_SEAT]),
    "paused": lambda new: new().do(management.pause, Actor.HOST),
    "paused with everyone away": lambda new: (
        new(ALONE).away(0).do(management.pause, Actor.PLATFORM)
    ),
    "in a break": lambda new: new(first_deal=QUICK_DEAL, break_seconds=9).play(OUT_IN_ONE),
    "with a clock running": lambda new: new(turn_seconds=9),
    "with a bot on turn": lambda new: new(ALONE[::-1], bot_delay_ms=9),
    "with an away seat on turn": lambda new: new(bot_delay_ms=9).away(0),
}


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("story", EXPIRIES.values(), ids=EXPIRIES)
def test_an_expiry_has_no_places(story, version):
    expired = story(partial(Story, version=version, tenant="acme")).do(expiry.expire)
    assert (expired.places(), expired.game.winners) == ("- - - -", [])
    assert expired.log[-1].facts == {"reason": "expired", "by": "clock"}


@pytest.mark.parametrize(
    ("story", "places"),
    [
        ("a human on turn, and a leaver", "4* 1 3* 1"),
        ("everyone away", "3* 4* 1 1"),
        ("away again after coming back", "4* 3* 1 1"),
        ("after a round", "1 4* 2 3"),
    ],
)
def test_places_for_an_expiry_are_sound_only_as_version_2_once_gave_them(story, places):
    def placed_record(version, places):
        forged = EXPIRIES[story](partial(Story, version=version)).do(expiry.expire).record()
        for seat, place in zip(forged["game"]["seats"], places.split(), strict=True):
            seat.update(place=int(place[0]), forfeited="*" in place)
        return forged

    verify_record(placed_record(2, places))
    for version, forged in ((2, "1 1 1 1"), (3, places), (3, "1 1 1 1"), (3, "1 1 4* 1")):
        with pytest.raises(Flaw, match="place"):
            verify_record(placed_record(version, forged))


def test_an_abort_has_no_places_even_for_a_leaver():
    assert Story().leave(2).do(management.abort, Actor.PLATFORM).places() == "- - - -"


@pytest.mark.parametrize(
    ("forge", "named"),
    [
        (lambda game: game["seats"][0].update(place=1), "place"),
        (lambda game: game["seats"][0].update(forfeited=False), "forfeited"),
        (lambda game: [seat.update(place=None) for seat in game["seats"]], "place"),
        (lambda game: game.update(winners=[0]), "winners"),
        (lambda game: game.update(end_reason="aborted"), "end_reason"),
    ],
)
def test_a_record_with_another_result_is_not_sound(forge, named):
    forged = Story(first_deal=QUICK_DEAL, rounds=1).leave(0).record()
    verify_record(forged)
    forge(forged["game"])
    with pytest.raises(Flaw, match=named):
        verify_record(forged)


def stop_and_go(story, way):
    if way == "away":
        return story.away(0).do(absence.mark_back, 0)
    return story.do(management.pause, Actor(way)).do(management.resume, Actor.HOST)


@pytest.mark.parametrize("way", ["away", "host"])
@pytest.mark.parametrize(
    ("seconds", "waits", "left"),
    [
        (3, [2000, 2000, 900], [3000, 1000, 100]),
        (60, [10_000, 48_000, 3000], [50_000, 5000, 2000]),
        (60, [70_000, 6000], [5000, 0]),
    ],
)
def test_time_that_was_used_stays_used_and_is_raised_once(way, seconds, waits, left):
    story, found = Story(ALONE, turn_seconds=seconds), []
    for wait in waits:
        story.now += wait
        found.append(stop_and_go(story, way).game.deadline - story.now)
    assert found == left
    story.time_out().play_on(lambda game: game.deadline)
    assert (story.game.deadline - story.now, story.game.was_time_raised) == (seconds * 1000, False)


def test_only_a_pause_by_the_key_gives_the_whole_time_again():
    story = Story(ALONE, turn_seconds=60)
    story.now = 50_000
    assert stop_and_go(story, "platform").game.deadline == 110_000
    story.now = 100_000
    story.away(0).do(management.pause, Actor.PLATFORM).do(management.resume, Actor.HOST)
    assert story.do(absence.mark_back, 0).game.deadline == 160_000
