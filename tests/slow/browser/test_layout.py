"""What /play looks like on small screens, and with awkward names."""

import itertools

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import (
    PEOPLE,
    RUN_DEAL,
    SEED,
    crowded_game,
    game,
    play_to_the_end,
    waiting_room,
)
from tests.slow.browser.visitor import LARGE_PHONE, PHONE, SMALL_PHONE
from tests.support.client import BOT, OPEN, ok
from tests.support.notation import OUT_IN_ONE

SIZES = [(320, 568), (375, 553), (390, 720), (568, 320), (844, 340), (1024, 640), (1280, 720)]
PARTS = ".plate, .middle > div, #table .notice, .status, #hand, #table > .buttons button"

BOXES = """parts => parts.filter(part => part.offsetWidth).map(part => (
    { name: part.id || part.className, ...part.getBoundingClientRect().toJSON() }
))"""
ARE_WHOLE = """parts => parts.every(part => part.scrollWidth <= part.clientWidth
    && part.getBoundingClientRect().right <= part.closest(".plate").getBoundingClientRect().right
)"""
ENDINGS = """parts => parts.map(part => getComputedStyle(part, "::after").content)"""
SMALLEST_TEXT = """parts => Math.min(...parts
    .filter(part => part.offsetWidth && [...part.childNodes].some(node => node.data?.trim()))
    .map(part => parseFloat(getComputedStyle(part).fontSize))
)"""


def overlap(one, other):
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
    return min(across, down) > 1


@pytest.mark.parametrize("seats", [4, 6, 16])
def test_the_whole_table_is_in_sight_and_nothing_covers_anything(api, sit, seats):
    players = [{"name": f"{number} {'W' * 60}"} for number in range(seats)]
    table = api.create(players, seed=SEED, options={"turn_seconds": 600})
    for _ in range(seats):
        table.take_turn()
    player = sit(table)
    player.wait_for_turn()
    player.context.set_offline(True)  # for a notice that stays
    expect(player.notice).to_be_visible()

    for width, height in SIZES:
        player.page.set_viewport_size({"width": width, "height": height})
        boxes = player.page.locator(PARTS).evaluate_all(BOXES)
        assert len(boxes) == seats + 9
        for box in boxes:
            is_inside = min(box["left"], box["top"], width - box["right"], height - box["bottom"])
            assert is_inside >= 0, (width, height, box)
        for one, other in itertools.combinations(boxes, 2):
            assert not overlap(one, other), (width, height, one, other)
        assert player.overflow() == 0


def test_no_text_on_the_smallest_table_is_under_twelve_pixels(api, sit):
    table = game(api, deal=RUN_DEAL)
    ok(table.play(0, "9H=12 KS AS"))
    bo = sit(table, 1, size=SIZES[0])
    expect(bo.page.locator(".stands-for")).to_have_text("as Q")
    assert bo.page.locator("#table *").evaluate_all(SMALLEST_TEXT) >= 12


def test_the_standings_show_every_round_on_a_phone(api, sit):
    table = game(api, [PEOPLE[0], BOT, BOT, BOT], rounds=6)
    scores = table.finish()["seats"][0]["round_scores"]
    ann = sit(table, size=PHONE)
    cells = ann.page.locator("#result .standings .own .rounds > *")
    expect(cells).to_have_text([str(score) for score in scores])
    for cell in cells.all():
        expect(cell).to_be_in_viewport(ratio=1)
    assert ann.overflow() == 0


@pytest.mark.parametrize("size", [SMALL_PHONE, LARGE_PHONE])
def test_the_rounds_of_a_default_game_stand_on_one_line(api, sit, size):
    table = game(api)
    play_to_the_end(table)
    cells = sit(table, size=size).page.locator("#result .standings .own .rounds > *")
    expect(cells).to_have_count(4)
    assert len({box["top"] for box in cells.evaluate_all(BOXES)}) == 1


def test_a_crowded_table_on_a_small_phone_shows_who_is_who_and_who_is_away(api, sit):
    table = crowded_game(api, "Maximiliane {}")
    ann = sit(table, size=SMALL_PHONE)
    words = ann.page.locator(".seat :is(.tag, .alert):visible")
    expect(words).to_have_text(["away", "removed", "you", "away"])
    assert words.evaluate_all(ARE_WHOLE)
    assert ann.page.locator(".seat .name:visible").evaluate_all(ENDINGS) == [
        f'"#{number}"' for number in range(2, 17)
    ]


def test_names_are_text_and_can_be_told_apart(api, sit):
    shown = {
        "<img src=x>&amp;": "<img src=x>&amp;",
        "Ann": "Ann#2",
        " ann\u200b": "ann\u200b#3",
        "\u3164\u2800 ": "Player 4",
        "\u202eمريم": "مريم",
        "You": "You#6",
        "W" * 64: "W" * 20 + "…",
    }
    seats = [*({"name": name} for name in shown), OPEN]
    table = api.create(seats, seed=SEED, options={"rounds": 1})
    player = sit(table, 1, size=PHONE)

    def check(selector, last):
        names = player.page.locator(selector)
        expect(names).to_have_count(8)
        assert sorted(names.all_text_contents()) == sorted([*shown.values(), last])
        assert player.page.locator("main img").count() == 0
        assert player.overflow() == 0

    check("#guests .name", "Open seat")
    table.join(name="👩‍👩‍👧")
    check(".seat .name", "👩‍👩‍👧")
    expect(player.status).to_contain_text("<img src=x>")
    table.finish()
    check("#result .standings .name", "👩‍👩‍👧")


def test_a_sentence_tells_two_players_of_one_name_apart(api, sit):
    table = game(api, [PEOPLE[0], PEOPLE[0], *PEOPLE[2:]], rounds=1)
    ok(table.play(0, OUT_IN_ONE))
    expect(sit(table, 1).page.locator("#result h1")).to_have_text("\u2068Ann\u2069 #1 wins")


def test_a_notice_leaves_the_top_bar_in_sight(api, sit):
    ann = sit(waiting_room(api, [PEOPLE[0], *[OPEN] * 15], deal=None), size=SIZES[0])
    expect(ann.button("Copy")).to_be_visible()
    ann.context.set_offline(True)
    expect(ann.notice).to_be_visible()
    bar, notice = ann.page.locator(".bar, #page-notice").evaluate_all(BOXES)
    assert not overlap(bar, notice)
    ann.button("Leave").scroll_into_view_if_needed()
    expect(ann.notice).to_be_in_viewport(ratio=1)
