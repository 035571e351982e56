"""The docs' commands and scripts run as written, and what they name and link to exists."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from itertools import count

import flask
import pytest
from standardwebhooks import WebhookVerificationError

from rednines.cli.main import _parser
from rednines.settings import MEANINGS
from tests.support.client import BOT, OPEN, ok
from tests.support.manual import (
    FENCED,
    PAGES,
    bash,
    neglected,
    sample,
    samples,
    shell,
    unmarked_commands,
)
from tests.support.programs import require
from tests.support.receiver import Receiver, webhooks
from tests.support.servers import BIN, KEY, READ_KEY, ROOT, USUAL_SETTINGS, free_port, rednines
from tests.support.waiting import wait_until

LOCAL = "http://127.0.0.1:8000"
DEFAULTS = dict.fromkeys(USUAL_SETTINGS)
MAKEFILE = (ROOT / "Makefile").read_text()
MADE_BY_COMMANDS = {"build/bench.json", "build/rednines.postman_collection.json", "deploy/secrets/"}
# For each command that a sentence names: the file that runs it or its recipe, and its words there.
RUN_BY = {
    "rednines serve|make run": ("tests/test_docs.py", '"serve"'),
    "rednines check": ("tests/test_docs.py", 'rednines("check"'),
    "rednines clocks": ("tests/deploy/test_upgrade_under_play.py", '"clocks", "hold"'),
    "rednines games abort": ("tests/cli/test_operating.py", '"games", "abort"'),
    "rednines games unreadable": ("tests/store/test_unreadable.py", '"games", "unreadable"'),
    "rednines games delete": ("tests/store/test_unreadable.py", '"games", "delete"'),
    "rednines webhooks": ("tests/store/test_formats.py", '"webhooks", "resend"'),
    "rednines verify": ("tests/cli/test_verify.py", 'rednines("verify"'),
    "rednines sandbox": ("tests/sandbox/test_command.py", '"rednines", "sandbox"'),
    r"pip install( \.)?$": ("tests/deploy/test_install.py", 'pip", "install"'),
    "openssl rand -hex 32": ("docs/operations.md", "\nopenssl rand -hex 32"),
    "openssl rand -base64 32": ("tests/test_docs.py", 'shell("openssl rand -base64 32")'),
    r"\.ci/run|make (lint|quick|test|coverage)": (".ci/run", "make test\nmake coverage"),
    "make openapi": ("tests/contract/test_document.py", "is stale"),
    "make mock": ("tests/contract/test_mock.py", '"run", "mock"'),
    "make postman": ("tests/contract/test_mock.py", '"run", "postman"'),
    "make contract": ("tests/contract/test_deployment.py", '"tests.contract.deployment"'),
    "make sdk": ("tests/sdk/conftest.py", 'npm, "pack"'),
    "make bench": ("tests/load/test_bench.py", '"tests.load.bench"'),
    "make soak": ("tests/load/test_soak.py", '"tests.load.soak"'),
    r"make bots|\S+ -m tests.load.fit_bots": ("tests/bots/test_bots.py", "fit_bots.main("),
    "openapi-|go mod init": ("tests/contract/clients.py", '"mod", "init"'),
    "deploy/make-secrets.sh": ("tests/deploy/conftest.py", '"make-secrets.sh"'),
    "docker-compose config": ("tests/deploy/shipped.py", '"config"'),
    "kubectl kustomize": ("tests/deploy/conftest.py", '"kustomize"'),
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def answers(script, **variables):
    """The JSON documents that a script prints."""
    require("curl")
    require("jq")
    return json.loads(shell(f"(\n{script}\n) | jq -s", **variables))


@pytest.mark.samples
def test_the_readme_goes_from_a_clone_to_a_first_play(servers):
    run, first_play = samples("README.md", "Red Nines", "sh")
    clone = servers.folder("clone") / "rednines"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "node_modules", "build"))

    instance = servers.instance(command=[*run.split(), "-C", clone], **DEFAULTS)
    (shown,) = answers(first_play.replace(LOCAL, instance.url))
    assert shown["round"]["pile"] or shown["round"]["number"] == 2
    assert shown["you"]["seat"] == shown["round"]["turn"] == 0


@pytest.mark.samples
def test_an_operator_starts_a_first_service(servers):
    require("openssl")
    script = sample("operations.md", "A first service", "sh")
    command = bash(script.replace("rednines serve", "exec rednines serve"))
    instance = servers.instance(command=command, **DEFAULTS | {"workers": 1})
    keys = instance.folder / "api_keys"
    instance.api.create(key=keys.read_text().strip().removeprefix("acme:"))
    assert not ok(instance.api.get("/v1/service"))["anonymous_games"]
    assert keys.stat().st_mode & 0o077 == 0


@pytest.mark.samples
def test_plain_gunicorn_serves(servers):
    redis, port = servers.redis(), free_port()
    script = sample("operations.md", "Plain gunicorn", "sh").replace("redis://127.0.0.1", redis.url)
    here = f"exec gunicorn --no-control-socket --bind 127.0.0.1:{port}"
    command = bash(script.replace("gunicorn", here))
    servers.instance(command=command, port=port, **DEFAULTS).api.create()


@pytest.mark.samples
def test_the_platform_guide_leads_from_a_table_to_its_result(servers):
    flags = re.search(r'`make run ARGS="(.*?)"`', (ROOT / "docs/platforms.md").read_text())[1]
    command = [BIN / "rednines", "serve", *flags.split()]
    instance = servers.instance(servers.redis(), command=command, **DEFAULTS | {"workers": 1})
    script = sample("platforms.md", "Create a table", "sh")
    played, aborted, results = answers(script.replace(LOCAL, instance.url))
    assert played["round"]["pile"] or played["round"]["number"] == 2
    assert (aborted["end_reason"], aborted["seats"][1]["external_id"]) == ("aborted", "u42")
    assert [game["id"] for game in results["games"]] == [played["id"]]


@pytest.mark.samples
def test_the_platform_guide_answers_a_support_desks_questions(instance):
    table = instance.api.create(
        [{"external_id": "u17"}] + [BOT] * 3, KEY, metadata={"match": "8841"}
    )
    table.manage("/pause")
    script = sample("platforms.md", "A support desk", "sh")
    variables = {"API": f"{instance.url}/v1", "READ_KEY": READ_KEY, "GAME_ID": table.id}
    found, period, events, export, deliveries = answers(script, **variables)
    assert found["games"][0]["id"] == export["games"][0]["id"] == table.id
    assert all(game["created_at"].startswith("2027-01-30") for game in period["games"])
    assert events["events"][-1]["by"] == "host"
    assert deliveries["deliveries"] == []


@pytest.mark.samples
def test_a_failed_webhook_is_found_retried_and_verified(servers):
    receiver = servers.run(Receiver(lambda handler: 410))
    instance = servers.instance(servers.redis(), webhooks=webhooks(receiver.endpoint()))
    table = instance.api.create(key=KEY)
    wait_until(lambda: ok(instance.api.get("/v1/deliveries", auth=KEY))["deliveries"], "a failure")
    receiver.answer = lambda handler: 204

    script = sample("webhooks.md", "Failed deliveries", "sh")
    listed, retry = answers(script, API=f"{instance.url}/v1", KEY=KEY)
    (attempt,) = wait_until(lambda: receiver.accepted, "the retry")
    assert (listed["deliveries"][0]["id"], retry["retried"]) == (attempt.id, 1)

    handled = []
    names = {"request": flask.request, "secret": receiver.secret, "handle": handled.append}
    names["is_new"] = lambda id: id == attempt.id and not handled

    def receive(body):
        with flask.Flask("platform").test_request_context(data=body, headers=attempt.headers):
            exec(sample("webhooks.md", "Receiving", "python"), names)

    with pytest.raises(WebhookVerificationError):
        receive(attempt.raw.replace(b"game_started", b"game_stopped"))
    receive(attempt.raw)
    receive(attempt.raw)
    assert [one["data"]["game_id"] for one in handled] == [table.id]


@pytest.mark.samples
def test_the_tenants_file_and_the_list_of_webhooks_pass_the_check(redis):
    require("openssl")
    numbers = count()

    def filled(text):
        text = text.replace("whsec_…", "whsec_" + shell("openssl rand -base64 32").strip())
        return re.sub("…", lambda _: f"{KEY}-{next(numbers)}", text)

    tenants = filled(sample("tenants.md", "Tenants", "toml"))
    endpoints = filled(sample("webhooks.md", "Configuring", "json"))
    result = rednines("check", tenants=tenants, webhooks=endpoints, redis_url=redis.url)
    assert (result.returncode, result.stdout) == (0, "No fault found.\n")


@pytest.mark.samples
def test_a_scenario_is_ready_to_send(instance):
    script = sample("contract.md", "Repeatable games", "sh").replace(LOCAL, instance.url)
    (created,) = answers(script, cwd=ROOT)
    assert created["game"]["fairness"]["preset"]


@pytest.mark.samples
def test_the_fairness_script_checks_a_deal(api, tmp_path):
    table = api.create([OPEN, BOT, BOT, BOT, BOT], options={"rounds": 2})
    table.join(entropy="abc")
    table.finish()
    record, file = ok(table.get("/record")), tmp_path / "record.json"
    script = sample("fairness.md", "The shuffle", "python")

    def check():
        file.write_text(json.dumps(record))
        return subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)

    assert check().stdout == "The deals follow from the seed.\n"
    record["deals"][1].reverse()
    assert "wrong deal 2" in check().stderr


def test_a_block_is_neglected_unless_it_was_taken_or_the_text_just_before_it_says_so(tmp_path):
    page, block = tmp_path / "page.md", "```sh\n# not run by the tests\n```\n\n"
    page.write_text(
        f"Taken:\n\n{block}Marked (not run\nby the tests):\n\n{block}{block}"
        f"Something is not run by the tests.\n\nBut this:\n\n{block}"
        "1. In a list:\n\n   ~~~\n   ls\n   ~~~\n"
    )
    assert neglected([page], {"page.md:3"}) == ["page.md:14", "page.md:22", "page.md:28"]


def not_run_in(page):
    return [one for one in unmarked_commands(page) if not re.match("|".join(RUN_BY), one)]


@each_page
def test_each_command_in_a_sentence_is_run_or_marked(page):
    assert not_run_in(page) == []


def test_a_mark_covers_only_its_own_paragraph_item_or_row(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "Run `make run`, then `git\npull`.\n\n`git push` is not run\nby the tests.\n\n"
        "- `npm ci` (not run by the tests)\n- `npm test`\n\n"
        "| `go vet` | not run by the tests |\n| `go build` | `gone` |\n"
    )
    assert not_run_in(page) == ["git pull", "npm test", "go build"]


def test_the_files_that_run_those_commands_still_do():
    for path, words in RUN_BY.values():
        assert words in (ROOT / path).read_text().replace(repr(words), ""), path


def code_in(page):
    """Its inline code, and the lines of its shell scripts, whether they are run or not."""
    text = page.read_text()
    scripts = "".join(one[3] for one in FENCED.finditer(text) if one[2] in ("sh", "yaml"))
    inline = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    return [" ".join(one.split()) for one in inline + scripts.replace("\\\n", "").splitlines()]


def check_rednines(arguments):
    """Through the command's own parser, which takes any word for a value."""
    words = shlex.split(re.sub(r"[][]", "", arguments), comments=True)
    try:
        _parser().parse_args(words)
    except SystemExit:
        # A command may be named without the argument that it needs.
        assert len(words) == 1, arguments
        with pytest.raises(SystemExit, match="0"):
            _parser().parse_args([*words, "--help"])


@cache
def help_of(module):
    return shell(f"python -m {module} --help", cwd=ROOT)


def check_make(targets, arguments):
    for target in targets.split():
        recipe = re.search(rf"^{target}:.*(\n\t.*)*", MAKEFILE, re.M)
        assert recipe, f"make {target}"
        if target == "run":
            check_rednines(f"serve {arguments}")
        elif module := re.search(r"python -m (\S+)", recipe[0]):
            for flag in re.findall(r"--[\w-]+", arguments):
                assert re.search(rf"{flag}(?![\w-])", help_of(module[1])), f"make {target} {flag}"


@each_page
def test_the_commands_settings_and_files_that_it_names_exist(page):
    variables = {*map(str.upper, MEANINGS), "URL", "KEY"}  # The sandbox sets the last two.
    folders = (
        ROOT,
        ROOT / "service/rednines",
        ROOT / "service/rednines/web/assets",
        ROOT / "deploy",
    )
    for code in code_in(page):
        if found := re.match(r"(?: *- run: )?rednines (.*)", code):
            check_rednines(found[1])
        if found := re.match(r'make((?: [a-z]+)+)(?: ARGS=("[^"]*"|\S+))?', code):
            check_make(found[1], (found[2] or "").strip('"'))
        for name in re.findall(r"\bREDNINES_(\w+)", code):
            assert name in variables or name.removesuffix("_FILE") in variables, code
        paths = re.findall(r"(?<![\w/.-])(?:tests|deploy|openapi|\.ci)/[\w/.-]*", code)
        paths += re.findall(r"^\w+/[\w/.-]+\.(?:py|js|json|yaml|conf)$", code)
        paths += [f"{one.replace('.', '/')}.py" for one in re.findall(r"-m (tests\S+)", code)]
        for path in set(paths) - MADE_BY_COMMANDS:
            assert any((folder / path).exists() for folder in folders), path


@each_page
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
