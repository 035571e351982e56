"""The packed SDK in Node. Most of its tests are JavaScript, in `project/`."""

import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from rednines.table.events import FACTS
from tests.slow.browser.tables import RUN_DEAL, game
from tests.slow.contract.tools import run
from tests.slow.sdk.conftest import SDK
from tests.support.manual import sample
from tests.support.servers import ROOT, SANDBOX_KEY, Process
from tests.support.waiting import wait_until

SUITES = sorted(path.name for path in Path(__file__).parent.glob("project/*.test.js"))
# This compiles only if each event type's required fields in the SDK match the service's FACTS.
FACTS_IN_TYPESCRIPT = f"""
    import type {{ GameEvent }} from "rednines";
    type Sure<E> = {{ [K in keyof E as {{}} extends Pick<E, K> ? never : K]: true }};
    type Facts = {{ [E in GameEvent as E["type"]]: Omit<Sure<E>, "seq" | "type" | "at"> }};
    const facts: Facts = {json.dumps({type: dict.fromkeys(FACTS[type], True) for type in FACTS})};
"""


class Script(Process):
    def answers(self):
        return "round_started" in self.log


def snippet(heading="Node, React Native and TypeScript"):
    return sample("front-ends.md", heading, "js")


@pytest.mark.parametrize("suite", SUITES)
def test_suite(project, instance, suite):
    variables = {"REDNINES_URL": instance.url, "REDNINES_KEY": SANDBOX_KEY}
    command = ["node", "--experimental-vm-modules", "--test-reporter=tap", suite]
    assert re.search(r"# pass [1-9]", run(*command, cwd=project, **variables))


def test_the_package_is_the_modules_that_the_service_serves_and_its_types(project, api):
    package = project / "node_modules/rednines"
    modules = {path.name for path in (ROOT / SDK).glob("*.js")}
    assert {path.name for path in package.iterdir()} == {"package.json", "types", *modules}
    manifest = json.loads((package / "package.json").read_text())
    assert (manifest["version"], manifest.get("dependencies")) == (version("rednines"), None)
    for name in modules:
        assert api.get(f"/sdk/{name}").content == (package / name).read_bytes()


def test_the_types_take_the_guides_script_and_refuse_what_the_contract_does(project, node):
    (project / "guide.ts").write_text(snippet())
    (project / "facts.ts").write_text(FACTS_IN_TYPESCRIPT)
    node.run("tsc", "--typeRoots", node.folder / "node_modules/@types", cwd=project)


@pytest.mark.samples
def test_the_guides_script_finishes_a_game_across_a_restart(project, servers, redis):
    service = servers.instance(redis)
    # The script is blocked at its first play, or it would finish before the service could be
    # killed.
    (project / "guide.js").write_text(snippet().replace("http://127.0.0.1:8000", service.url))
    script = servers.run(Script(["node", "--import", "./hold.js", "guide.js"], project))
    wait_until(lambda: "held" in script.log, "the first play")
    service.kill()
    (project / "go").touch()
    wait_until(lambda: "failed" in script.log, "a request to fail")
    service.start()
    assert script.process.wait(120) == 0, script.log

    heard = re.findall(r"^(\d+) (\w+)$", script.log, re.M)
    assert [int(seq) for seq, _ in heard] == list(range(1, len(heard) + 1))
    assert heard[-1][1] == "game_finished"
    assert re.search(r"^Winners: \[ \d", script.log, re.M)


@pytest.mark.samples
def test_the_guide_words_errors_and_shows_names(project, api):
    names = ["Ann", " ann\u200b", "\u3164", "\u202eمريم"]
    table = game(api, [{"name": name} for name in names], RUN_DEAL)
    plays = [(1, "AH"), (0, "AH"), (0, "7S JS"), (0, "7S"), (0, "")]
    problems = [table.play(seat, cards).json() for seat, cards in plays]
    script = f"""
        import {{ Problem }} from "rednines";
        {snippet("Word an error")}
        {snippet("Show names")}
        const [game, problems] = {json.dumps([table.view(), problems])};
        const words = problems.map((one) => wording(new Problem(one.status, one), game));
        const names = game.seats.map(({{ seat }}) => nameOf(game, seat));
        console.log(JSON.stringify([...names, ...words]));
    """
    assert json.loads(run("node", "--input-type=module", "--eval", script, cwd=project)) == [
        "\u2068Ann\u2069 #1",
        "\u2068ann\u200b\u2069 #2",
        "\u2068Player 3\u2069",
        "\u2068مريم\u2069",
        "\u2068Ann\u2069 #1 ist am Zug.",
        "Du hast die Karte AH nicht.",
        "Der Stapel braucht den Rang 8.",
        "Du musst noch 8S legen.",
        problems[-1]["detail"],
    ]
