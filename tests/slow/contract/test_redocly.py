import copy
import json

import pytest

from tests.slow.contract.breaks import ALLOWED, CONFIG, breaks_between
from tests.slow.contract.tools import CONTRACT_PATH
from tests.support.contract import CONTRACT
from tests.support.release import LATEST, checkout
from tests.support.servers import ROOT


@pytest.fixture
def breaks_of(node, tmp_path):
    """Applies a change to a copy of the contract, and returns the breaking changes found."""

    def compare(change):
        contract = copy.deepcopy(CONTRACT)
        change(contract["components"]["schemas"], contract["paths"])
        (tmp_path / "changed.json").write_text(json.dumps(contract))
        return breaks_between(node, CONTRACT_PATH, tmp_path / "changed.json", tmp_path)

    return compare


def test_lint_finds_nothing(node):
    assert "is valid" in node.run("redocly", "lint", CONTRACT_PATH, *CONFIG)


def test_the_contract_breaks_only_what_the_changelog_gives_an_upgrade_step_for(node, tmp_path):
    released = checkout(LATEST, tmp_path) / "openapi/openapi.json"
    found = breaks_between(node, released, CONTRACT_PATH, tmp_path)
    assert found == ALLOWED.keys()
    latest = (ROOT / "docs/changelog.md").read_text().split("\n## ")[1]
    assert [words for words in ALLOWED.values() if words not in latest] == []


def test_each_kind_of_break_is_found_and_a_new_field_or_known_value_is_none(breaks_of):
    def change(schemas, paths):
        del schemas["Seat"]["properties"]["card_count"]
        schemas["Seat"]["required"].remove("card_count")
        del schemas["PlayRequest"]["properties"]["end_turn"]
        hints = schemas["OptionsRequest"]["properties"]["hints"]
        hints["description"] = hints["description"].replace("false", "true")
        paths["/v1/games"]["post"]["responses"]["409"]["x-problem-codes"].append("game_full")
        paths["/v1/games"]["get"]["x-callers"].remove("apiKey")
        schemas["KnownEventType"]["enum"].append("avatar_changed")
        schemas["Seat"]["properties"]["avatar"] = {"type": "string"}

    found = " ".join(breaks_of(change))
    for named in ("card_count", "end_turn", "OptionsRequest.hints", "createGame refuses with game"):
        assert named in found
    assert "listGames is closed to apiKey" in found
    assert "avatar" not in found
