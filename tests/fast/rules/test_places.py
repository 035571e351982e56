import random

import pytest

from rednines.rules.house_rules import STANDARD_RULES
from rednines.rules.places import Standing, places
from rednines.rules.values import replace


def placed(*standings, rules=STANDARD_RULES):
    """Return the places as text such as "1 1 3 4*", where a star marks a forfeit."""
    return " ".join(f"{one.number}{'*' * one.forfeited}" for one in places(standings, rules))


def test_equal_totals_share_a_place_and_the_next_is_skipped():
    assert placed(*map(Standing, (30, 12, 45, 12))) == "3 1 4 1"


@pytest.mark.parametrize(
    ("own", "missed", "expected"), [(0, 0, "1 2"), (3, 3, "1 2"), (3, 4, "2* 1"), (0, 1, "2* 1")]
)
def test_an_absentee_missed_more_than_half(own, missed, expected):
    assert placed(Standing(0, own, missed), Standing(99)) == expected


def test_all_who_forfeit_share_the_next_place():
    left = Standing(2, left_at=9), Standing(3, missed_turns=9, left_at=7)
    absent = Standing(4, missed_turns=1), Standing(5, missed_turns=9)
    assert placed(*left, *absent, Standing(900), Standing(900)) == "3* 3* 3* 3* 1 1"


def test_if_every_seat_has_forfeited_only_the_earlier_versions_have_places():
    standings = Standing(0, left_at=1), Standing(1, missed_turns=9)
    found = [placed(*standings, rules=replace(STANDARD_RULES, version=n)) for n in (1, 2, 3)]
    assert found == ["1 2", "2* 1*", ""]


def test_the_second_version_of_the_rules_has_groups_and_an_order_within_each():
    stalled = Standing(0, stalled_at=5), Standing(1, missed_turns=9, stalled_at=8)
    left = Standing(2, left_at=9), Standing(3, missed_turns=9, left_at=7)
    absent = Standing(4, missed_turns=1), Standing(5, missed_turns=9)
    rules = replace(STANDARD_RULES, version=2)
    assert placed(*stalled, *left, *absent, Standing(900), rules=rules) == "7* 6* 4* 5* 2* 2* 1"


def test_the_first_version_of_the_rules_goes_by_total_alone():
    standings = Standing(0, left_at=1), Standing(1, missed_turns=9), Standing(1, stalled_at=1)
    assert placed(*standings, rules=replace(STANDARD_RULES, version=1)) == "1 2 2"


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("seed", range(20))
def test_nobody_who_forfeited_places_level_with_or_above_somebody_who_did_not(seed, version):
    chance = random.Random(seed)

    def standing():
        left_at, stalled_at = (chance.choice([None, None, chance.randrange(5)]) for _ in range(2))
        return Standing(*(chance.randrange(4) for _ in range(3)), left_at, stalled_at)

    standings = [standing() for _ in range(chance.randint(4, 16))]
    found = places(standings, replace(STANDARD_RULES, version=version))
    if version == 3 and all(one.left_at is not None or one.is_absent for one in standings):
        assert found == []
    else:
        assert min(found).number == 1
    for one in found:
        assert one.number == 1 + sum(other.number < one.number for other in found)
        assert one.forfeited or all(other.number > one.number for other in found if other.forfeited)
