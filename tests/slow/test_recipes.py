"""The recipes of docs/contributing.md, applied to a copy of the source."""

import json
import shutil
import subprocess
import textwrap

import pytest

from tests.support.client import BOT, HUMAN, code, ok
from tests.support.manual import samples
from tests.support.notation import QUICK_DEAL
from tests.support.onlooker import millis
from tests.support.release import command_of, start_release
from tests.support.servers import ROOT, environment

pytestmark = pytest.mark.samples

RECIPES = ("Add a house rule", "Add a command", "Add a stored field")
# Edits that add a house rule whose value is a text, to show that the recipe works for texts too.
A_TEXT = """
--- rules/house_rules.py
     sets_on_restart: bool = False
+    motto: str = ""
""", """
--- api/schemas/options.py
     hints = Flag("Allow `getHint`. Default false.")
+    motto = Text("The table's motto.", (0, 20))
""", """
--- api/schemas/options.py
+from rednines.api.schemas.request_fields import Text
 from rednines.bots import LEVELS
"""  # fmt: skip


def apply(diff, package):
    header, *lines = textwrap.dedent(diff).strip("\n").split("\n")
    old, new = ("".join(f"{one[1:]}\n" for one in lines if one[0] != sign) for sign in "+-")
    file = package / header.removeprefix("--- ")
    assert file.read_text().count(old) == 1, header
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module")
def changed(module_servers):
    folder = module_servers.folder("source")
    shutil.copytree(ROOT / "service", folder / "service")
    diffs = [one for recipe in RECIPES for one in samples("contributing.md", recipe, "diff")]
    for diff in (*diffs, *A_TEXT):
        apply(diff, folder / "service/rednines")
    return folder


@pytest.fixture(scope="module")
def api(module_servers, changed):
    return start_release(module_servers, changed, module_servers.redis()).api


def rednines(source, *arguments, stdin=None):
    command = command_of(source, *arguments)
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment())


def test_a_choice_and_a_text_are_published_as_what_they_are(changed):
    schemas = json.loads(rednines(changed, "openapi").stdout)["components"]["schemas"]
    for name in ("OptionsRequest", "GameOptions"):
        fields = schemas[name]["properties"]
        assert "string" in fields["motto"]["type"]
        assert "integer" not in json.dumps(fields["lead"])
    assert ["any", "lowest"] in [schema.get("enum") for schema in schemas.values()]


def test_a_choice_changes_which_cards_may_be_laid_and_the_record_verifies(api, changed):
    options = {"rounds": 2, "lead": "lowest", "motto": "Low first"}
    table = api.create([HUMAN, BOT, {"kind": "bot"}, BOT], options=options, first_deal=QUICK_DEAL)
    assert table.view(0)["you"]["playable"] == [{"card": "AS", "as_rank": 1}]
    assert code(table.play(0, "2S", end_turn=False)) == "out_of_sequence"

    game = table.finish()

    assert options.items() <= game["options"].items()
    assert sum(seat["passes"] for seat in game["seats"]) == "".join(table.story()).count("passed")
    record = table.get("/record").text
    assert rednines(changed, "verify", "-", stdin=record).returncode == 0


def test_a_record_that_breaks_the_choice_is_not_sound(api, changed):
    table = api.create(options={"rounds": 1}, first_deal=QUICK_DEAL)
    ok(table.play(0, "2S", end_turn=False))
    table.manage("/abort")
    record = table.get("/record").text
    claimed = record.replace('"lead":"any"', '"lead":"lowest"')
    verdicts = [rednines(changed, "verify", "-", stdin=one).returncode for one in (record, claimed)]
    assert verdicts == [0, 1]


def test_the_new_command_works(api):
    table = api.create(options={"turn_seconds": 60})
    deadline = table.view()["round"]["deadline"]
    assert code(table.post("/extend", table.host, {"seconds": 0})) == "invalid_request"
    extended = ok(table.post("/extend", table.host, {"seconds": 30}))
    assert millis(extended["round"]["deadline"]) == millis(deadline) + 30_000
    assert table.story()[-1] == "turn_extended 0"
