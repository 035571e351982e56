"""The source of an earlier release, taken from the git history, to run beside today's."""

import subprocess
import sys

from tests.support.programs import not_run, require
from tests.support.servers import ROOT

RELEASES = {"1.0.0": "81f0a00", "1.1.0": "f8ef0d0", "2.0.0": "99bfa53", "3.0.0": "d02928b"}
LATEST = list(RELEASES)[-1]
# The event types that every release knows. A release refuses a webhook that asks for another.
FIRST_TYPES = [
    *("game_created", "game_started", "game_abandoned", "game_finished", "rematch_created"),
    *("seat_taken", "seat_left", "token_reissued", "round_started", "round_ended"),
    *("turn_started", "cards_played", "passed", "timed_out"),
]


def checkout(version, folder):
    """Unpack the release's package, contract, example programs and guide to front ends."""
    paths = "service", "openapi/openapi.json", "openapi/examples", "docs/front-ends.md"
    command = [require("git"), "-C", ROOT, "archive", RELEASES[version], *paths]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        not_run(f"release {version} is not in this clone's history; run `git fetch --unshallow`")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def command_of(release, *arguments):
    """The `rednines` command of a release that `checkout` unpacked."""
    return [
        "env",
        f"PYTHONPATH={release / 'service'}",
        sys.executable,
        "-m",
        "rednines.cli",
        *arguments,
    ]


def start_release(servers, release, redis, **settings):
    """An instance of a release. Its answers are not held to today's contract, which has more."""
    instance = servers.instance(redis, command=command_of(release, "serve"), **settings)
    instance.api.event_hooks = {}
    return instance


def known_part(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: known_part(now.get(name, "missing"), value) for name, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(known_part, now, then))
    return now
