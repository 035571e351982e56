"""What the pages name and link to exists, and each of their commands is run or marked."""

import re
import shlex
import subprocess
import sys
from functools import cache

import pytest

from rednines.cli.main import _parser
from rednines.settings import MEANINGS
from tests.support.manual import FENCED, MARK, PAGES, neglected, unmarked_commands
from tests.support.servers import ROOT

MAKEFILE = (ROOT / "Makefile").read_text()
MADE_BY_COMMANDS = {"build/bench.json", "build/rednines.postman_collection.json", "deploy/secrets/"}
# Maps a pattern for each inline command in the manual to the file that runs the command or its
# recipe, and to text which that file must contain.
RUN_BY = {
    "rednines serve|make run": ("tests/slow/docs/test_samples.py", '"serve"'),
    "rednines check": ("tests/slow/docs/test_samples.py", 'rednines("check"'),
    "rednines clocks": ("tests/slow/deploy/test_upgrade_under_play.py", '"clocks", "hold"'),
    "rednines games abort": ("tests/fast/cli/test_operating.py", '"games", "abort"'),
    "rednines games unreadable": ("tests/fast/store/test_unreadable.py", '"games", "unreadable"'),
    "rednines games delete": ("tests/fast/store/test_unreadable.py", '"games", "delete"'),
    "rednines webhooks": ("tests/fast/store/test_formats.py", '"webhooks", "resend"'),
    "rednines verify": ("tests/fast/cli/test_verify.py", 'rednines("verify"'),
    "rednines openapi": ("tests/fast/cli/test_verify.py", 'run("openapi")'),
    "rednines sandbox": ("tests/slow/sandbox/test_command.py", '"rednines", "sandbox"'),
    r"pip install( \.)?$": ("tests/slow/deploy/test_install.py", 'pip", "install"'),
    "openssl rand -hex 32": ("docs/operations.md", "\nopenssl rand -hex 32"),
    "openssl rand -base64 32": (
        "tests/slow/docs/test_samples.py",
        'shell("openssl rand -base64 32")',
    ),
    r"\.ci/run|make (lint|test)( |$)": (".ci/run", 'make lint\nmake test ARGS="--cov'),
    "make test-slow": (".ci/run", "\nmake test-slow\n"),
    "make test-all": ("Makefile", "test-all: test\n\t$(MAKE) test-slow\n"),
    "make openapi": ("tests/fast/contract/test_document.py", "is stale"),
    "make mock": ("tests/slow/contract/test_mock.py", '"run", "mock"'),
    "make postman": ("tests/slow/contract/test_mock.py", '"run", "postman"'),
    "make contract": ("tests/slow/contract/test_deployment.py", '"tests.slow.contract.deployment"'),
    "make sdk": ("tests/slow/sdk/conftest.py", 'npm, "pack"'),
    "make bench": ("tests/slow/load/test_bench.py", '"tests.tools.bench"'),
    "make soak": ("tests/slow/load/test_soak.py", '"tests.tools.soak"'),
    r"make bots|\S+ -m tests.tools.fit_bots": ("tests/fast/bots/test_bots.py", "fit_bots.main("),
    "openapi-|go mod init": ("tests/slow/contract/clients.py", '"mod", "init"'),
    "deploy/make-secrets.sh": ("tests/slow/deploy/conftest.py", '"make-secrets.sh"'),
    "docker-compose config": ("tests/slow/deploy/shipped.py", '"config"'),
    "kubectl kustomize": ("tests/slow/deploy/conftest.py", '"kustomize"'),
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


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


@each_page
def test_the_mark_is_an_html_comment_which_readers_do_not_see(page):
    assert MARK not in " ".join(re.sub(r"<!--.*?-->", "", page.read_text(), flags=re.S).split())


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
        assert words in (ROOT / path).read_text(), path


def code_in(page):
    """Return the page's inline code and the lines of its shell scripts, whether run or not."""
    text = page.read_text()
    scripts = "".join(one[3] for one in FENCED.finditer(text) if one[2] in ("sh", "yaml"))
    inline = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    return [" ".join(one.split()) for one in inline + scripts.replace("\\\n", "").splitlines()]


def check_rednines(arguments):
    """Check the arguments with the command's own parser, which accepts any word as a value."""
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
    return subprocess.check_output([sys.executable, "-m", module, "--help"], cwd=ROOT, text=True)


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
        if found := re.match(r'make((?: [a-z][a-z-]*)+)(?: ARGS=("[^"]*"|\S+))?', code):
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
