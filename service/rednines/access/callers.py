"""Identifies a caller from its credential, and works out what it may see of a game."""

import hmac
from collections.abc import Mapping
from enum import StrEnum

from rednines.access import tokens
from rednines.rules.refusal import Refusal
from rednines.rules.values import Value
from rednines.settings import Access
from rednines.table.game import Actor, Departure, Game, Kind
from rednines.table.view import SPECTATOR, Viewer, are_hands_public


class Role(StrEnum):
    """The kind of credential that a caller sent, if any."""

    ANYONE = "anyone"
    SEAT = "seat"
    HOST = "host"
    TENANT = "tenant"
    SERVICE = "service"  # the service's own jobs, and the operator's commands


# Aliases for speed: Python 3.11 looks up enum members slowly, and each request uses these often.
_TENANT, _WITH_TOKEN, _FULL = Role.TENANT, (Role.SEAT, Role.HOST), Access.FULL


class Caller(Value, frozen=True):
    """Who sent a request."""

    role: Role
    id: str  # the network address, the token's hash, or the tenant's name
    key_digest: str = ""  # the hash of the API key that a tenant used
    key_name: str | None = None
    access: Access = Access.FULL
    acts_as: int | None = None  # the seat that a tenant acts for, from `?seat=N`
    names_seat: bool = False  # whether a tenant sent `?seat=`, even to a route that ignores it

    @property
    def tenant(self) -> str | None:
        return self.id if self.role is _TENANT else None

    @property
    def is_staff(self) -> bool:
        """Whether the caller's API key has only read or manage access, which hides hands."""
        return self.access < _FULL

    @property
    def has_token(self) -> bool:
        return self.role in _WITH_TOKEN

    def actor(self, is_own_seat: bool) -> Actor:
        """The value of an event's `by` field for this caller."""
        if self.role is Role.SEAT:
            return Actor.PLAYER if is_own_seat else Actor.OTHER_PLAYER
        return Actor.HOST if self.role is Role.HOST else Actor.PLATFORM


SERVICE = Caller(Role.SERVICE, "")

_WHY_DEAD = {
    Departure.LEFT: "This token is no longer valid, because its player left the game.",
    Departure.REMOVED: "This token is no longer valid, because its player was removed.",
    Departure.REISSUED: "This token is no longer valid, because it was reissued. Use the new one.",
}


class NoSuchGame(Refusal):
    def __init__(self, detail: str = "There is no such game. It may have expired or been deleted."):
        super().__init__("not_found", detail)


def holder_of(credential: str, game_id: str | None, key_owners: Mapping[str, Caller]) -> Caller:
    """The caller that an API key, or a token made for this game, identifies. Refuses any other."""
    digest = tokens.digest(credential)
    if owner := key_owners.get(digest):
        return owner
    if game_id is None and credential.startswith(("seat_", "host_")):
        raise Refusal("unauthorized", "A token works only where a request names its game.")
    if game_id is None:
        raise Refusal("unauthorized", "That is no API key of this service. Check the key.")
    if role := tokens.role_of(credential, game_id):
        return Caller(Role.SEAT if role == "seat" else Role.HOST, digest)
    raise Refusal(
        "unauthorized",
        "That is neither an API key nor a token of this game. Check the token and the game id.",
    )


def check_key_still_valid(caller: Caller, key_owners: Mapping[str, Caller]) -> None:
    if caller.tenant:
        owner = key_owners.get(caller.key_digest)
        if owner is None or (owner.id, owner.access) != (caller.id, caller.access):
            raise Refusal("unauthorized", "This API key has been removed or changed.")


def recognise(game: Game, caller: Caller) -> Viewer:
    """What the caller may see of the game as it is now."""
    if caller.role is Role.SEAT:
        for number, seat in enumerate(game.seats):
            if seat.token_hash and hmac.compare_digest(seat.token_hash.digest, caller.id):
                return Viewer(number)
        for dead in game.dead_tokens:
            if caller.id.startswith(dead.digest_start):
                raise Refusal(
                    "unauthorized", _WHY_DEAD[dead.reason], reason=dead.reason, by=dead.by
                )
    elif caller.role is Role.TENANT:
        if game.tenant != caller.id:
            raise NoSuchGame
        if caller.is_staff and caller.acts_as is not None and not are_hands_public(game):
            detail = "Only a full key sees a hand before the game is over and has no seal."
            raise Refusal("forbidden", detail)
        is_human = caller.acts_as in game.seats_of_kind(Kind.HUMAN)
        # A tenant forwards an answer for `?seat=N` to that player, who may even have left the seat.
        # So it never shows the seed or record that the option `sealed` keeps from players.
        opens_seal = not caller.names_seat and not caller.is_staff
        return Viewer(caller.acts_as if is_human else None, is_tenant=True, opens_seal=opens_seal)
    elif not caller.has_token:
        return SPECTATOR
    elif hmac.compare_digest(game.host_digest, caller.id):
        return Viewer(opens_seal=game.tenant is None)
    raise Refusal(
        "unauthorized", "This token is no longer valid: its player left, or it was reissued."
    )
