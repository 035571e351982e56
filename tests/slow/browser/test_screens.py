"""Every screen and dialog of /play, checked with axe-core and for the size of touch targets."""

import pytest
from playwright.sync_api import expect

from tests.slow.browser.tables import (
    PEOPLE,
    a_pass_and_then_another,
    address,
    crowded_game,
    let_pass,
    play_to_the_end,
    position,
    sandbox,
    waiting_room,
)
from tests.slow.browser.visitor import DESKTOP, LARGE_PHONE, SMALL_PHONE
from tests.slow.contract.node import install
from tests.support.client import BOT, OPEN, ok

THUMB_PX = 44
LARGE_TEXT = "150%"

SERIOUS_FAULTS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`))"""
# Cards (`.slot`) are exempt, because thirteen of them must fit across the screen.
SMALL_CONTROLS = """least => [...document.querySelectorAll("button:not(.slot), .button, select")]
    .filter(one => one.offsetWidth && Math.min(one.offsetWidth, one.offsetHeight) < least)
    .map(one => one.id || one.textContent)"""
CUT_OFF = """() => [...document.querySelectorAll("button:not(.slot), .button, .notice > span")]
    .filter(one => one.offsetWidth)
    .filter(one => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight
        || one.getBoundingClientRect().left < 0 || one.getBoundingClientRect().right > innerWidth)
    .map(one => one.id || one.textContent)"""
PLACES = "all => all.map(one => one.id)"


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    install(folder, "axe-core")
    return (folder / "node_modules/axe-core/axe.min.js").read_text()


def tour(api, instance, visit, sit):
    """Open each screen and dialog in turn, and yield the visitor who sees it, and its id."""
    room = waiting_room(api, [*PEOPLE[:2], OPEN, BOT], listed=True)
    ann = sit(room, is_host=True)
    yield ann, "waiting"
    ann.tap(ann.page.locator("#guests button").first)
    yield ann, "confirm"
    ann.tap("Go back", "Continue on another device")
    yield ann, "device"
    ann.page.goto(f"{instance.url}/play")
    expect(ann.page.locator("#own-games li")).to_have_count(1)
    ann.tap(ann.text("Options"))
    yield ann, "start"
    ann.tap("Rules")
    yield ann, "rules"
    ann.tap("Close")
    yield visit(address(room)), "waiting"
    private = waiting_room(api, [*PEOPLE[:2], OPEN, BOT], spectators=False)
    ok(private.leave(1, private.host), 204)
    yield sit(private, 1), "waiting"

    ann.page.goto(f"{instance.url}/play#lesson=5")
    ann.wait_for_turn()
    yield ann, "table"
    ann.take_turn()
    yield ann, "lesson"
    ann.page.goto(f"{instance.url}/play#lesson=6")
    yield ann, "message"

    table = position(api, "", "2S 5S 9H KS", "QH", "8H", "JH", turn_seconds=60, break_seconds=60)
    ann = sit(table, is_host=True)
    ann.tap(ann.card("9H"))
    yield ann, "rank-choice"
    ann.tap("Keep it")
    ann.context.set_offline(True)
    ann.tap(ann.card("5S"))
    expect(ann.notice).to_be_visible()
    yield ann, "table"
    ann.context.set_offline(False)
    let_pass(table, 60)
    for name in ("menu", "history"):
        ann.tap(name.title())
        yield ann, name
        ann.tap("Close")
    ann.page.evaluate("haste.lingers = true")
    sandbox(table, "autoplay", until="round_end")
    yield ann, "finale"
    ann.tap("See the scores")
    yield ann, "scores"
    ann.page.evaluate("haste.lingers = false")
    play_to_the_end(table)
    yield ann, "result"
    ann.tap(ann.link("Replay"))
    yield ann, "replay"

    ann = sit(a_pass_and_then_another(api))
    ann.wait_for_turn()
    ann.send()
    expect(ann.button("Pass again")).to_be_visible()
    yield ann, "table"

    crowd = crowded_game(api)
    yield visit(address(crowd)), "table"
    ann = sit(crowd, is_host=True)
    yield ann, "table"
    ann.tap("Menu")
    yield ann, "menu"


def faults_of(visitor, axe):
    page = visitor.page
    page.evaluate(axe)
    for size in (DESKTOP, LARGE_PHONE, SMALL_PHONE):
        page.set_viewport_size({"width": size[0], "height": size[1]})
        yield from page.evaluate(SERIOUS_FAULTS)
        yield from (f"too small: {name}" for name in page.evaluate(SMALL_CONTROLS, THUMB_PX))
    for text_size in (LARGE_TEXT, "100%"):
        page.evaluate("size => { document.documentElement.style.fontSize = size; }", text_size)
        yield from (f"cut off at {text_size}: {name}" for name in page.evaluate(CUT_OFF))
        if visitor.overflow():
            yield f"scrolls sideways at {text_size}"


def test_every_screen_can_be_read_and_pressed(api, instance, visit, sit, axe):
    faults, seen = [], set()
    for visitor, place in tour(api, instance, visit, sit):
        expect(visitor.page.locator(f"#{place}")).to_be_visible()
        faults += [f"{place}: {fault}" for fault in faults_of(visitor, axe)]
        seen.add(place)
    assert not faults, "\n".join(faults)
    assert seen == set(visitor.page.locator("main > section, dialog").evaluate_all(PLACES))
