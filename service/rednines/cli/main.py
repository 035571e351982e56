"""The command line. Commands import their modules late, so that gevent can patch first."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from rednines.settings import MEANINGS, PREFIX, SettingError, flag, read_settings

_ABOUT_SETTINGS = (
    "Each flag is also a variable (--redis-url is REDNINES_REDIS_URL), and a variable with _FILE "
    "at its end names a file that holds the value. Defaults are in brackets."
)
_ABOUT_SANDBOX = (
    "Serve throwaway games for tests, whatever the REDNINES_* variables say. With a command, run "
    "it with REDNINES_URL and REDNINES_KEY set, and exit with its status. Without one, print them."
)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return _run(arguments)
    except SettingError as error:
        for fault in error.args:
            print(f"rednines: {fault}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _run(arguments: argparse.Namespace) -> int:
    if arguments.command not in ("verify", "openapi") and not hasattr(os, "fork"):
        raise SettingError(
            f"`rednines {arguments.command}` needs Linux or macOS. On Windows, run it in WSL: "
            "https://learn.microsoft.com/windows/wsl/install"
        )
    if arguments.command == "serve":
        from rednines.server.serve import serve

        return serve(read_settings(_variables(arguments)))
    if arguments.command == "sandbox":
        from rednines.cli.sandbox import sandbox

        words = arguments.words
        return sandbox(_variables(arguments, {}), words[1:] if words[:1] == ["--"] else words)
    if arguments.command == "check":
        from rednines.cli.check import check

        return check(_variables(arguments))
    if arguments.command == "verify":
        from rednines.cli.verify import verify

        return verify(arguments.record, arguments.token or os.environ.get(f"{PREFIX}TOKEN"))
    if arguments.command == "openapi":
        from rednines.factory import make_api

        sys.stdout.buffer.write(make_api().contract)
        return 0
    return _operate(arguments)


def _operate(arguments: argparse.Namespace) -> int:
    """Run one of the operator's commands that work directly on the games in Redis."""
    from gevent import monkey

    monkey.patch_all()  # With gevent, concurrent Redis commands share one round trip.
    from rednines.cli import clocks, games, webhooks
    from rednines.cli.connection import connected

    command, action = arguments.command, arguments.action
    if command == "games":
        _check_usage_of_games(arguments)
    with connected(read_settings(_variables(arguments))) as service:
        if command == "webhooks":
            return webhooks.webhooks(service, action == "resend", arguments.ids)
        if command == "clocks":
            return clocks.hold(service) if action == "hold" else clocks.release(service)
        if action == "abort":
            return games.abort_all(service, arguments.tenant, arguments.yes)
        if action == "delete":
            return games.delete(service, arguments.ids)
        return games.list_unreadable(service)


def _check_usage_of_games(arguments: argparse.Namespace) -> None:
    is_abort, is_delete = arguments.action == "abort", arguments.action == "delete"
    has_stray_flag = not is_abort and (arguments.tenant is not None or arguments.yes)
    if bool(arguments.ids) != is_delete or arguments.all != is_abort or has_stray_flag:
        raise SettingError(
            "Use `rednines games unreadable`, `rednines games delete ID…`, "
            "or `rednines games abort --all [--tenant NAME] [--yes]`."
        )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rednines", description="A referee for Red Nines.")
    parser.add_argument("--version", action="version", version=version("rednines"))
    commands = parser.add_subparsers(dest="command", required=True)
    _with_settings(commands, "serve", "serve games")
    _with_settings(commands, "check", "list every fault that would stop a start")

    sandbox = commands.add_parser(
        "sandbox",
        help="serve throwaway games for tests",
        usage="%(prog)s [options] [-- COMMAND...]",
        description=_ABOUT_SANDBOX,
    )
    sandbox.add_argument("--bind", metavar="HOST:PORT", help="where (127.0.0.1, on a free port)")
    sandbox.add_argument("--workers", metavar="N", help="worker processes (1)")
    sandbox.add_argument("--log-level", metavar="LEVEL", help="info logs each request (warning)")
    sandbox.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)

    verify = commands.add_parser("verify", help="check the record of a game")
    verify.add_argument("record", metavar="FILE-OR-URL", help="the record, or - for standard input")
    verify.add_argument("--token", help="a token or key to fetch a URL with (REDNINES_TOKEN)")

    webhooks = _with_settings(commands, "webhooks", "list failed deliveries, or send them again")
    webhooks.add_argument("action", nargs="?", choices=("list", "resend"), default="list")
    webhooks.add_argument("ids", nargs="*", metavar="ID", help="deliveries or games (all)")

    games = _with_settings(commands, "games", "list unreadable games, delete some, or abort all")
    actions = ("unreadable", "delete", "abort")
    games.add_argument("action", nargs="?", choices=actions, default="unreadable")
    games.add_argument("ids", nargs="*", metavar="ID", help="the games to delete")
    games.add_argument("--all", action="store_true", help="abort every game that is not over")
    games.add_argument("--tenant", metavar="NAME", help="abort only this tenant's")
    games.add_argument("--yes", action="store_true", help="abort them, instead of counting them")

    clocks = _with_settings(commands, "clocks", "stop turns from timing out, or let them again")
    clocks.add_argument("action", choices=("hold", "release"))

    commands.add_parser("openapi", help="print the OpenAPI contract")
    return parser


def _with_settings(commands: Any, name: str, purpose: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=purpose)
    group = parser.add_argument_group("settings", _ABOUT_SETTINGS)
    for setting, meaning in MEANINGS.items():
        if setting.startswith("allow_"):
            group.add_argument(
                flag(setting), nargs="?", const="true", metavar="false", help=meaning
            )
        else:
            group.add_argument(flag(setting), metavar="VALUE", help=meaning)
    return parser


def _variables(
    arguments: argparse.Namespace, base: Mapping[str, str] = os.environ
) -> dict[str, str]:
    """A copy of the environment in which each given flag overrides its variable."""
    environ = dict(base)
    for name in MEANINGS:
        if (given := getattr(arguments, name, None)) is not None:
            variable = PREFIX + name.upper()
            environ[variable] = given
            environ.pop(f"{variable}_FILE", None)
    return environ
