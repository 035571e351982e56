"""A blueprint whose operations check credentials first and document all that they can answer."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from typing import Any
from wsgiref.types import WSGIEnvironment

import flask_smorest
from flask import Response, current_app, request
from marshmallow import Schema

from rednines.access.callers import Role
from rednines.access.policies import Policy, require_sandbox
from rednines.api import credentials, parsing, proxies
from rednines.api.contract.operations import (
    ANYONE,
    SCHEMES,
    STAFF_KEYS,
    TOKEN_IN_QUERY,
    describe_operation,
    describe_plainly,
)
from rednines.api.hangups import hang_up
from rednines.application.idempotency import IdempotencyKey
from rednines.application.service import Service
from rednines.application.transaction import Transaction
from rednines.rules.deal import MAX_SEATS
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.settings import Access
from rednines.store.connection.base import end_budget, start_budget
from rednines.store.faults import Fault, FaultKind

View = Callable[..., Response]
Decorator = Callable[[View], View]

# The operations that a sandbox's fault can meet, and whether each names a game.
FAULTABLE: dict[str, bool] = {}


def current_service() -> Service:
    service: Service = current_app.extensions["rednines"]
    return service


class Blueprint(flask_smorest.Blueprint):  # type: ignore[misc]
    """flask-smorest's decorators write the contract. `operation` alone wraps a view at run time."""

    def operation(
        self,
        route: str,
        operation_id: str,
        policy: Policy,
        *,
        refusals: Sequence[str] = (),
        headers: Sequence[str] = (),
        takes_key: bool | None = None,
        gives_tokens: bool = False,
        token_in_query: bool = False,
        game_in_body: bool = False,
        trouble: Callable[[Exception, WSGIEnvironment], Response | None] | None = None,
    ) -> Decorator:
        """Serve "METHOD /path". The view gets a `Transaction`, its query and body, and the seat.

        `policy` says who may call it. `takes_key` is whether it takes an idempotency key, which by
        default a POST or PATCH does. `trouble` may answer an error in place of the problem
        document. With `game_in_body`, the body's `game_id` stands for a path's. A view that changes
        a game runs the transaction; for any other it has been read.
        """
        method, path = route.split()
        has_key = method in ("POST", "PATCH") if takes_key is None else takes_key
        is_change = has_key or method == "DELETE"
        if has_key:
            headers = (*headers, "Idempotency-Key")
        if is_change and "<game_id>" in path:
            headers = (*headers, "If-Match")
        callers = [TOKEN_IN_QUERY] * token_in_query + [SCHEMES[role] for role in policy.roles]
        callers += [name for access, name in STAFF_KEYS.items() if access >= policy.least_access]
        if Role.TENANT in policy.roles and policy.least_access is not Access.READ:
            refusals = ("forbidden", *refusals)
        if policy.needs_sandbox:
            refusals = ("sandbox_off", *refusals)
        else:
            FAULTABLE[operation_id] = "<game_id>" in path

        def decorate(documented: View) -> View:
            view: View = inspect.unwrap(documented)
            schemas = getattr(documented, "schemas", {})
            doc = describe_operation(operation_id, path, callers, refusals, headers, list(schemas))

            def serve(tx: Transaction, environ: WSGIEnvironment, seat: str | None) -> Response:
                try:
                    in_path = {} if seat is None else {"seat": _seat_number(seat)}
                    inputs = _parse(schemas, environ)
                    if has_key and (key := credentials.idempotency_key(environ, tx.caller)):
                        asked = environ["PATH_INFO"].rstrip("/"), *inputs
                        tx.key = IdempotencyKey.of(tx.caller, key, gives_tokens, *asked)
                    # Last, so that any fault of form is told before a wrong seat.
                    if "query" in schemas and (acts_as := inputs[0].get("seat")) is not None:
                        tx.caller = replace(tx.caller, acts_as=acts_as)
                except Refusal:
                    tx.read()  # A wrong credential or a limit is told first.
                    raise
                if not is_change:
                    tx.read()
                return view(tx, *inputs, **in_path)

            @wraps(self.doc(**doc)(documented))
            def answer(game_id: str | None = None, seat: str | None = None) -> Response:
                environ, tx = request.environ, None
                environ["rednines.operation"] = operation_id
                start_budget()
                try:
                    if game_in_body:  # A token cannot be checked until its game is known.
                        game_id = _body(schemas["json"], environ).get("game_id")
                    tx = _transaction_for(environ, policy, game_id, token_in_query)
                    tx.operation = None if policy.needs_sandbox else operation_id
                    return serve(tx, environ, seat)
                except Exception as error:
                    if trouble and (response := trouble(error, environ)):
                        return response
                    raise
                finally:
                    end_budget()
                    if tx and tx.has_game:
                        environ["rednines.frozen_at"] = tx.game.frozen_at
                        _log_game(environ, tx)
                    if tx and tx.fault:
                        _spoil_answer(environ, tx.fault)

            self.add_url_rule(path, view_func=answer, methods=[method])
            return answer

        return decorate

    def probe(
        self,
        path: str,
        operation_id: str,
        callers: Sequence[str] = (ANYONE,),
        refusals: Sequence[str] = (),
    ) -> Decorator:
        """Serve a GET that is about the service itself: it has no caller, and no limit."""

        def decorate(view: View) -> View:
            @wraps(self.doc(**describe_plainly(operation_id, callers, refusals))(view))
            def answer() -> Response:
                request.environ["rednines.operation"] = operation_id
                return view()

            self.add_url_rule(path, view_func=answer, methods=["GET"])
            return answer

        return decorate

    def query(self, schema: type[Schema]) -> Decorator:
        return self._takes(schema(), location="query")

    def body(self, schema: type[Schema], example: Any) -> Decorator:
        return self._takes(schema(), location="json", example=example)

    def _takes(self, schema: Schema, location: str, **about: Any) -> Decorator:
        def decorate(view: View) -> View:
            documented: Any = self.arguments(schema, location=location, **about)(view)
            documented.schemas = {location: schema, **getattr(view, "schemas", {})}
            return documented  # type: ignore[no-any-return]

        return decorate

    def answers(
        self,
        status: int,
        description: str,
        schema: Any = None,
        example: Any = None,
        headers: Sequence[str] = (),
        content_type: str | None = None,
    ) -> Decorator:
        """Document an answer. Views are built as JSON already, so none is dumped a second time."""
        document: Decorator = self.alt_response(
            status,
            schema=schema,
            description=description,
            example=example,
            content_type=content_type,
            headers={name: name for name in (*headers, "X-Request-Id")},
            success=True,
        )
        return document


def _transaction_for(
    environ: WSGIEnvironment, policy: Policy, game_id: str | None, token_in_query: bool
) -> Transaction:
    """Refuses what can be refused with no help from Redis, before the body is read."""
    service = current_service()
    # An id has no capitals or spaces, so one that was pasted with them is still clear.
    game_id = game_id and (game_id.strip().lower() or game_id)
    caller = credentials.identify(service, environ, game_id, token_in_query)
    environ["rednines.log_fields"] = {"caller": caller.role.value, "tenant": caller.tenant}
    if caller.key_name:
        environ["rednines.log_fields"]["key_name"] = caller.key_name
    if policy.needs_sandbox and not caller.has_token:
        require_sandbox(service.tenants.roster.has_sandbox(caller.tenant))
    policy.check_credential(caller, bool(service.settings.allow_anonymous))
    address = partial(proxies.client_address, environ, service.settings.trusted_proxies)
    tx = Transaction(service, caller, policy, game_id, address)
    tx.if_match = environ.get("HTTP_IF_MATCH")
    return tx


def _parse(schemas: Mapping[str, Schema], environ: WSGIEnvironment) -> list[Any]:
    inputs = [parsing.read_query(schemas["query"], environ)] if "query" in schemas else []
    if "json" in schemas:
        inputs.append(_body(schemas["json"], environ))
    return inputs


def _body(schema: Schema, environ: WSGIEnvironment) -> Any:
    if "rednines.body" not in environ:
        environ["rednines.body"] = parsing.read_body(schema, environ)
    return environ["rednines.body"]


def _spoil_answer(environ: WSGIEnvironment, fault: Fault) -> None:
    environ["rednines.log_fields"]["fault"] = fault.kind
    if fault.kind == FaultKind.SLOW:
        current_service().clock.sleep(fault.seconds)
    elif fault.kind == FaultKind.LOST_REPLY:
        hang_up(environ)


def _seat_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,2}", text) or int(text) >= MAX_SEATS:
        raise Refusal("not_found", "There is no such seat. Seats are numbered from 0.")
    return int(text)


def _log_game(environ: WSGIEnvironment, tx: Transaction) -> None:
    """The seat is the one that the caller was given, or else the one that it acted for."""
    seat = tx.receipt.grants[0].seat if tx.receipt.grants else tx.viewer.seat
    environ["rednines.game_id"] = tx.game.id
    environ["rednines.log_fields"].update(tenant=tx.game.tenant, seat=seat, version=tx.game.version)
