"""The API guides mention everything in the contract, and their examples work."""

import json
import re

import pytest

from rednines.table.events import FACTS
from tests.support.client import ok
from tests.support.contract import CONTRACT, OPERATIONS
from tests.support.manual import sample
from tests.support.servers import ROOT

SCHEMAS = CONTRACT["components"]["schemas"]
FIRST_FIVE = ["createGame", "joinGame", "getGame", "submitPlay", "streamGame"]


def page(name):
    return (ROOT / "docs" / name).read_text()


def table_in(name, header):
    """Map the first cell of each row of the table to the names in the row's other cells."""
    rows = page(name).partition(f"| {header} |")[2].partition("\n\n")[0].splitlines()[2:]
    return {row.split("|")[1].strip(): re.findall(r"`(\w+)`", row) for row in rows}


def test_the_page_and_the_contracts_introduction_start_with_what_a_front_end_needs():
    for text in (page("api.md"), CONTRACT["info"]["description"]):
        named = [name for name in re.findall(r"`(\w+)`", text) if name in OPERATIONS]
        assert named[:5] == FIRST_FIVE
    assert f"[other {len(OPERATIONS) - 5}]" in page("api.md")


def test_every_operation_event_and_option_is_listed():
    by_tag = {}
    for name, (method, path, operation) in OPERATIONS.items():
        if path.startswith("/v1/sandbox/"):
            route = f"{method} {path.removeprefix('/v1/sandbox').replace('game_id', 'id')}"
            assert f"| `{route}` |" in page("testing.md")
        if name not in FIRST_FIVE:
            by_tag.setdefault(operation["tags"][0], set()).add(name)
    listed = table_in("api.md", "In the contract, under")
    assert {tag: set(names) for tag, names in listed.items()} == by_tag

    types = SCHEMAS["GameEvent"]["properties"]["type"]["description"]
    rows = (re.findall(r"\w+", row) for row in types.splitlines() if row.startswith("- "))
    assert {type: tuple(facts) for type, *facts in rows} == FACTS

    options = {name for names in table_in("tables.md", "To choose").values() for name in names}
    assert options == set(SCHEMAS["GameOptions"]["properties"])


def leading_with(api, *hand):
    seats = [{"hand": cards} for cards in (hand, ["2C"], ["3C"], ["4C"])]
    return api.create(position={"seats": seats})


@pytest.mark.samples
def test_the_play_is_accepted(api):
    table = leading_with(api, "3S", "9H", "KD")
    play = json.loads(sample("api.md", "Playing", "json"))
    assert table.post("/plays", table.tokens[0], play).json()["code"] == "stale_version"
    play["expected_version"] = table.view()["version"]
    assert ok(table.post("/plays", table.tokens[0], play))["round"]["pile"][-1] == play["cards"][-1]


@pytest.mark.samples
def test_the_problem_is_the_one_that_the_service_gives(api):
    problem = leading_with(api, "5S", "6S", "KD").play(0, "5S").json()
    assert problem.items() >= json.loads(sample("api.md", "Errors", "json")).items()


@pytest.mark.samples
def test_the_options_for_friends_make_a_game(api):
    options = json.loads(sample("tables.md", "Options", "json"))
    assert api.create(options=options).view()["options"].items() >= options.items()
