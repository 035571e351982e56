import json
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.slow.browser.visitor import DESKTOP, NOTE_REFUSED_TAPS, PLAIN_HOST, Visitor
from tests.support.programs import require

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    """One browser per module, not per session: Playwright runs an event loop until it stops."""
    program = require("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a page in a new profile. A script error or a breach of the CSP fails the test."""
    contexts, errors = [], []

    def open_page(url, size=DESKTOP, tickets=()):
        origin = "/".join(url.split("/")[:3])
        stored = [{"name": "rednines.games", "value": json.dumps(tickets)}]
        context = browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            has_touch=True,
            reduced_motion="reduce",
            storage_state={"origins": [{"origin": origin, "localStorage": stored}] * bool(tickets)},
        )
        context.add_init_script(NOTE_REFUSED_TAPS)
        context.add_init_script(path=Path(__file__).with_name("haste.js"))
        contexts.append(context)
        visitor = Visitor(context, errors)
        visitor.page.goto(url)
        return visitor

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def sit(visit):
    """Opens /play as the holder of a seat in a game that was made through the API."""

    def take_seat(table, seat=0, url=None, is_host=False, **options):
        url = url or str(table.api.base_url).rstrip("/")
        link = f"{url}/play#game={table.id}"
        if not is_host:
            return visit(f"{link}&token={table.tokens[seat]}", **options)
        ticket = {"id": table.id, "token": table.tokens[seat], "hostToken": table.host}
        return visit(link, tickets=[ticket], **options)

    return take_seat
