"""The tenants file, and taking up changes to it and to the keys and webhooks files."""

import json
import os
from base64 import b64encode

import pytest

from rednines import logs
from rednines.access.tokens import digest
from rednines.preflight import check_settings
from rednines.settings import Access, Limits, SettingError, read_settings
from rednines.tenants import Tenants

SECRET = "whsec_" + b64encode(b"s" * 32).decode()
KEY = "hunter2-0123456789abcdef"
FILE = f"""\

# Who may create games.
[tenants.acme]
keys = [
    "{KEY}",  # [the first]
    "{KEY}-next",
]
game_ttl_seconds = 86400
limits = {{ tenant_games = 600 }}

[[tenants.acme.webhooks]]
url = "https://acme.example/hooks"
secret = "{SECRET}"
types = ["game_finished"]

[[tenants.acme.webhooks]]
url = "https://acme.example/push"
secret = ["{SECRET}", "{SECRET}"]
types = ["turn_started"]

[tenants."zenith.eu"]
keys = ["{KEY}-zenith"]

[tenants."zenith.eu".limits]
tenant_streams = 5
"""


def hooks_of(*tenants):
    listed = [{"tenant": one, "url": "http://x.example", "secret": SECRET} for one in tenants]
    return json.dumps(listed, indent=2)


@pytest.fixture
def log(monkeypatch):
    lines = []
    monkeypatch.setattr(logs, "event", lambda level, message, **fields: lines.append(message))
    return lines


@pytest.fixture
def start(tmp_path):
    """Each `…_file` argument is the text of a file of that name in `tmp_path`."""

    def tenants_with(**given):
        for name in [name for name in given if name.endswith("_file")]:
            if isinstance(given[name], str):
                (tmp_path / name).write_text(given[name])
                given[name] = tmp_path / name
        settings = read_settings({f"REDNINES_{k.upper()}": str(v) for k, v in given.items()})
        check_settings(settings)
        return Tenants(settings)

    return tenants_with


def owner(tenants, key):
    owner = tenants.roster.key_owners.get(digest(key))
    return owner and owner.tenant


def reload(tenants):
    assert not tenants.reload(), "content that was seen only once may be half-written"
    return tenants.reload()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_adds_to_the_other_settings(start, tmp_path, encoding, log):
    (tmp_path / "file").write_bytes(FILE.replace("\n", "\r\n").encode(encoding))
    tenants = start(
        tenants_file=tmp_path / "file",
        api_keys=f"acme:{KEY}-old,third:{KEY}-third",
        webhooks=hooks_of("acme", "zenith.eu"),
        game_ttl_seconds=60,
        rate_limits="tenant_requests=7",
    )
    roster = tenants.roster
    assert sorted(one.tenant for one in roster.key_owners.values()) == ["acme"] * 3 + [
        "third",
        "zenith.eu",
    ]
    assert [len(one.secrets) for one in roster.endpoints_of("acme")] == [1, 1, 2]
    assert (len(roster.endpoints), roster.endpoints_of(None)) == (4, ())
    names = ("acme", "zenith.eu", "third", None)
    assert [roster.game_ttl_seconds(name) for name in names] == [86400, 60, 60, 60]
    usual = Limits(tenant_requests=7)
    own = [usual._replace(tenant_games=600), usual._replace(tenant_streams=5)]
    assert [roster.limits(name) for name in names] == [*own, usual, usual]
    assert (reload(tenants), tenants.roster, log) == (False, roster, [])


@pytest.mark.parametrize(
    ("word", "access"),
    [
        (" Read", Access.READ),
        ("manage", Access.MANAGE),
        ("MANAGE ", Access.MANAGE),
        ("Full", Access.FULL),
    ],
)
def test_a_keys_table_is_read_in_any_case_and_with_stray_spaces(start, word, access):
    table = f'{{ Name = " support", KEY = "{KEY}-a ", Access = "{word}" }}'
    roster = start(tenants_file=f"[tenants.acme]\nkeys = [{table}]\nSandbox = true").roster
    (owner,) = roster.key_owners.values()
    assert (owner.key_digest, owner.key_name) == (digest(f"{KEY}-a"), "support")
    assert owner.access is access
    assert [roster.has_sandbox(name) for name in ("acme", "zenith", None)] == [True, False, False]


def test_a_tenants_own_limits_hold_when_rate_limits_are_off(start):
    roster = start(tenants_file=FILE, api_keys=f"third:{KEY}-third", rate_limits="off").roster
    limits = roster.limits("acme")
    assert (limits.tenant_games, limits.tenant_requests) == (600, 10**9)
    assert roster.limits("third") is roster.limits(None) is None


@pytest.mark.parametrize(
    ("right", "wrong", "problem"),
    [
        ("= 86400", "= hunter2", "is not valid TOML at line 8"),
        ("= 86400", "= 0", "tenants.acme.game_ttl_seconds must be a whole number"),
        ("= 86400", "= true", "tenants.acme.game_ttl_seconds must be a whole number"),
        ("= 86400", "= " + "[" * 2000, "is not valid TOML"),
        ("game_ttl_seconds", "hunter2", "tenants.acme has a wrong name"),
        ("game_ttl_seconds", "game_tl_seconds", "Did you mean game_ttl_seconds"),
        ("game_ttl_seconds", "a." * 20_000 + "b", "has a name with more than 32 dots"),
        ("tenant_games = 600", "hunter2 = 600", "limits has a wrong name: it takes tenant_req"),
        ("{ tenant_games = 600 }", "600", "tenants.acme.limits must be a table"),
        ("streams = 5", "streams = 0.5", "tenants.zenith.eu.limits.tenant_streams must be a whole"),
        ("streams = 5\n", "streams = ", "cut short"),
        ("-next", " next", "tenants.acme.keys[1] needs each key to be"),
        (f"{KEY}-next", "hunter2", "tenants.acme.keys[1] needs each key to be a text of 16 to"),
        (f'"{KEY}-next"', '{ name = "a" }', "tenants.acme.keys[1].key needs each key to be"),
        (
            f'"{KEY}-next"',
            f'{{ key = "{KEY}-a", access = "hunter2" }}',
            "must be one of full, manage, read",
        ),
        (f'"{KEY}-next"', f'{{ key = "{KEY}-a", acess = "read" }}', "Did you mean access"),
        (f'"{KEY}-next"', f'{{ key = "{KEY}-a", name = "hunter2 x" }}', "keys[1].name takes names"),
        (f'"{KEY}-next"', f'{{ key = "{KEY}-a", name = "{KEY}-a" }}', "must not hold the key"),
        (f'"{KEY}-next"', f'{{ key = "{KEY}", access = "read" }}', "another name or access"),
        (f'"{KEY}-next"', f'{{ key = "{KEY}", access = "manage" }}', "another name or access"),
        ("game_ttl_seconds = 86400", 'sandbox = "hunter2"', "sandbox must be true or false"),
        ("-zenith", "", "tenants.zenith.eu.keys[0] is another tenant's key too"),
        ("-zenith", "-third", "tenants.zenith.eu.keys[0] is another tenant's key too"),
        (f'["{KEY}-zenith"]', "[1234]", "tenants.zenith.eu.keys[0] needs each key to be a text"),
        ('"zenith.eu"', '"hunter2 eu"', "tenants takes names of 1 to 64"),
        ('[tenants."zenith.eu"]', "[hunter2]", "has a wrong name: it takes tenants"),
        ('[tenants."zenith.eu"]', "[tenants.acme]", "is not valid TOML at line 21"),
        ("https://acme.example/push", "ftp://hunter2", "tenants.acme.webhooks[1].url must be"),
        ("/push", "/hooks", "tenants.acme.webhooks[1].url is listed twice"),
        ("https://acme.example/push", "http://x.example", "webhooks[1].url is listed twice"),
        ('url = "https://acme.example/push"', "", "tenants.acme.webhooks[1].url must have a value"),
        (f'secret = "{SECRET}"', 'secret = "hunter2!"', "webhooks[0].secret[0] must be whsec_"),
        (f'secret = "{SECRET}"', 'secret = "whsec_YQ=="', "and 16 bytes or more in base64"),
        (f'["{SECRET}", "{SECRET}"]', "[]", "webhooks[1].secret needs 1 to 4 secrets"),
        ("turn_started", "hunter2", "tenants.acme.webhooks[1].types[0] must be one of"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_file_is_named_with_its_key_path_and_changes_nothing(
    start, tmp_path, log, right, wrong, problem
):
    others = {"api_keys": f"third:{KEY}-third", "webhooks": hooks_of("acme")}
    tenants = start(tenants_file=FILE, **others)
    before = tenants.roster

    with pytest.raises(SettingError) as at_start:
        start(tenants_file=FILE.replace(right, wrong), **others)
    assert not any(tenants.reload() for _ in range(5))

    (logged,) = log
    assert logged.startswith(str(at_start.value))
    _, file, message = logged.partition(f"REDNINES_TENANTS_FILE: {tmp_path / 'tenants_file'}: ")
    assert file
    assert problem in message
    assert ("hunter2" in message, SECRET in message) == (False, False)
    assert (tenants.roster, tenants.wrong_files()) == (before, {"tenants": True})


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("api_keys_file", f"\nacme:{KEY}\n\nhunter2\n", "line 4 must be tenant:key"),
        ("api_keys_file", f"acme:{KEY}\nacme:hunter2", "line 2 needs each key to be"),
        ("api_keys_file", b"acme:1\nacme:\xff\n", "is not UTF-8"),
        ("api_keys_file", "", "is empty"),
        ("api_keys_file", None, "cannot be read"),
        ("api_keys_file", b"#" * (2**24 + 1), "larger than 16 MiB"),
        ("webhooks_file", hooks_of("acme")[:-9], "line 5 is not valid JSON"),
        ("webhooks_file", hooks_of("acme", "acme"), "[1].url is listed twice"),
        ("webhooks_file", hooks_of("acme", "a b"), "[1].tenant takes names"),
        ("webhooks_file", hooks_of("acme", "amce"), "[1] names the tenant amce"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_keys_or_webhooks_file(start, tmp_path, log, name, content, problem):
    tenants = start(api_keys_file=f"acme:{KEY}", webhooks_file=hooks_of("acme"))
    before, good = tenants.roster, (tmp_path / name).read_text()
    (tmp_path / name).unlink()
    if content is not None:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    assert not any(tenants.reload() for _ in range(3))
    (logged,) = log
    assert problem in logged
    assert (tenants.roster, tenants.wrong_files()[name.removesuffix("_file")]) == (before, True)

    (tmp_path / name).write_text(good)
    reload(tenants)
    assert not any(tenants.wrong_files().values())


@pytest.mark.parametrize(
    ("name", "text", "revoked"),
    [
        ("api_keys_file", f"acme:{KEY}", f"# acme:{KEY}"),
        ("api_keys_file", f"third:{KEY}-3\nacme:{KEY}", f"third:{KEY}-3\n  #acme:{KEY}"),
        ("api_keys_file", f"third:{KEY}-3, acme:{KEY}", f"third:{KEY}-3 # , acme:{KEY}"),
        ("tenants_file", FILE, FILE.replace(f'"{KEY}",', f'# "{KEY}",')),
        ("tenants_file", f'[tenants.acme]\nkeys = ["{KEY}"]', f'[tenants.acme]\n#keys = ["{KEY}"]'),
        ("tenants_file", f'tenants.acme.keys = ["{KEY}"]', f'# tenants.acme.keys = ["{KEY}"]'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_key_that_is_commented_out_is_revoked(start, tmp_path, name, text, revoked):
    tenants = start(**{name: text})
    assert owner(tenants, KEY) == "acme"
    (tmp_path / name).write_text(revoked)
    assert reload(tenants)
    assert owner(tenants, KEY) is None


def test_a_thousand_inline_webhook_tables_are_read(start):
    tables = [f'{{url = "http://x.example/{n}", secret = "{SECRET}"}}' for n in range(1000)]
    text = f"[tenants.acme]\nwebhooks = [{', '.join(tables)}]"
    assert len(start(tenants_file=text).roster.endpoints) == 1000
    with pytest.raises(SettingError, match=r"tenants.acme.webhooks\[999\].url must be"):
        start(tenants_file=text.replace("http://x.example/999", "x"))


def test_a_file_that_is_still_being_written_is_not_taken_up(start, tmp_path):
    tenants = start(tenants_file=FILE)
    new = FILE.replace("86400", "70000")
    for end in ("000", "\nlimits", '[tenants."zenith', "[end]"):
        (tmp_path / "tenants_file").write_text(new.partition(end)[0])
        assert not tenants.reload()
    assert tenants.reload()
    assert tenants.roster.game_ttl_seconds("acme") == 70000


def test_a_folder_that_is_swapped_by_a_link_as_kubernetes_does(start, tmp_path):
    def publish(version, text):
        (tmp_path / version).mkdir()
        (tmp_path / version / "file").write_text(text)
        (tmp_path / "..next").symlink_to(version)
        (tmp_path / "..next").replace(tmp_path / "..data")

    publish("1", FILE)
    (tmp_path / "file").symlink_to("..data/file")
    tenants = start(tenants_file=tmp_path / "file")
    publish("2", "[tenants]")
    assert reload(tenants)
    assert (tenants.roster.key_owners, tenants.roster.endpoints) == ({}, {})


def test_a_key_can_move_between_files_and_a_wrong_file_holds_up_no_other(start, tmp_path, log):
    tenants = start(tenants_file=FILE, api_keys_file=f"third:{KEY}-3", webhooks_file="[]")
    (tmp_path / "api_keys_file").write_text(f"third:{KEY}-zenith")
    (tmp_path / "tenants_file").write_text(FILE.replace("-zenith", "-3"))
    assert reload(tenants)
    assert (owner(tenants, f"{KEY}-3"), log) == ("zenith.eu", ["tenants reloaded"])

    (tmp_path / "webhooks_file").write_text(hooks_of("fourth"))
    (tmp_path / "tenants_file").write_text(FILE.replace("-zenith", "-4"))
    assert reload(tenants)
    assert (owner(tenants, f"{KEY}-3"), tenants.roster.endpoints_of("fourth")) == (None, ())

    (tmp_path / "api_keys_file").write_text(f"fourth:{KEY}-5")
    assert reload(tenants)
    assert len(tenants.roster.endpoints_of("fourth")) == 1


def test_the_last_key_of_a_tenant_with_webhooks_can_be_removed(start, tmp_path, log):
    tenants = start(api_keys_file=f"acme:{KEY},third:{KEY}-3", webhooks=hooks_of("acme"))
    (tmp_path / "api_keys_file").write_text(f"third:{KEY}-3")
    assert reload(tenants)
    assert owner(tenants, KEY) is None
    assert "acme, which has no key any more" in log[-1]


def test_a_pipe_is_read_only_at_the_start(start, tmp_path, log):
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe:  # gevent's `os.close` would postpone the closing.
        pipe.write(f"acme:{KEY}")
    (tmp_path / "pipe").symlink_to(f"/dev/fd/{reader}")
    tenants = start(api_keys_file=tmp_path / "pipe")
    assert (reload(tenants), owner(tenants, KEY), log) == (False, "acme", [])
    os.close(reader)
