import copy
import json

import pytest

from tests.contract.tools import CONTRACT_PATH, OPENAPI
from tests.support.contract import CONTRACT

CONFIG = ("--config", OPENAPI / "redocly.yaml")


def compare(node, old, new, status):
    return node.run("redocly", "diff", old, new, *CONFIG, "--fail-on", "major", status=status)


@pytest.fixture
def changed(tmp_path):
    def write(change):
        contract = copy.deepcopy(CONTRACT)
        change(contract["components"]["schemas"])
        path = tmp_path / "changed.json"
        path.write_text(json.dumps(contract))
        return path

    return write


def test_lint_finds_nothing(node):
    assert "is valid" in node.run("redocly", "lint", CONTRACT_PATH, *CONFIG)


def test_the_contract_breaks_nothing_that_the_last_release_promised(node):
    compare(node, OPENAPI / "baseline.json", CONTRACT_PATH, status=0)


def test_a_removed_field_is_a_breaking_change(node, changed):
    def remove(schemas):
        del schemas["Seat"]["properties"]["card_count"]
        schemas["Seat"]["required"].remove("card_count")

    assert "card_count" in compare(node, CONTRACT_PATH, changed(remove), status=1)


def test_a_removed_request_field_is_a_breaking_change(node, changed):
    def remove(schemas):
        del schemas["PlayRequest"]["properties"]["end_turn"]

    assert "end_turn" in compare(node, CONTRACT_PATH, changed(remove), status=1)


def test_a_new_field_is_not(node, changed):
    def add(schemas):
        schemas["Seat"]["properties"]["avatar"] = {"type": "string"}

    assert "avatar" in compare(node, CONTRACT_PATH, changed(add), status=0)


def test_the_lock_file_names_no_registry():
    packages = json.loads((OPENAPI / "package-lock.json").read_text())["packages"]
    del packages[""]
    assert all("integrity" in one and "resolved" not in one for one in packages.values())
