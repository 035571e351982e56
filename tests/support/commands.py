from tests.support.servers import BIN, free_port, redis_among


def embedded_server(instance):
    return redis_among(instance.family())


def one_line(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


def plain_gunicorn(*flags):
    """Settings for `servers.instance` that run the application under gunicorn's own command."""
    port = free_port()
    options = ("-k", "gevent", "--no-control-socket", "--bind", f"127.0.0.1:{port}", *flags)
    return {"port": port, "command": [BIN / "gunicorn", *options, "rednines:create_app()"]}
