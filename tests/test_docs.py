"""The docs' commands and scripts run as written, and their links lead somewhere."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.client import BOT, OPEN, ok
from tests.support.programs import require
from tests.support.servers import KEY, READ_KEY, ROOT, USUAL_SETTINGS, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def shell(script, **variables):
    command = ["bash", "-euo", "pipefail", "-c", script]
    result = subprocess.run(command, env=environment() | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_readme_goes_from_a_clone_to_a_first_play(servers):
    require("curl")
    require("jq")
    run, first_play, test = blocks("README.md", "sh")
    assert (run, test) == ("make run\n", "make test\n")
    clone = servers.folder("clone") / "rednines"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "node_modules", "build"))

    defaults = dict.fromkeys(USUAL_SETTINGS)
    instance = servers.instance(command=[*run.split(), "-C", clone], **defaults)
    shown = shell(first_play.replace("http://127.0.0.1:8000", instance.url))
    assert shown["round"]["pile"] or shown["round"]["number"] == 2
    assert shown["you"]["seat"] == shown["round"]["turn"] == 0


def test_the_platform_guide_creates_a_table(instance):
    script = next(block for block in blocks("docs/platforms.md", "sh") if "curl" in block)
    require("curl")
    created = shell(script, API=f"{instance.url}/v1", KEY=KEY)
    assert created["game"]["seats"][1]["external_id"] == "u42"


def test_the_platform_guide_answers_a_support_desks_questions(instance):
    script = next(block for block in blocks("docs/platforms.md", "sh") if "READ_KEY" in block)
    require("curl")
    require("jq")
    table = instance.api.create(
        [{"external_id": "u17"}] + [BOT] * 3, KEY, metadata={"match": "8841"}
    )
    table.manage("/pause")
    variables = {"API": f"{instance.url}/v1", "KEY": KEY, "READ_KEY": READ_KEY, "GAME": table.id}
    found, period, events, export, deliveries, retry = shell(f"({script}) | jq -s", **variables)
    assert found["games"][0]["id"] == export["games"][0]["id"] == table.id
    assert all(game["created_at"].startswith("2027-01-30") for game in period["games"])
    assert events["events"][-1]["by"] == "host"
    assert (deliveries["deliveries"], retry["has_more"]) == ([], False)


def test_the_fairness_script_checks_a_deal(api, tmp_path):
    table = api.create([OPEN, BOT, BOT, BOT, BOT], options={"rounds": 2})
    table.join(entropy="abc")
    table.finish()
    record, file = ok(table.get("/record")), tmp_path / "record.json"
    (script,) = blocks("docs/fairness.md", "python")

    def check():
        file.write_text(json.dumps(record))
        return subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)

    assert check().stdout == "The deals follow from the seed.\n"
    record["deals"][1].reverse()
    assert "wrong deal 2" in check().stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
