"""Who may use the sandbox's routes, and how its faults are injected into all other routes."""

from flask import Response, after_this_request, request

from rednines.access.callers import Caller, Role
from rednines.access.policies import Policy
from rednines.api.calls import AFTER_LOAD, Call, current_service
from rednines.api.hangups import hang_up
from rednines.api.request_log import log_fields
from rednines.application.commands import require_sandbox
from rednines.application.meter import quota_of
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.sandbox.faults import Fault, FaultKind, Faults, scope_of
from rednines.settings import Limits
from rednines.store.connection.base import Unavailable
from rednines.store.limits import Quota, RateLimited
from rednines.table.game import Game


class SandboxPolicy(Policy):
    """A policy that first refuses any caller or game for which the sandbox is not turned on."""

    @property
    def refusals(self) -> tuple[str, ...]:
        return ("sandbox_off", *super().refusals)

    def check_credential(self, caller: Caller, allows_anonymous_games: bool) -> None:
        if not caller.has_token:
            require_sandbox(current_service().tenants.roster.has_sandbox(caller.tenant))
        super().check_credential(caller, allows_anonymous_games)

    def check(self, game: Game | None, caller: Caller) -> None:
        if game:
            require_sandbox(_is_in_sandbox(current_service(), game))
        super().check(game, caller)


def _manages(game: Game, caller: Caller) -> None:
    if caller.role is Role.ANYONE:
        raise Refusal("unauthorized", "Send the game's host token or an API key.")


TESTERS = SandboxPolicy((Role.TENANT, Role.ANYONE), creates_games=True)
MANAGERS = SandboxPolicy((Role.HOST, Role.TENANT))
TESTERS_AND_MANAGERS = SandboxPolicy((Role.HOST, Role.TENANT, Role.ANYONE), _manages)


def _meet_fault(call: Call) -> None:
    """Inject any fault that waits for this request. Outside a sandbox, Redis is not asked."""
    service, tx = call.service, call.tx
    if tx.game_id:
        if not _is_in_sandbox(service, tx.game):
            return
        tenant, scope = tx.game.tenant, tx.game.id
    elif service.tenants.roster.has_sandbox(tx.caller.tenant):
        tenant, scope = tx.caller.tenant, scope_of(tx.caller)
    else:
        return
    if not isinstance(call.operation.policy, SandboxPolicy) and (
        fault := Faults(service).take(tenant, scope, call.operation.id)
    ):
        log_fields(call.request.environ).update(fault=fault.kind)
        _suffer(fault, service, tx.caller)


AFTER_LOAD.append(_meet_fault)


def _suffer(fault: Fault, service: Service, caller: Caller) -> None:
    if fault.kind == FaultKind.UNAVAILABLE:
        raise Unavailable("a fault of the sandbox")
    if fault.kind == FaultKind.RATE_LIMITED:
        usual = Quota("requests", "", Limits().token_requests)
        raise RateLimited(quota_of(service, "requests", caller) or usual, 1000)

    @after_this_request
    def spoil_answer(response: Response) -> Response:
        if fault.kind == FaultKind.SLOW:
            service.clock.sleep(fault.seconds)
        else:
            hang_up(request.environ)
        return response


def _is_in_sandbox(service: Service, game: Game) -> bool:
    """Whether the game was created in a sandbox, and its tenant still has the sandbox on."""
    return game.is_sandbox and service.tenants.roster.has_sandbox(game.tenant)
