"""A person at the page, in a browser profile of their own."""

from contextlib import contextmanager

from playwright.sync_api import expect

# Loopback under a name that the browser does not treat as secure.
PLAIN_HOST = "table.test"
DESKTOP, PHONE, SMALL_PHONE = (1280, 720), (360, 740), (320, 568)
LARGE_PHONE = (390, 720)
DOUBLE_TAP_MS = 150

# The page stops a premature tap in a listener on the window, so that tap never reaches the
# document.
NOTE_REFUSED_TAPS = """
    addEventListener("click", () => (window.tapWasRefused = true), true);
    document.addEventListener("click", () => (window.tapWasRefused = false), true);
"""


class Visitor:
    """One tab. Tabs with the same `context` share their storage and their connections."""

    def __init__(self, context, errors):
        self.context, self._errors = context, errors
        page = self.page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", self._note)
        self.hand = page.locator("#hand button")
        self.playable = page.locator("#hand .fits")
        self.chosen = page.locator("#hand [aria-pressed=true]")
        self.pile = page.locator("#pile .card")
        self.play_button = page.locator("#play")
        self.pass_button = page.locator("#pass")
        self.status = page.locator("#table .whose")
        self.prompt = page.locator("#prompt")
        self.notice = page.locator(".notice:visible").first
        self.history = page.locator("aside .history")
        self.dialog = page.locator("dialog[open]")

    def _note(self, message):
        # The browser also logs each failed request, which the page is meant to survive.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self._errors.append(message.text)

    def new_tab(self, url):
        tab = Visitor(self.context, self._errors)
        tab.page.goto(url)
        return tab

    @property
    def game_id(self):
        self.page.wait_for_url("**#game=*")
        return self.page.url.partition("#game=")[2]

    def button(self, name):
        """Find a button, in the open dialog if there is one: the page behind it takes no taps."""
        front = self.page.locator("dialog[open], body:not(:has(dialog[open]))")
        return front.get_by_role("button", name=name, exact=isinstance(name, str))

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def heading(self, name):
        return self.page.get_by_role("heading", name=name)

    def text(self, text):
        return self.page.get_by_text(text).locator("visible=true")

    def card(self, card):
        return self.hand.filter(has=self.page.locator(f"[data-card='{card}']"))

    def seat(self, number):
        return self.page.locator(f".seat[data-seat='{number}']")

    def cards(self, among=None):
        faces = (among or self.hand).locator("[data-card]")
        return faces.evaluate_all("faces => faces.map(face => face.dataset.card)")

    def _locate(self, target):
        return self.button(target) if isinstance(target, str) else target

    def tap(self, *targets):
        """Tap each target, a button's name or a locator, as a player who has looked at it first."""
        for target in targets:
            self._locate(target).click()

    @contextmanager
    def in_haste(self, ms=DOUBLE_TAP_MS):
        """Each press comes a moment after the one before, with no look at what has changed."""
        self.page.evaluate(f"haste.after = {ms}")
        yield
        self.page.evaluate("haste.after = null")

    def touch(self, target):
        """Touch the target, whether or not it is enabled."""
        expect(self._locate(target)).to_be_visible()
        self.page.evaluate("window.tapWasRefused = null")
        self._locate(target).tap(force=True)
        self.page.wait_for_function("window.tapWasRefused !== null")

    def double_tap(self, target, then=None):
        """The second touch lands on the same control, or on one that the first brings up."""
        self.touch(target)
        with self.in_haste():
            self.touch(then or target)

    def enter_name(self, name):
        self.page.get_by_role("textbox", name="Your name").fill(name)

    def choose(self, **options):
        self.tap(self.text("Options"))
        for name, value in options.items():
            self.page.locator(f"select[name={name}]").select_option(str(value))

    def join(self, name):
        self.page.locator("#join").get_by_label("Your name").fill(name)
        self.tap("Join")
        expect(self.page.locator("#join")).to_be_hidden()

    def wait_for_turn(self):
        expect(self.status).to_contain_text("Your turn")

    def send(self):
        """Presses Play or Pass, and waits until the page has drawn the answer."""
        button = self.page.locator(":is(#play, #pass, #pass-again)[aria-disabled=false]")
        with self.page.expect_response("**/plays") as answer:
            self.tap(button)
        assert answer.value.ok
        expect(self.page.locator("button[aria-busy]")).to_have_count(0)

    def take_turn(self):
        """Plays the turn that the page suggests."""
        self.wait_for_turn()
        self.tap(self.page.locator("#hint"))
        expect(self.page.locator("#hint")).not_to_have_attribute("aria-busy", "true")
        self.send()

    def hide(self, is_hidden=True):
        """Puts the tab in the background. A headless browser shows every tab, so this pretends."""
        self.page.evaluate(
            """value => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            is_hidden,
        )

    @contextmanager
    def locked(self):
        """As on a locked phone: the tab is hidden, and then the browser stops running it."""
        browser = self.context.new_cdp_session(self.page)
        self.hide()
        browser.send("Page.setWebLifecycleState", {"state": "frozen"})
        yield
        browser.send("Page.setWebLifecycleState", {"state": "active"})
        self.hide(False)

    def tickets(self):
        return self.page.evaluate("JSON.parse(localStorage['rednines.games'] ?? '[]')")

    def overflow(self):
        """How far the page, or an open dialog, can be scrolled sideways."""
        return self.page.locator("html, dialog[open]").evaluate_all(
            "all => Math.max(...all.map(one => one.scrollWidth - one.clientWidth))"
        )
