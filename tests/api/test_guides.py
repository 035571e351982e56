"""The guides to the API name all that the contract has, and their examples work."""

import json
import re
import subprocess

from rednines.table.events import FACTS
from tests.support.client import BOT, HUMAN
from tests.support.contract import CONTRACT, OPERATIONS, check_document
from tests.support.programs import require
from tests.support.servers import ROOT, environment


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.M | re.S)


def test_every_route_event_and_option_has_its_row():
    for name, (method, path, _) in OPERATIONS.items():
        route = f"{method} {path.replace('/v1/games/{game_id}', '…')}"
        if path.startswith("/v1/sandbox/"):
            assert f"| `{route.replace('/v1/sandbox', '').replace('game_id', 'id')}` |" in page(
                "testing.md"
            )
        elif path.startswith("/v1/"):
            assert f"| `{route}` | `{name}` |" in page("api.md")

    rows = re.findall(r"^\| (.*?) \|(.*?)\|", page("api.md").partition("### Events")[2], re.M)
    for type, facts in FACTS.items():
        listed = next(second for first, second in rows if f"`{type}`" in first)
        assert tuple(re.findall(r"\w+", listed)) == facts

    for option in CONTRACT["components"]["schemas"]["GameOptions"]["properties"]:
        assert f"\n| `{option}` |" in page("tables.md") + page("rules.md")


def test_the_examples_fit_the_contract():
    schemas = ("PlayRequest", "Problem", "OptionsRequest", "Presence")
    examples = blocks("api.md", "json") + blocks("tables.md", "json")
    for schema, example in zip(schemas, examples, strict=True):
        check_document(schema, json.loads(example))


def test_the_fairness_page_adds_entropy(api, instance, tmp_path):
    for program in ("curl", "jq", "openssl"):
        require(program)
    table = api.create([HUMAN, BOT, BOT, BOT], options={"auto_start": False})
    variables = {"API": f"{instance.url}/v1", "GAME": table.id, "TOKEN": table.tokens[0]}
    command = ["bash", "-euo", "pipefail", "-c", blocks("fairness.md", "sh")[0]]
    subprocess.run(command, env=environment() | variables, cwd=tmp_path, check=True)
    fairness = table.view()["fairness"]
    for name in ("commitment", "entropy"):
        assert fairness[name] == (tmp_path / name).read_text().strip() != ""
