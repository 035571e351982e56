import pytest

from rednines.settings import (
    MEANINGS,
    Limits,
    SettingError,
    Settings,
    misspelt_variables,
    read_settings,
)
from tests.support.servers import ROOT

ONE, TWO = "hunter2-0123456789a", "hunter2:0123456789b"


def read(**settings):
    return read_settings({f"REDNINES_{name.upper()}": str(text) for name, text in settings.items()})


def test_ordinary_variations_work():
    settings = read(
        bind=" [::1]:9000 ",
        workers=" 3\r\n",
        api_keys=f" acme : {ONE} ,\r\nacme:{TWO},",
        allow_anonymous="YES",
        rate_limits="Off",
        log_format="JSON",
        secret_key="  ",
    )
    assert (settings.bind, settings.workers) == (("::1", 9000), 3)
    assert settings.api_keys == {ONE: "acme", TWO: "acme"}
    assert (settings.allow_anonymous, settings.rate_limits) == (True, None)
    assert (settings.log_format, settings.secret_key) == ("json", None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_secret_can_come_from_a_file(tmp_path, encoding):
    file = tmp_path / "keys"
    file.write_text(f"# Ours\racme:{ONE}\r\nzenith:{TWO}\r\n", encoding=encoding)
    assert read(api_keys_file=file).api_keys == {ONE: "acme", TWO: "zenith"}
    with pytest.raises(SettingError, match="both set"):
        read(api_keys_file=file, api_keys="acme:k3")


@pytest.mark.parametrize(
    "text",
    [
        f'acme:"{ONE}"',
        f"acme: '{ONE}'",
        f'"acme":"{ONE}"',
        f'"acme:{ONE}"',
        f"acme:{ONE}#ann",
        f'acme:"{ONE}" # Ann\'s, since "May"',
        f"# zenith:{TWO}\nacme:{ONE}\n",
    ],
)
def test_quotes_and_comments_are_no_part_of_a_key(tmp_path, text):
    (tmp_path / "keys").write_text(text)
    for given in ({"api_keys": text}, {"api_keys_file": tmp_path / "keys"}):
        assert read(**given).api_keys == {ONE: "acme"}


def test_a_key_with_a_hash_sign_needs_quotes_where_it_would_hide_another():
    assert read(api_keys=f'a:"{ONE}#1",b:{TWO}').api_keys == {f"{ONE}#1": "a", TWO: "b"}
    with pytest.raises(SettingError, match="has a # in a key"):
        read(api_keys=f"a:{ONE}#1,b:{TWO}")
    with pytest.raises(SettingError, match="has a quote that is not closed"):
        read(api_keys=f'a:"{ONE}')


EXAMPLES = {
    "bind": "127.0.0.1:81",
    "workers": "3",
    "redis_url": "redis://a",
    "allow_volatile_redis": "true",
    "data_dir": "/games",
    "key_prefix": "cards",
    "api_keys": f"a:{ONE},b:{TWO}",
    "tenants": "tenants.a.game_ttl_seconds = 5",
    "allow_anonymous": "true",
    "secret_key": ONE,
    "cors_origins": "https://a.example,https://b.example",
    "game_ttl_seconds": "5",
    "rate_limits": "token_games=1,token_streams=2",
    "max_streams": "5",
    "keep_alive_seconds": "5",
    "trusted_proxies": "10.0.0.0/8,::1",
    "webhooks": f'[{{"tenant": "a", "url": "http://x", "secret": "{"A" * 32}"}}]',
    "webhook_proxy": "http://proxy:3128",
    "webhook_retry_seconds": "1,2",
    "metrics_token": ONE,
    "log_format": "text",
    "log_level": "error",
}


@pytest.mark.parametrize("name", [name for name in MEANINGS if not name.endswith("_file")])
def test_a_setting_that_is_quoted_as_in_an_env_file_is_read_as_meant(tmp_path, name):
    text = EXAMPLES[name]
    meant = getattr(read(**{name: text}), name)
    assert meant != getattr(Settings(), name)
    for quote in {"'", '"'} - set(text):
        assert getattr(read(**{name: quote + text + quote}), name) == meant
    (tmp_path / "file").write_text(f"# Ann's\n{text}  # since May\n")
    assert getattr(read(**{f"{name}_file": f'"{tmp_path / "file"}"'}), name) == meant


@pytest.mark.parametrize("name", ["api_keys", "secret_key", "metrics_token"])
def test_a_secret_has_at_least_16_characters(name):
    tenant = "acme:" * (name == "api_keys")
    assert getattr(read(**{name: tenant + "x" * 16}), name)
    with pytest.raises(SettingError, match=f"REDNINES_{name.upper()} .* 16 .*characters"):
        read(**{name: f'{tenant}"{"x" * 15}"'})


def test_an_origin_is_written_as_a_browser_sends_it():
    given = "https://a.example:443,HTTP://b.example:80/,https://c.example:80,http://d.example:8080"
    sent = {
        "https://a.example",
        "http://b.example",
        "https://c.example:80",
        "http://d.example:8080",
    }
    assert read(cors_origins=given).cors_origins == sent


def test_an_empty_file_does_not_switch_a_secret_off(tmp_path):
    (tmp_path / "token").touch()
    with pytest.raises(SettingError, match="is empty"):
        read(metrics_token_file=tmp_path / "token")


def test_only_a_host_with_no_port_follows_the_variable_port():
    def bind(text, port):
        return read_settings({"REDNINES_BIND": text, "PORT": port}).bind

    assert bind("0.0.0.0", " 9000 ") == ("0.0.0.0", 9000)
    assert bind("[::]", " ") == ("::", 8000)
    assert bind("localhost:81", "wrong") == ("localhost", 81)
    assert bind("", "9000") == ("127.0.0.1", 8000)
    with pytest.raises(SettingError, match=r"^PORT must be"):
        bind("localhost", "wrong")


def test_redis_url_is_the_fallback():
    assert read_settings({"REDIS_URL": "redis://a"}).redis_url == "redis://a"
    both = {"REDIS_URL": "redis://a", "REDNINES_REDIS_URL": "redis://b"}
    assert read_settings(both).redis_url == "redis://b"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bind", "8000"),
        ("bind", "::"),
        ("bind", "localhost:99999"),
        ("api_keys", "hunter2"),
        ("api_keys", f"a b:{ONE}"),
        ("api_keys", f"a:{ONE},b:{ONE}"),
        ("api_keys", f"a:{ONE};b:{TWO}"),
        ("data_dir", "~no-such-user/games"),
        ("allow_anonymous", "perhaps"),
        ("cors_origins", "example.com"),
        ("game_ttl_seconds", "0"),
        ("key_prefix", "{a}"),
        ("rate_limits", "plays=3"),
        ("rate_limits", "token_requests=lots"),
        ("trusted_proxies", "nginx"),
        ("tenants", "[tenants.a]\nkeys = [hunter2]"),
        ("webhook_proxy", "socks5://me:hunter2@proxy:1080"),
        ("webhook_proxy", "http://me:hunter2@proxy:port"),
        ("webhooks", "{"),
        ("webhooks", '[{"tenant": "a", "url": "ftp://x", "secret": "hunter2a"}]'),
        ("webhooks", '[{"tenant": "a", "url": "http://x", "secret": "hunter2!"}]'),
        ("webhooks", '[{"tenant": "a", "url": "http://x", "secert": "hunter2a"}]'),
    ],
)
def test_an_error_names_the_setting_and_never_its_value(name, text):
    with pytest.raises(SettingError, match=f"REDNINES_{name.upper()}") as error:
        read(**{name: text})
    assert "hunter2" not in str(error.value)


def test_a_misspelt_variable_is_noticed():
    names = ("API_KEY", "api_keys", "WORKERS", "SECRET_KEY_FILE", "PORT", "SERVICE_HOST", "TOKEN")
    found = misspelt_variables({f"REDNINES_{name}": "x" for name in names})
    assert found == dict.fromkeys(("REDNINES_API_KEY", "REDNINES_api_keys"), "REDNINES_API_KEYS")


def test_webhook_retries_start_within_five_seconds_and_last_a_day():
    delays = Settings().webhook_retry_seconds
    assert delays[0] < 5
    assert 24 * 3600 <= sum(delays) < 25 * 3600


def test_the_operations_page_has_every_setting_and_limit():
    page = (ROOT / "docs/operations.md").read_text()
    assert [name for name in MEANINGS if f"`REDNINES_{name.upper()}`" not in page] == []
    for name, default in Limits()._asdict().items():
        assert f"| `{name}` | {default:,} |" in page
