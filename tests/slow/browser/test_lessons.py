"""The tutorial."""

from playwright.sync_api import expect

from tests.slow.browser.tables import PEOPLE, address, waiting_room
from tests.slow.browser.visitor import SMALL_PHONE
from tests.support.client import OPEN
from tests.support.waiting import wait_until

SOLUTIONS = {
    "A run": "5S 6H 7C",
    "A set": "3S 3H 3C",
    "A king": "QS KH AC",
    "A red nine": "9H 7S 8C",
    "Going out": "TS JH 9D",
}


def lay(player, cards):
    player.tap(*map(player.card, cards.split()))
    player.send()


def test_a_first_visitor_takes_five_lessons_that_leave_nothing_behind(api, instance, visit):
    ann = visit(f"{instance.url}/play", size=SMALL_PHONE)
    games = []
    ann.page.on("request", lambda sent: sent.url.endswith("/plays") and games.append(sent.url))
    onward = ann.link("Start the lessons")
    for number, (title, cards) in enumerate(SOLUTIONS.items(), 1):
        ann.tap(onward)
        expect(ann.page.locator("#round:visible")).to_have_text(f"Lesson {number} of 5")
        expect(ann.page.locator("#task")).to_be_in_viewport(ratio=1)
        expect(ann.play_button).to_be_in_viewport(ratio=1)
        lay(ann, cards)
        expect(ann.heading(f"{title}: well done")).to_be_visible()
        onward = ann.link("Next lesson")
    expect(ann.text("A red nine as the last card doubles")).to_be_visible()

    ann.tap(ann.link("Play a game"))
    expect(ann.link("Learn in five lessons")).to_be_visible()
    expect(ann.text("New to the game?")).to_be_hidden()
    assert (ann.tickets(), len(games)) == ([], 5)
    wait_until(
        lambda: {api.get(url.removesuffix("/plays")).status_code for url in games} == {404},
        "the lessons' games to be deleted",
    )


def test_suggest_solves_each_lesson(instance, visit):
    ann = visit("about:blank")
    for number, title in enumerate(SOLUTIONS, 1):
        ann.page.goto(f"{instance.url}/play#lesson={number}")
        expect(ann.page.locator("#round:visible")).to_have_text(f"Lesson {number} of 5")
        ann.take_turn()
        expect(ann.heading(f"{title}: well done")).to_be_visible()


def test_a_lesson_that_is_missed_can_be_tried_again_or_skipped(instance, visit):
    ann = visit(f"{instance.url}/play#lesson=4")
    ann.send()  # a pass
    expect(ann.heading("That is allowed, but")).to_be_visible()
    ann.tap("Try again")
    ann.wait_for_turn()
    ann.tap(ann.link("Skip"))
    expect(ann.button("Play against bots")).to_be_visible()
    ann.page.goto(f"{instance.url}/play#lesson=6")
    expect(ann.heading("There is no such lesson")).to_be_visible()


def test_an_invited_newcomer_is_offered_the_lessons_once(api, instance, visit):
    bo = visit(address(waiting_room(api, [PEOPLE[0], OPEN, OPEN, OPEN])))
    expect(bo.link("Start the lessons")).to_have_attribute("target", "_blank")
    bo.tap("Not now")
    expect(bo.text("New to the game?")).to_be_hidden()
    again = bo.new_tab(f"{instance.url}/play")
    expect(again.button("Play against bots")).to_be_visible()
    expect(again.text("New to the game?")).to_be_hidden()
