"""Runs schemathesis on a service, reads what really happened, and deletes the games it made."""

import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from operator import add
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.support.servers import BIN, ROOT

SEED = 9
CALLERS = {"nobody": "without credentials", "tokens": "with tokens", "key": "with a tenant's key"}


class Run(NamedTuple):
    passed: bool
    output: str
    requests: list[dict]
    games_left: list[str]

    @property
    def games(self):
        return dict(request["made"] for request in self.requests if request.get("made"))

    @property
    def plays(self):
        """The statuses of the plays that the stateful phase sent to real games."""
        return Counter(
            request["status"]
            for request in self.requests
            if (request["operation"], request.get("phase")) == ("submitPlay", "stateful")
            and request["on_real_game"]
        )

    @property
    def succeeded(self):
        """The operations that got a 2xx."""
        return {request["operation"] for request in self.requests if request.get("succeeded")}

    def then(self, other):
        return Run(self.passed and other.passed, *map(add, self[1:], other[1:]))

    def __str__(self):
        return (
            f"{len(self.requests)} requests, {len(self.games)} games, "
            f"{len(self.succeeded)} operations succeeded, "
            f"{self.plays.total()} linked plays in them, {self.plays[200]} accepted"
        )


def fuzz(url, caller, key=None, arguments=(), seed=SEED):
    """Run schemathesis as `caller`. If that is "tokens", the key is used only to create games."""
    with tempfile.TemporaryDirectory() as folder:
        journal = Path(folder, "journal")
        journal.touch()
        try:
            result = _schemathesis(url, caller, key, [*arguments, f"--seed={seed}"], journal)
        finally:
            requests = [json.loads(line) for line in journal.read_text().splitlines()]
            made = dict(request["made"] for request in requests if request.get("made"))
            left = delete_games(url, made, key)
    output = result.stdout.replace(key, "[key]") if key else result.stdout
    return Run(result.returncode == 0, output, requests, left)


def _schemathesis(url, caller, key, arguments, journal):
    command = [BIN / "schemathesis", "--config-file", Path(__file__).with_name("schemathesis.toml")]
    command += ["run", ROOT / "openapi/openapi.json", "--url", url, "--checks", "all", *arguments]
    variables = {
        "PYTHONPATH": str(ROOT),
        "PYTHONHASHSEED": "0",
        "SCHEMATHESIS_HOOKS": "tests.slow.contract.hooks",
        "CONTRACT_CALLER": caller,
        "CONTRACT_JOURNAL": str(journal),
    }
    return subprocess.run(
        command,
        env=os.environ | variables | ({"CONTRACT_KEY": key} if key else {}),
        cwd=journal.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def delete_games(url, host_tokens, key):
    """Delete the games, and return the ids of any that remain. A tenant's game needs its key."""
    left = list(host_tokens)
    with httpx.Client(base_url=url, timeout=30) as client:
        for game_id, token in host_tokens.items():
            try:
                if _delete(client, game_id, key or token):
                    left.remove(game_id)
            except httpx.TransportError:
                break
    return left


def _delete(client, game_id, token):
    for _ in range(3):
        answer = client.delete(f"/v1/games/{game_id}", headers={"Authorization": f"Bearer {token}"})
        if answer.status_code not in (429, 503):
            break
        time.sleep(int(answer.headers.get("Retry-After", 1)))
    return answer.status_code in (204, 404)
