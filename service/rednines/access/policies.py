"""Who may call what. Each route names one policy, which is enforced and published in OpenAPI."""

from collections.abc import Callable
from typing import NamedTuple

from rednines.access.callers import Caller, Role
from rednines.access.tokens import digest
from rednines.rules.refusal import Refusal
from rednines.settings import Access
from rednines.table.game import Game, Kind
from rednines.table.view import Viewer

_NAMES = {Role.SEAT: "a seat token", Role.HOST: "the host token", Role.TENANT: "an API key"}


class Policy(NamedTuple):
    """The roles that may call a route, and any further condition that the caller must meet."""

    roles: tuple[Role, ...]
    condition: Callable[[Game, Caller], None] | None = None
    # Whether a token may retry the request that revoked it, such as a request to leave the game.
    outlives_token: bool = False
    creates_games: bool = False
    least_access: Access = Access.FULL  # the lowest level of API key that is accepted

    @property
    def refusals(self) -> tuple[str, ...]:
        """The error codes that this policy adds to its routes in the OpenAPI document."""
        is_too_weak = Role.TENANT in self.roles and self.least_access is not Access.READ
        return ("forbidden",) if is_too_weak else ()

    def check(self, game: Game | None, caller: Caller) -> None:
        if caller.role not in self.roles:
            names = (_NAMES[role] for role in self.roles if role in _NAMES)
            raise Refusal("forbidden", f"This needs {' or '.join(names)}.")
        if game and self.condition:
            self.condition(game, caller)

    def check_credential(self, caller: Caller, allows_anonymous_games: bool) -> None:
        """Check the credential alone, before the game or a retried request's outcome is loaded.

        A key with too little access must not even replay another key's request, since the answer
        can contain tokens.
        """
        if caller.access < self.least_access:
            raise lacks_access(caller, self.least_access)
        if caller.role is not Role.ANYONE:
            return
        if Role.ANYONE not in self.roles:
            raise Refusal("unauthorized", "Send a credential as `Authorization: Bearer …`.")
        if self.creates_games and not allows_anonymous_games:
            detail = "This service creates games only with an API key. Send one."
            raise Refusal("unauthorized", detail)


def _has_spectators(game: Game, caller: Caller) -> None:
    if caller.role is Role.ANYONE and not game.options.spectators:
        detail = "This game has no spectators. Send a token or an API key."
        # `can_join` leaks nothing: the caller could learn the same by trying to join.
        can_join = game.options.public_join and not game.is_over and game.seats_of_kind(Kind.OPEN)
        raise Refusal("unauthorized", detail, can_join="true" if can_join else None)


def _may_read_record(game: Game, caller: Caller) -> None:
    _has_spectators(game, caller)
    if caller.is_staff and game.is_over and game.options.sealed:
        raise Refusal("forbidden", "Only a full key gets the record of a sealed game.")


def _is_public(game: Game, caller: Caller) -> None:
    if not game.options.public_join and caller.role is not Role.TENANT:
        code = "unauthorized" if caller.role is Role.ANYONE else "forbidden"
        raise Refusal(code, "This game has no public_join, so joining needs its tenant's API key.")


def _players_manage(game: Game, caller: Caller) -> None:
    if caller.role is Role.SEAT and not game.options.players_manage:
        raise Refusal("forbidden", "This needs the host token or an API key.")


def _players_start(game: Game, caller: Caller) -> None:
    if caller.role is Role.SEAT and game.options.manual_start:
        raise Refusal("forbidden", "Only the host token or an API key starts this game.")
    if not game.is_rematch:
        _players_manage(game, caller)


def _is_owner(game: Game, caller: Caller) -> None:
    if game.tenant and caller.role is not Role.TENANT:
        raise Refusal("forbidden", "Only its tenant's API key deletes this game.")


_ALL = (Role.SEAT, Role.HOST, Role.TENANT, Role.ANYONE)

KEY_OR_ANYONE = Policy((Role.TENANT, Role.ANYONE), least_access=Access.READ)
CREATORS = Policy((Role.TENANT, Role.ANYONE), creates_games=True)
WATCHERS = Policy(_ALL, _has_spectators, least_access=Access.READ)
RECORD_READERS = WATCHERS._replace(condition=_may_read_record)
JOINERS = Policy(_ALL, _is_public)
PLAYERS = Policy((Role.SEAT, Role.TENANT))
PLAYERS_AND_SUPPORT = PLAYERS._replace(least_access=Access.READ)
PLAYERS_AND_MANAGERS = Policy((Role.SEAT, Role.HOST, Role.TENANT), least_access=Access.MANAGE)
LEAVERS = PLAYERS_AND_MANAGERS._replace(outlives_token=True)
MANAGERS = Policy((Role.HOST, Role.TENANT), least_access=Access.MANAGE)
OWNERS = Policy((Role.HOST, Role.TENANT), _is_owner)
STARTERS = Policy((Role.HOST, Role.TENANT, Role.SEAT), _players_start)
RESUMERS = Policy((Role.HOST, Role.TENANT, Role.SEAT), _players_manage, least_access=Access.MANAGE)
PLATFORM = Policy((Role.TENANT,))
STAFF = PLATFORM._replace(least_access=Access.MANAGE)
SUPPORT = PLATFORM._replace(least_access=Access.READ)
INTERNAL = Policy((Role.SERVICE,))


def require_key(caller: Caller, **given: object) -> None:
    """Refuse the fields that only a tenant may use, if any has a value."""
    for name, value in given.items():
        if value is not None and caller.role is not Role.TENANT:
            detail = f"`{name}` needs an API key. Send one, or leave it out."
            raise Refusal("forbidden", detail, field=name)


def lacks_access(caller: Caller, needed: Access) -> Refusal:
    has, needs = caller.access.name.lower(), needed.name.lower()
    return Refusal("forbidden", f"This key has only `{has}` access. Use one with `{needs}` access.")


def viewer_with(game: Game, caller: Caller, seat: int, token: str) -> Viewer:
    """What an answer that gives a seat's token may show: the hand only if the token is still valid.

    A retried request can return a token that has been revoked since.
    """
    token_hash, is_tenant = game.seats[seat].token_hash, caller.role is Role.TENANT
    if token_hash and token_hash.digest == digest(token):
        return Viewer(seat, is_tenant)
    if not is_tenant:
        WATCHERS.check(game, Caller(Role.ANYONE, ""))
    return Viewer(is_tenant=is_tenant)
