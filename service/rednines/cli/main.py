"""The command line. Each command imports what it needs, so that gevent can patch a worker first."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from rednines.settings import MEANINGS, PREFIX, SettingError, Settings, flag, read_settings

_STORE_SETTINGS = ("redis_url", "data_dir", "key_prefix")
_WEBHOOK_SETTINGS = ("webhooks", "webhooks_file", "tenants", "tenants_file", "webhook_proxy")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return _run(arguments)
    except SettingError as error:
        print(f"rednines: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _run(arguments: argparse.Namespace) -> int:
    if arguments.command == "serve":
        from rednines.server.serve import serve

        return serve(_settings(arguments))
    if arguments.command == "verify":
        from rednines.cli.verify import verify

        return verify(arguments.record, arguments.token or os.environ.get(f"{PREFIX}TOKEN"))
    if arguments.command == "webhooks":
        from gevent import monkey

        monkey.patch_all()  # A delivery's deadline needs it.
        from rednines.cli.webhooks import webhooks

        return webhooks(_settings(arguments), arguments.action == "resend", arguments.ids)
    if arguments.command == "games":
        from rednines.cli.games import games

        return games(_settings(arguments), arguments.action == "delete", arguments.ids)
    from rednines.api.factory import Application

    sys.stdout.buffer.write(Application().contract())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rednines", description="A referee for Red Nines.")
    parser.add_argument("--version", action="version", version=version("rednines"))
    commands = parser.add_subparsers(dest="command", required=True)

    serve = commands.add_parser(
        "serve",
        help="serve games",
        epilog="Each flag is also a variable (--redis-url is REDNINES_REDIS_URL), and a variable "
        "with _FILE at its end names a file that holds the value. Defaults are in brackets.",
    )
    _add_settings(serve, list(MEANINGS))

    verify = commands.add_parser("verify", help="check the record of a game")
    verify.add_argument("record", metavar="FILE-OR-URL", help="the record, or - for standard input")
    verify.add_argument("--token", help="a token or key to fetch a URL with (REDNINES_TOKEN)")

    webhooks = commands.add_parser("webhooks", help="list failed deliveries, or send them again")
    webhooks.add_argument("action", nargs="?", choices=("list", "resend"), default="list")
    webhooks.add_argument("ids", nargs="*", metavar="ID", help="deliveries or games (all)")
    _add_settings(webhooks, _STORE_SETTINGS + _WEBHOOK_SETTINGS)

    games = commands.add_parser("games", help="list the games that cannot be read, or delete some")
    games.add_argument("action", nargs="?", choices=("unreadable", "delete"), default="unreadable")
    games.add_argument("ids", nargs="*", metavar="ID", help="the games to delete")
    _add_settings(games, _STORE_SETTINGS)

    commands.add_parser("openapi", help="print the OpenAPI contract")
    return parser


def _add_settings(parser: argparse.ArgumentParser, names: Sequence[str]) -> None:
    for name in names:
        if name.startswith("allow_"):
            parser.add_argument(
                flag(name), nargs="?", const="true", metavar="false", help=MEANINGS[name]
            )
        else:
            parser.add_argument(flag(name), metavar="VALUE", help=MEANINGS[name])


def _settings(arguments: argparse.Namespace) -> Settings:
    environ = dict(os.environ)
    for name in MEANINGS:
        if (given := getattr(arguments, name, None)) is not None:
            variable = PREFIX + name.upper()
            environ[variable] = given
            environ.pop(f"{variable}_FILE", None)
    return read_settings(environ)
