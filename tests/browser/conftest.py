import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.visitor import PLAIN_HOST, Visitor
from tests.support.programs import require

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running until it stops."""
    program = require("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens a page in a new profile. A script error or a breach of the CSP fails the test."""
    visitors = []

    def open_page(url, **options):
        visitors.append(Visitor(browser, **options))
        visitors[-1].page.goto(url)
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    assert [error for visitor in visitors for error in visitor.errors] == []


@pytest.fixture
def sit(visit):
    """Opens /play as the holder of a seat in a game that was made through the API."""

    def take_seat(table, seat=0, url=None, **options):
        url = url or str(table.api.base_url).rstrip("/")
        games = [{"id": table.id, "token": table.tokens[seat]}]
        return visit(f"{url}/play#game={table.id}", kept={"games": games}, origin=url, **options)

    return take_seat
