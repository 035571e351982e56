"""HTTP on plain sockets, for tests that decide when each byte is sent."""

from http.client import HTTPResponse

from tests.support.servers import BIN, ROOT, free_port


def get(path):
    return f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n"


def plain_gunicorn(servers, redis, *arguments, **settings):
    port = free_port()
    command = [BIN / "gunicorn", "-k", "gevent", "-b", f"127.0.0.1:{port}", "--no-control-socket"]
    return servers.instance(redis, port=port, command=[*command, *arguments], **settings)


def quiet_instance(servers, redis):
    options = ("--keep-alive=600", "--graceful-timeout=1", "--pythonpath", ROOT)
    return plain_gunicorn(servers, redis, *options, "tests.slow.load.quiet_app:app")


def answer_on(connection):
    """The next response, with its content as `body`."""
    response = HTTPResponse(connection)
    response.begin()
    response.body = response.read()
    return response
