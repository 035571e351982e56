"""A person at the page, in a browser profile of their own."""

import json

from playwright.sync_api import expect

# Loopback under a name that the browser does not treat as secure.
PLAIN_HOST = "table.test"
DESKTOP, PHONE = {"width": 1100, "height": 720}, {"width": 360, "height": 740}

_READY = "#table:not([hidden], [aria-busy=true]) #play-suggested[aria-disabled=false]"


class Visitor:
    def __init__(self, browser, kept=None, origin=None, viewport=DESKTOP, motion="reduce"):
        stored = [
            {"name": f"rednines.{name}", "value": json.dumps(value)}
            for name, value in ({"pace": "0"} | kept if kept else {}).items()
        ]
        origins = [{"origin": origin, "localStorage": stored}] if stored else []
        context = browser.new_context(
            viewport=viewport, reduced_motion=motion, storage_state={"origins": origins}
        )
        self.page, self.errors = context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("console", self._note)
        self.hand = self.page.get_by_role("toolbar", name="Your hand").get_by_role("button")
        self.playable = self.page.locator("#hand [aria-disabled=false]")
        self.pile = self.page.locator("#pile").get_by_role("img")
        self.log = self.page.locator("#log")
        self.scores = self.page.locator("#scores")

    def _note(self, message):
        # The browser also logs each failed request, which the page is meant to survive.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.errors.append(message.text)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def heading(self, name):
        return self.page.get_by_role("heading", name=name)

    def enter_name(self, name):
        self.page.get_by_role("textbox", name="Your name").fill(name)

    def choose(self, **options):
        self.page.get_by_text("Options", exact=True).click()
        for name, value in options.items():
            self.page.locator(f"select[name={name}]").select_option(str(value))

    def set_pace(self, label):
        self.page.locator("#pace").select_option(label=label)

    def cards(self):
        return self.hand.evaluate_all("cards => cards.map(card => card.firstChild.dataset.card)")

    def wait_for_turn(self):
        expect(self.page.locator(_READY)).to_be_attached()

    def press(self, target):
        """Click something that plays, and wait until the page has the answer."""
        with self.page.expect_response("**/plays") as answer:
            target.click()
        assert answer.value.ok
        expect(self.page.locator("#table")).to_have_attribute("aria-busy", "false")

    def overflow(self):
        """How far the page, or an open dialog, can be scrolled sideways."""
        return self.page.locator("html, dialog[open]").evaluate_all(
            "all => Math.max(...all.map(one => one.scrollWidth - one.clientWidth))"
        )
