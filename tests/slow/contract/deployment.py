"""`make contract URL=… [KEY=…]`: checks a running deployment against this checkout's contract."""

import os
import sys
import traceback
from functools import partial

import httpx

from tests.slow.contract.fuzzing import CALLERS, SEED, delete_games, fuzz
from tests.support import scenarios
from tests.support.client import Api, ok
from tests.support.contract import CONTRACT

USAGE = "Usage: make contract URL=https://games.example.com [KEY=…]"


class Deployment:
    """Each check returns a line about what it did, or raises."""

    def __init__(self, api, url, key):
        self.api, self.url, self.key = api, url, key
        self.is_open = ok(api.get("/v1/service"))["anonymous_games"]
        # Operators often hide these paths from the outside, behind a proxy or a token.
        self.hidden = [path for path in ("/metrics", "/readyz", "/healthz") if self._hides(path)]

    def _hides(self, path):
        return httpx.get(self.url + path, timeout=30).status_code in (401, 403, 404)

    def checks(self):
        yield "the served contract", self.serves_the_contract
        for name in scenarios.OUTCOMES:
            yield f"scenario {name}", partial(self.plays, name)
        for caller, words in CALLERS.items():
            if caller != "key" or self.key:
                yield f"schemathesis {words}", partial(self.stands_fuzzing, caller)

    def serves_the_contract(self):
        served = ok(self.api.get("/openapi.json"))
        version = served["info"]["version"]
        assert served == CONTRACT, f"It is not this checkout's. Check out release {version}."
        return f"release {version}"

    def plays(self, name):
        table = scenarios.create(self.api, name, self.key)
        try:
            scenarios.play_out(table, name)
        finally:
            left = delete_games(self.url, {table.id: table.host}, self.key)
        assert not left, f"Could not delete the game {table.id}."
        return "as documented"

    def stands_fuzzing(self, caller):
        key = None if caller == "nobody" or (caller == "tokens" and self.is_open) else self.key
        arguments = [f"--exclude-path={path}" for path in self.hidden]
        # Faults added through the sandbox would hit the other requests, and outlast the run.
        arguments.append("--exclude-tag=Sandbox")
        wanted = 401 if caller == "nobody" else 200
        can_create = self.is_open or key
        run = fuzz(self.url, caller, key, arguments)
        # Hypothesis ends the stateful phase as soon as a replay behaves differently, which can be
        # early, so try more seeds.
        for seed in range(SEED + 1, SEED + 4):
            if run.passed and can_create and not run.plays[wanted]:
                run = run.then(fuzz(self.url, caller, key, [*arguments, "--phases=stateful"], seed))
        assert run.passed, run.output
        assert not run.games_left, f"Could not delete the games {', '.join(run.games_left)}."
        assert run.plays[wanted] or not can_create, f"No play got a {wanted}: {run}."
        return str(run)


def main(url, key):
    def say(text):
        print(text.replace(key, "[key]") if key else text, flush=True)

    if not url.startswith(("http://", "https://")):
        say(USAGE)
        return 2
    with Api(url, verify=True, trust_env=True) as api:
        try:
            deployment = Deployment(api, url, key)
            listing = api.get("/v1/games", params={"limit": 1}, auth=key)
        except (httpx.HTTPError, AssertionError, ValueError) as error:
            say(f"No Red Nines service answers at {url}: {str(error)[:200]}")
            return 2
        if key and listing.status_code == 401:
            say("The service does not know that KEY.")
            return 2
        if not key and not deployment.is_open:
            say(f"This service creates games only with an API key. {USAGE}")
            return 2
        for path in deployment.hidden:
            say(f"skipped {path}: it is not open at this address")
        if not key:
            say("skipped the checks with a tenant's key: give KEY=…")
        results = [_passes(name, check, say) for name, check in deployment.checks()]
    return 0 if all(results) else 1


def _passes(name, check, say):
    try:
        say(f"ok      {name}: {check()}")
    except Exception as error:
        say(f"FAILED  {name}\n{str(error) or traceback.format_exc()}")
        return False
    return True


if __name__ == "__main__":
    sys.exit(main(os.environ.get("URL", "").rstrip("/"), os.environ.get("KEY", "").strip() or None))
