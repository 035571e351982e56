"""Plays a whole game against three bots, with the client that openapi-python-client generates.

Usage: python play.py URL. With an API key in REDNINES_KEY, it plays as a platform's server would.
"""

import os
import sys
import time
import uuid

import httpx
from rednines_client import AuthenticatedClient, Client
from rednines_client.api.games import create_game
from rednines_client.api.play import get_game, submit_play
from rednines_client.models import (
    CardToLay,
    CreateGameRequest,
    GameStatus,
    NewSeatKind,
    PlayRequest,
    Problem,
    SeatRequest,
)

ATTEMPTS = 8


def send(operation, **arguments):
    """Send a request, with retries. A POST keeps its idempotency key, so it takes effect once."""
    for attempt in range(ATTEMPTS):
        pause = 0.1 * 2**attempt
        try:
            response = operation.sync_detailed(**arguments)
        except httpx.TransportError:
            pass
        else:
            if response.status_code not in (429, 502, 503, 504):
                if isinstance(response.parsed, Problem):
                    sys.exit(f"{response.parsed.code}: {response.parsed.detail}")
                return response.parsed
            pause = float(response.headers.get("Retry-After", pause))
        time.sleep(pause)
    sys.exit("The service does not answer.")


def connect(url, credential):
    timeout = httpx.Timeout(35)  # longer than a long poll
    if credential:
        return AuthenticatedClient(url, token=credential, timeout=timeout)
    return Client(url, timeout=timeout)


def main(url, key):
    seats = [SeatRequest(name="Ann"), *[SeatRequest(kind=NewSeatKind.BOT)] * 3]
    created = send(
        create_game,
        client=connect(url, key),
        body=CreateGameRequest(seats=seats),
        idempotency_key=str(uuid.uuid4()),
    )
    mine = created.seat_tokens[0]
    # With an API key, a request must name the seat to act for. A seat token implies its seat.
    as_player = {"game_id": created.game.id, "client": connect(url, key or mine.token)}
    if key:
        as_player["seat"] = mine.seat

    game = send(get_game, **as_player)
    while game.status is GameStatus.PLAYING:
        if game.round_.turn == game.you.seat and not game.hold:
            cards = [CardToLay(laid.card, laid.as_rank) for laid in game.you.suggested]
            play = PlayRequest(cards=cards, expected_version=game.version)
            game = send(submit_play, **as_player, body=play, idempotency_key=str(uuid.uuid4()))
        else:
            game = send(get_game, **as_player, after_version=game.version)
    print(f"Game {game.id} is {game.status}. Winners: {', '.join(map(str, game.winners))}")


if __name__ == "__main__":
    main(sys.argv[1], os.environ.get("REDNINES_KEY"))
