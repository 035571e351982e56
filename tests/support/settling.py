"""Runs openapi/examples/settle.py, the example platform that settles stakes."""

import runpy
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

from tests.support.receiver import new_secret
from tests.support.servers import KEY, ROOT, Process, environment, free_port


class Platform(Process):
    """The example's webhook listener as a process, with access to its database."""

    def __init__(self, folder, release=ROOT):
        self.port, secret = free_port(), new_secret()
        self.endpoint = {"tenant": "acme", "url": f"http://127.0.0.1:{self.port}", "secret": secret}
        self._script = [sys.executable, release / "openapi/examples/settle.py", folder / "db"]
        env = environment(key=KEY) | {"WEBHOOK_SECRET": secret, "no_proxy": "127.0.0.1"}
        super().__init__([*self._script, "listen", self.port], folder, env)

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def reconcile(self, url):
        command = [*self._script, "reconcile", url]
        subprocess.run(command, env=self.env, check=True, timeout=60)

    def note_seat(self, match, seat, account):
        command = [*self._script, "seat", match, str(seat), account]
        subprocess.run(command, env=self.env, check=True, timeout=60)

    def rows(self, query):
        with closing(sqlite3.connect(self.folder / "db", timeout=30)) as db:
            return sorted(db.execute(query))

    def sources(self):
        return dict(self.rows("SELECT match_id, source FROM results"))


class Ledger:
    """The example's `settle` in this process, on a database in memory."""

    def __init__(self):
        self._example = runpy.run_path(str(ROOT / "openapi/examples/settle.py"))
        self._db = sqlite3.connect(":memory:")
        self._db.executescript(self._example["SCHEMA"])

    def note_seats(self, match, accounts):
        rows = [(match, seat, account) for seat, account in accounts.items()]
        self._db.executemany("INSERT INTO seats VALUES (?, ?, ?)", rows)

    def settle(self, game):
        """`game` is a webhook's `data`, or an item of the list of results."""
        self._example["settle"](self._db, game.get("game_id") or game["id"], game, "test")

    def balances(self, match):
        query = "SELECT account, sum(amount) FROM ledger WHERE match_id = ? GROUP BY account"
        return dict(self._db.execute(query, (match,)))

    def close(self):
        self._db.close()
