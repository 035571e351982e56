from urllib.parse import quote

import pytest

from rednines.server.serve import require_redis
from rednines.settings import SettingError, read_settings
from rednines.store.connection.url import parse_url
from tests.support.servers import environment
from tests.support.topologies import PASSWORD, documented_user

QUOTED = quote(PASSWORD, safe="")


@pytest.mark.parametrize(
    ("text", "kind", "tls", "addresses", "options"),
    [
        ("redis://", "server", False, [("localhost", 6379)], {"db": 0}),
        ("valkeys://[::1]:7/3", "server", True, [("::1", 7)], {"db": 3}),
        ("redis://:p@ss@h", "server", False, [("h", 6379)], {"db": 0, "password": "p@ss"}),
        (
            f"redis://ann:{QUOTED}@h?db=2",
            "server",
            False,
            [("h", 6379)],
            {"db": 2, "username": "ann", "password": PASSWORD},
        ),
        (
            "redis://h:1?password=a+b@c=",
            "server",
            False,
            [("h", 1)],
            {"db": 0, "password": "a+b@c="},
        ),
        (
            "unix:///run/r.sock?db=1",
            "server",
            False,
            [],
            {"db": 1, "unix_socket_path": "/run/r.sock"},
        ),
        ("redis+sentinel://a,b:1/games/4", "sentinel", False, [("a", 26379), ("b", 1)], {"db": 4}),
        ("redis+cluster://a,b:1/0?db=0", "cluster", False, [("a", 6379), ("b", 1)], {}),
        (
            "rediss+cluster://a?ssl_check_hostname=false",
            "cluster",
            True,
            [("a", 6379)],
            {"ssl_check_hostname": False},
        ),
    ],
)
def test_a_url_is_read(text, kind, tls, addresses, options):
    url = parse_url(text)
    assert (url.kind, url.tls, url.addresses, url.options) == (kind, tls, addresses, options)


def test_sentinels_have_a_login_of_their_own():
    url = parse_url("redis+sentinel://ann:one@a/games?sentinel_password=two")
    assert url.master_name == "games"
    assert url.options == {"username": "ann", "password": "one", "db": 0}
    assert url.sentinel_options == {"username": None, "password": "two"}


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("http://:hunter2@h", "must look like"),
        ("redis://:hunter2/x@h", "percent-encode"),
        ("redis://:hunter2?x@h", "only these options"),
        ("redis://:hunter2@h:99999", "HOST:PORT"),
        ("redis://:hunter2@a,b", "several hosts"),
        ("redis://:hunter2@h/games", "database number"),
        ("redis://h?pasword=hunter2", "only these options"),
        ("redis://:hunter2@h?ssl_cert_reqs=none", "rediss"),
        ("rediss://:hunter2@h?ssl_cert_reqs=no", "required, optional or none"),
        ("rediss://:hunter2@h?ssl_ca_certs=/no/such/file", "ssl_ca_certs a file"),
        (f"rediss://:hunter2@h?ssl_keyfile={quote(__file__)}", "needs ssl_certfile"),
        ("redis+sentinel://:hunter2@h", "name the master"),
        ("redis+cluster://:hunter2@h/1", "only /0"),
        ("unix://run/redis.sock", "name the socket"),
    ],
)
def test_a_bad_url_is_refused_with_the_cure_and_without_the_password(text, cure):
    with pytest.raises(SettingError, match=cure) as refusal:
        parse_url(text)
    assert "hunter2" not in str(refusal.value)


def test_a_password_opens_a_server_and_a_wrong_one_is_refused(servers, start):
    redis = start(documented_user("rednines"))
    redis.client.config_set("requirepass", PASSWORD)
    servers.instance(redis, redis_url=f"redis://:{QUOTED}@{redis.address}/3").api.create()
    assert list(redis.client.info("keyspace")) == ["db3"]

    for login in ("redis://:hunter2", "redis+cluster://rednines:hunter2"):
        with pytest.raises(SettingError, match="password") as refusal:
            require_redis(read_settings(environment(redis_url=f"{login}@{redis.address}")), False)
        assert "hunter2" not in str(refusal.value)
