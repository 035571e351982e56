"""Stock Firefox, which Playwright cannot drive."""

import shutil
import subprocess

import pytest
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from rednines.server.programs import install
from tests.slow.browser.streams import check_compressed_streams
from tests.slow.browser.visitor import NOTE_REFUSED_TAPS
from tests.support.client import ok
from tests.support.programs import not_run, require
from tests.support.waiting import wait_until

NOTE_ERRORS = """
    window.errors = [];
    for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
        addEventListener(type, (event) => errors.push(`${type}: ${event.message ?? event.reason}`));
"""
NEXT_STEP = """
    if (document.body.dataset.screen === "result") return "over";
    const isBusy = document.querySelector("[aria-busy]");
    return !isBusy && document.body.classList.contains("your-turn") && "play";
"""


@pytest.fixture(scope="module")
def firefox():
    options = FirefoxOptions()
    options.binary_location = require("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("network.proxy.type", 0)
    try:
        driver = shutil.which("geckodriver") or str(install("geckodriver") / "geckodriver")
    except (OSError, subprocess.SubprocessError):
        not_run("geckodriver is not on PATH, and conda-forge's did not install")
    # With the driver's path given, Selenium downloads nothing.
    with Firefox(options, FirefoxService(driver)) as browser:
        yield browser


def test_a_game_against_bots_in_firefox(firefox, instance):
    def find(selector):
        return wait_until(lambda: firefox.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def tap(selector):
        def is_taken():
            find(selector).click()
            return not firefox.execute_script("return window.tapWasRefused")

        wait_until(is_taken, f"a tap on {selector} to be taken")

    firefox.get(f"{instance.url}/play")
    firefox.execute_script(NOTE_REFUSED_TAPS + NOTE_ERRORS)
    tap("#start:not([hidden]) summary")
    Select(find("[name=rounds]")).select_by_visible_text("1")
    Select(find("[name=pace]")).select_by_visible_text("No pauses")
    tap("[value=bots]")
    tap("#hand .fits:not(:has([data-card^='9']))")
    find("#pile .private")
    tap("#take-back")

    while wait_until(lambda: firefox.execute_script(NEXT_STEP), "a turn") == "play":
        tap("#hint")
        find("#hint:not([aria-busy])")
        tap(":is(#play, #pass, #pass-again)[aria-disabled=false]")

    game = ok(instance.api.get(f"/v1/games/{firefox.current_url.partition('#game=')[2]}"))
    assert game["status"] == "finished"
    cells = firefox.find_elements(By.CSS_SELECTOR, "#result .standings td.total")
    totals = [cell.get_property("textContent") for cell in cells]
    assert totals == [str(score) for score in sorted(seat["score"] for seat in game["seats"])]
    assert firefox.execute_script("return errors") == []


def test_a_compressed_stream_holds_back_no_message_in_firefox(firefox, servers, redis):
    def open_page(url):
        firefox.get(url)
        return lambda code: firefox.execute_script(f"return {code}")

    check_compressed_streams(servers, redis, open_page)
