"""Game ids, and the seat and host tokens that are tied to them."""

import hashlib
import hmac
import re
import secrets
from base64 import b32encode, urlsafe_b64encode
from typing import NamedTuple

from rednines.table.game import TokenHash

GAME_ID = re.compile(r"[0-9a-f][a-z2-7]{34}")
# A game id is a hex digit that picks its group of Redis keys (its shard), then 40 random bits that
# the game shares with its rematches, then 130 random bits of its own.
_FAMILY_LENGTH = 9
_CHECK_LENGTH = 8
_TOKEN = re.compile(r"(seat|host)_[A-Za-z0-9_-]{40}")


class Grant(NamedTuple):
    """What a token is derived from. `seat` is None for the host's token."""

    seat: int | None
    nonce: str


class Signer:
    """Derives tokens from a secret, so a retry gets the same tokens although none is stored."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self.id = self._sign("id")[:8]

    def token(self, game_id: str, grant: Grant) -> str:
        role = "host" if grant.seat is None else "seat"
        body = f"{role}_{self._sign(f'{game_id}:{role}:{grant.seat}:{grant.nonce}')}"
        return body + _check(body, game_id)

    def new_token_hash(self, game_id: str, seat: int | None) -> TokenHash:
        nonce = secrets.token_urlsafe(16)
        return TokenHash(nonce, digest(self.token(game_id, Grant(seat, nonce))))

    def _sign(self, text: str) -> str:
        return urlsafe_b64encode(hmac.digest(self._secret, text.encode(), "sha256")[:24]).decode()


def plain_game_id(given: str) -> str:
    """Tidy a pasted id. No id has capitals or spaces, so lowering and stripping it is safe."""
    return given.strip().lower() or given


def new_game_id(shard: int) -> str:
    return f"{shard:x}{_random_letters(34)}"


def new_rematch_id(game_id: str) -> str:
    return family_of(game_id) + _random_letters(26)


def family_of(game_id: str) -> str:
    """What a game's id shares with those of all its rematches."""
    return game_id[:_FAMILY_LENGTH]


def role_of(token: str, game_id: str) -> str | None:
    """The token's role, if it was made for this game. It may still have been revoked since."""
    match = _TOKEN.fullmatch(token)
    if match and token[-_CHECK_LENGTH:] == _check(token[:-_CHECK_LENGTH], game_id):
        return match[1]
    return None


def digest(text: str) -> str:
    return urlsafe_b64encode(hashlib.sha256(text.encode()).digest())[:43].decode()


def _check(body: str, game_id: str) -> str:
    """A checksum that ties a token to its game. It needs no secret and no stored game."""
    named = family_of(game_id) if body.startswith("host") else game_id
    return digest(f"{body}:{named}")[:_CHECK_LENGTH]


def _random_letters(count: int) -> str:
    return b32encode(secrets.token_bytes(25)).decode().lower()[:count]
