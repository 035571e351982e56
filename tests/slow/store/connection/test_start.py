"""How `rednines serve` handles a Redis that it cannot use, and connections with TLS."""

import socket
import ssl
import subprocess
from urllib.parse import quote, urlencode

import pytest

from rednines.jobs import delivery
from rednines.store.connection import client_for
from rednines.store.connection.base import Unavailable
from rednines.store.health import find_faults
from rednines.store.keys import Keys
from tests.support.commands import one_line
from tests.support.programs import require
from tests.support.servers import USUAL_SETTINGS, free_port, rednines
from tests.support.topologies import ADMIN_PASSWORD, PASSWORD, Certificates, Node, documented_user

QUOTED = quote(PASSWORD, safe="")


@pytest.fixture
def start(servers):
    return lambda *lines, **options: servers.run(Node(servers.folder(), list(lines), **options))


def serve(url, *flags):
    return rednines("serve", "--allow-anonymous", "--bind", "127.0.0.1:0", *flags, redis_url=url)


def refusal(url):
    settings = USUAL_SETTINGS | {"bind": f"127.0.0.1:{free_port()}", "redis_url": url}
    result = rednines("serve", **settings)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert "hunter2" not in result.stderr
    return result.stderr


def test_serve_says_in_one_line_that_a_server_runs_no_scripts(start):
    line = one_line(serve(start("rename-command EVAL RUN").url))
    assert "cannot run the service's Lua scripts (EVAL: ERR)" in line


def test_serve_refuses_a_server_that_would_lose_games_unless_told_not_to(servers, start):
    stock = start("appendonly no")
    line = one_line(serve(stock.url))
    assert "`appendonly yes`" in line
    assert "REDNINES_ALLOW_VOLATILE_REDIS=true" in line
    servers.instance(stock, allow_volatile_redis=True).api.create()


def test_a_password_opens_a_server_and_a_wrong_one_stops_the_start(servers):
    redis = servers.run(Node(servers.folder(), [documented_user("rednines")]))
    redis.client.config_set("requirepass", PASSWORD)
    api = servers.instance(redis_url=f"redis://:{QUOTED}@{redis.address}/3").api

    api.create()

    assert list(redis.client.info("keyspace")) == ["db3"]
    assert "password" in refusal(f"redis://:hunter2@{redis.address}")
    assert "password" in refusal(f"redis+cluster://rednines:hunter2@{redis.address}")


def test_tls_checks_the_servers_certificate(servers):
    tls = Certificates(servers.folder("tls"))
    redis = servers.run(Node(servers.folder(), [], tls))
    query = f"?ssl_certfile={tls.cert}&ssl_keyfile={tls.key}"
    by_address = f"rediss://rednines:{QUOTED}@{redis.address}{query}"
    by_name = f"rediss://rednines:{QUOTED}@localhost:{redis.port}{query}&ssl_ca_certs={tls.ca}"

    assert "CERTIFICATE_VERIFY_FAILED" in refusal(by_address)
    assert "Hostname mismatch" in refusal(by_name)
    servers.instance(redis_url=f"{by_name}&ssl_check_hostname=false", secret_key=None).api.create()
    assert not redis.refusals()


def test_a_failed_tls_handshake_names_the_option_that_cures_it(servers, start):
    tls = Certificates(servers.folder("tls"))
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis"
    files = ["-keyout", tls.key, "-out", tls.cert, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([require("openssl"), *making.split(), *files], check=True, capture_output=True)
    tls.ca = tls.options["ssl_ca_certs"] = tls.cert  # It is self-signed.
    port = start(tls=tls).port

    def check(host, **options):
        url = f"rediss://:{ADMIN_PASSWORD}@{host}:{port}?{urlencode(options)}"
        return find_faults(client_for(url), Keys("rednines"), False)

    with pytest.raises(Unavailable, match=r"self.signed certificate.*ssl_ca_certs=FILE in the URL"):
        check("127.0.0.1")
    with pytest.raises(Unavailable, match="add ssl_check_hostname=false"):
        check("localhost", **tls.options)
    assert check("localhost", **tls.options, ssl_check_hostname="false") == []
    assert check("127.0.0.1", **tls.options) == []


def test_an_authority_from_plain_openssl_is_trusted_by_a_python_that_is_strict(
    servers, start, monkeypatch
):
    """The authority has no key usage extension, which Python's default context needs from 3.13."""
    tls, folder = Certificates(servers.folder("tls")), servers.folder()
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"{new} -subj /CN=authority -keyout {folder}/key -out {tls.ca}",
        f"{new} -subj /CN=redis -keyout {tls.key} -out {tls.cert} -CA {tls.ca} -CAkey {folder}/key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run([require("openssl"), *command.split()], check=True, capture_output=True)
    server, make_context = start("tls-auth-clients no", tls=tls), ssl.create_default_context

    def strict_context(*arguments, **options):
        context = make_context(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    def shake_hands(context):
        with socket.create_connection((server.host, server.port)) as plain:
            context.wrap_socket(plain, server_hostname=server.host).close()

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    monkeypatch.setenv("SSL_CERT_FILE", tls.ca)
    with pytest.raises(ssl.SSLCertVerificationError, match="key usage"):
        shake_hands(strict_context())
    shake_hands(delivery.tls_context.__wrapped__())  # as for a webhook
    url = f"rediss://:{ADMIN_PASSWORD}@{server.address}?ssl_ca_certs={tls.ca}"
    assert find_faults(client_for(url), Keys("rednines"), False) == []
