"""A platform's back end that settles each staked match exactly once, into SQLite.

    python settle.py DATABASE seat MATCH SEAT ACCOUNT   notes whom you have put in a seat
    python settle.py DATABASE listen PORT               takes webhooks, signed with WEBHOOK_SECRET
    python settle.py DATABASE reconcile URL             settles what they missed, with REDNINES_KEY

Note each player as you seat them, since a result no longer names one who was erased. Keep `listen`
running, and run `reconcile` every few minutes. URL is the service's, without /v1.
Create each game with `"metadata": {"match": "8841", "stake": "5"}`, where the stake is a whole
number of your smallest unit, such as cents. It needs `pip install httpx standardwebhooks`.
"""

import os
import re
import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from standardwebhooks import Webhook, WebhookVerificationError

SCHEMA = """
CREATE TABLE IF NOT EXISTS results (match_id TEXT PRIMARY KEY, game_id TEXT, source TEXT);
CREATE TABLE IF NOT EXISTS ledger (match_id TEXT, account TEXT, amount INTEGER);
CREATE TABLE IF NOT EXISTS seats (
    match_id TEXT, seat INTEGER, account TEXT, PRIMARY KEY (match_id, seat)
);
CREATE TABLE IF NOT EXISTS unpaid (match_id TEXT, stake TEXT);
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, cursor TEXT);
"""
LARGEST_BODY = 1_000_000


def connect(path):
    return closing(sqlite3.connect(path, timeout=30))


def settle(db, game_id, game, source):
    """`game` is a webhook's `data` or an item of listResults: both have the fields used here."""
    metadata = game["metadata"] or {}
    if game["sandbox"]:
        return  # A sandbox game is for tests, which can choose its result.
    if game["rematch_of"] or not metadata.keys() >= {"match", "stake"}:
        return  # A rematch, where one is offered, has the same metadata but no stake.
    match, stake = metadata["match"], metadata["stake"]
    # The primary key lets the first report of a match through, and no later one.
    added = db.execute("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", (match, game_id, source))
    if not added.rowcount:
        return
    if not re.fullmatch(r"[0-9]{1,15}", stake):
        # Failing here would block every later result, so record this match for manual review.
        db.execute("INSERT INTO unpaid VALUES (?, ?)", (match, stake))
        print(f"Match {match!r} is unpaid: {stake!r} is not a whole stake.", file=sys.stderr)
        return
    stake = int(stake)
    seats = [seat for seat in game["seats"] if seat["kind"] in ("human", "bot")]
    # With no places, the pot goes back to everyone who paid into it.
    paid = [seat for seat in seats if seat["place"] == 1] or seats
    share, left_over = divmod(stake * len(seats), len(paid) or 1)
    noted = dict(db.execute("SELECT seat, account FROM seats WHERE match_id = ?", (match,)))
    entries = [(account_of(seat, noted), (share if seat in paid else 0) - stake) for seat in seats]
    entries += [("house", left_over)] if left_over else []
    db.executemany("INSERT INTO ledger VALUES (?, ?, ?)", [(match, *one) for one in entries])


def account_of(seat, noted):
    if seat["external_id"]:
        return seat["external_id"]
    if seat["kind"] == "bot" and not seat["left"]:
        return "house"
    # Never book a person's money to the house. An unknown
    # player gets a placeholder account.
    unknown = f"{'erased' if seat['erased'] else 'guest'} seat {seat['seat']}"
    return noted.get(seat["seat"], unknown)


def note_seat(path, match, seat, account):
    with connect(path) as db, db:
        db.execute("REPLACE INTO seats VALUES (?, ?, ?)", (match, int(seat), account))


def listen(path, port):
    webhook = Webhook(os.environ["WEBHOOK_SECRET"])

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_POST(self):
            try:
                length = int(self.headers.get("Content-Length", 0))
                body = self.rfile.read(min(max(length, 0), LARGEST_BODY))
                delivery = webhook.verify(body, dict(self.headers))
            except (WebhookVerificationError, ValueError):
                return self.send_error(400)
            if delivery["type"] in ("game_finished", "game_abandoned"):
                data = delivery["data"]
                with connect(path) as db, db:
                    settle(db, data["game_id"], data, "webhook")
            # Answer only after the commit, so that the service resends the webhook after a crash.
            self.send_response(204)
            return self.end_headers()

    ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()


def reconcile(path, url):
    """A run that fails loses nothing: the next one starts from the last page that was saved."""
    headers = {"Authorization": f"Bearer {os.environ['REDNINES_KEY']}"}
    with connect(path) as db, httpx.Client(base_url=url, headers=headers) as api:
        has_more = True
        while has_more:
            saved = db.execute("SELECT cursor FROM progress").fetchone()
            response = api.get("/v1/results", params={"cursor": saved[0]} if saved else {})
            page = response.raise_for_status().json()
            with db:  # The results and the cursor are saved together, or not at all.
                for game in page["games"]:
                    settle(db, game["id"], game, "list")
                db.execute("REPLACE INTO progress VALUES (1, ?)", (page["next_cursor"],))
            has_more = page["has_more"]


if __name__ == "__main__":
    commands = {("seat", 6): note_seat, ("listen", 4): listen, ("reconcile", 4): reconcile}
    if len(sys.argv) < 3 or (sys.argv[2], len(sys.argv)) not in commands:
        sys.exit(__doc__)
    _, database, command, *arguments = sys.argv
    with connect(database) as db:
        db.executescript(SCHEMA)
    commands[command, len(sys.argv)](database, *arguments)
