"""The bots: always legal, blind to other hands, and worth playing."""

import random
import re
import runpy
from collections import Counter
from pathlib import Path

import pytest

from rednines.bots import DEFAULT_LEVEL, LEVELS, standard
from rednines.bots.features import Features
from rednines.bots.knowledge import Knowledge, knowledge
from rednines.bots.odds import forecast, read_odds
from rednines.bots.steps import position_in
from rednines.bots.weights import WEIGHTS
from rednines.rules.cards import RANK, RED_NINES, Laid, sort_hand
from rednines.rules.deal import MAX_SEATS, MIN_SEATS, deck
from rednines.rules.house_rules import HouseRules
from rednines.rules.plain import plain_play
from rednines.rules.round import Round, can_end_turn, end_turn, lay, playable, start_round
from rednines.rules.values import replace
from tests.tools import bots as script
from tests.tools import fit_bots

each_level = pytest.mark.parametrize("level", LEVELS)


def told(round: Round) -> Knowledge:
    return knowledge(round, [0] * len(round.hands))


def random_positions(round: Round, rng: random.Random):
    """Yield every position of a random round, including those in mid-turn and with a set open."""
    while not round.is_over:
        yield round
        move = rng.choice(playable(round) + [None] * can_end_turn(round))
        round = lay(round, *move) if move else end_turn(round)


def dealt(seats: int, seed: object, sets_on_restart: bool = False) -> Round:
    return script.deal(script.Table(seats, 1, sets_on_restart), f"test:{seed}", 1)


def hoarding_deal(seats: int, rng: random.Random, sets_on_restart: bool) -> Round:
    """Seat 0 has every red nine and then kings, which gives it the most to choose from."""
    cards = rng.sample(deck(seats), 13 * seats)
    cards.sort(key=lambda card: (card not in RED_NINES, card not in ("KH", "KS")))
    hands = tuple(tuple(cards[13 * seat : 13 * seat + 13]) for seat in range(seats))
    return start_round(1, hands, HouseRules(sets_on_restart=sets_on_restart))


def situation(hand: str, rivals_hold: int = 8, needs: int | None = None, gone: str = "", **fields):
    """Seat 0 of four is to lead or, if `needs` is given, to follow seat 3."""
    fields = {
        "rules": HouseRules(sets_on_restart=fields.pop("sets_on_restart", False)),
        "lacks": (0,) * 4,
        **fields,
    }
    round = Round(
        number=1,
        hands=(sort_hand(hand.split()), (), (), ()),
        turn=0,
        pile=tuple(Laid(card, RANK[card]) for card in gone.split()),
        next_rank=needs,
        last_to_lay=3 if needs else 0 if gone else None,
        **fields,
    )
    return Knowledge(round, (len(round.hand), *[rivals_hold] * 3), (0,) * 4)


def cards_of(level: str, known: Knowledge) -> str:
    return " ".join(card for card, _ in LEVELS[level](known))


@each_level
@pytest.mark.parametrize("sets_on_restart", [False, True])
@pytest.mark.parametrize("seats", range(MIN_SEATS, MAX_SEATS + 1))
def test_a_bot_can_take_over_at_any_moment(level, seats, sets_on_restart):
    rng = random.Random(seats)
    for start in dealt(seats, seats, sets_on_restart), hoarding_deal(seats, rng, sets_on_restart):
        for round in random_positions(start, rng):
            cards = LEVELS[level](told(round))
            after = script.lay_all(round, cards)
            assert after.is_over or can_end_turn(after)
            assert after.pile == (*round.pile, *cards)


@each_level
@pytest.mark.parametrize("seats", [4, 7, 16])
def test_changing_the_other_hands_does_not_change_the_play(level, seats):
    rng = random.Random(seats)
    changed = 0
    for round in random_positions(dealt(seats, "blind"), rng):
        others = [seat for seat in range(seats) if seat != round.turn]
        pool = [card for seat in others for card in round.hands[seat]]
        rng.shuffle(pool)
        hands = list(round.hands)
        for seat in others:
            hands[seat] = sort_hand(pool.pop() for _ in hands[seat])
        redealt = replace(round, hands=tuple(hands))
        changed += redealt != round
        assert told(redealt) == told(round)
        assert LEVELS[level](told(redealt)) == LEVELS[level](told(round))
    assert changed > 20


@pytest.mark.parametrize("seats", [4, 9, 16])
def test_the_search_is_bounded(seats, monkeypatch):
    weighed = Counter()
    value = standard.Judge.value

    def counting(judge, position):
        weighed[judge] += 1
        return value(judge, position)

    monkeypatch.setattr(standard.Judge, "value", counting)
    rng = random.Random(seats)
    for _ in range(50):
        standard.play(told(hoarding_deal(seats, rng, sets_on_restart=True)))
    # These hands use the whole search budget, except that one last position may be skipped because
    # there is no other to compare it with.
    assert standard.positions_per_turn(seats) - max(weighed.values()) in (0, 1)


def test_standard_is_the_default_and_has_a_weight_for_each_feature():
    assert LEVELS[DEFAULT_LEVEL] is standard.play
    assert tuple(WEIGHTS) == Features._fields


def test_easy_leads_its_highest_card_and_spends_a_red_nine_at_once():
    known = situation("2S 5S JS 9H")
    assert LEVELS["easy"](known) == (Laid("JS", 11), Laid("9H", 12))
    assert plain_play(known.round) == (Laid("2S", 2),)


@each_level
def test_a_bot_with_nothing_to_lay_passes(level):
    assert cards_of(level, situation("2S 8S KS", needs=5, gone="4H")) == ""


@each_level
def test_a_bot_with_only_red_nines_goes_out(level):
    assert cards_of(level, situation("9H 9D", needs=13, gone="QH")) == "9H 9D"


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        pytest.param(situation("3S 4S QS KS", gone="KH"), "QS KS 3S 4S", id="king first, then out"),
        pytest.param(situation("5S KS 9H", gone="KH"), "KS 5S 9H", id="red nine last, to double"),
        pytest.param(situation("6S 7S 9H", needs=5, gone="4H"), "9H 6S 7S", id="bridge to go out"),
        pytest.param(
            situation("2S 7S", gone="8H 8S 8D 8C"), "7S", id="lead up to a stop, to lead again"
        ),
        pytest.param(situation("AS 4S 7S", rivals_hold=1, gone="KH"), "AS", id="shed the ace"),
        pytest.param(
            situation("3S 7S 8S JS 9H", rivals_hold=11, needs=5, gone="4H"),
            "",
            id="keep a red nine while there is time",
        ),
        pytest.param(
            situation("AS 3S 7S JS QS 9H", rivals_hold=1, needs=5, gone="4H"),
            "9H",
            id="drop a red nine when a rival is about to go out",
        ),
        pytest.param(
            situation("2H 2S 2D 3S 5S 6S 7S 8H TS JS QH QS KS", rivals_hold=13),
            "2H 2S 2D 3S",
            id="open with a set",
        ),
        pytest.param(
            situation("4H 4S 4D 5S", gone="KH", sets_on_restart=True),
            "4H 4S 4D 5S",
            id="restart with a set",
        ),
        pytest.param(situation("4H 4S 4D 5S", gone="KH"), "4H 5S", id="no set without that rule"),
    ],
)
def test_standard_finds_the_play(known, expected):
    assert cards_of("standard", known) == expected


def test_standard_completes_a_set_that_a_leaver_began():
    known = situation("3H 3S 3D 4S 7S JS")
    assert cards_of("standard", known._replace(round=lay(known.round, "3H"))) == "3S 3D 4S"


def test_passes_show_who_will_lay_a_rank():
    def chance_of_laying_the_seven(lacks):
        known = situation("7S", needs=6, gone="5H", lacks=lacks)
        return forecast(position_in(known.round), read_odds(known)).mine[7]

    # Only seat 3, on the bot's right, can lay the 6, and the turn comes next to the bot.
    assert chance_of_laying_the_seven((0, 1 << 6, 1 << 6, 1 << 7)) == pytest.approx(1)
    # Only seat 1 can lay the 6, and the seats that may have the other 7s play before the bot.
    assert chance_of_laying_the_seven((0, 0, 1 << 6, 1 << 6)) < 0.4


@pytest.mark.parametrize(
    ("rival", "table", "games", "at_least"),
    [
        ("plain", script.Table(4, 4), 120, 0.5),
        ("easy", script.Table(4, 4), 60, 0.5),
        ("easy", script.Table(8, 3), 40, 0.25),
    ],
)
def test_standard_wins_at_least_twice_its_share(rival, table, games, at_least):
    shares = [
        script.share_of_win(standard.play, script.PLAYERS[rival], table, "test", game)
        for game in range(games)
    ]
    assert sum(shares) / games >= at_least


def test_the_interval_is_wilsons():
    assert script.interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert script.interval(0.0, 10) == pytest.approx((0.0, 0.2775), abs=1e-4)


def test_the_script_reports_each_match(capsys):
    script.main(["--games", "2", "--seats", "5", "--rounds", "1", "--sets-on-restart"])
    report = capsys.readouterr().out
    assert re.findall(r"^(.+): wins [\d.]+% of 2 games \(95% interval", report, re.MULTILINE) == [
        "standard against 4 plain",
        "standard against 4 easy",
        "easy against 4 plain",
    ]
    assert len(re.findall(r"mean \d+, p99 \d+, max \d+", report)) == 3


@pytest.mark.parametrize("argv", [["standard"], ["hard:plain"], ["--games", "0"], ["--seats", "3"]])
def test_the_script_refuses_bad_arguments(argv, capsys):
    with pytest.raises(SystemExit, match="2"):
        script.main(argv)
    assert "error: argument" in capsys.readouterr().err


def test_the_fit_writes_a_weights_module(tmp_path: Path):
    output = tmp_path / "weights.py"
    fit_bots.main(["--rounds", "12", "--steps", "3", "--output", str(output)])
    fitted = runpy.run_path(str(output))["WEIGHTS"]
    assert tuple(fitted) == Features._fields
    assert any(calm for calm, _ in fitted.values())
