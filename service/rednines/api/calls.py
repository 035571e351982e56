"""`Operation`, the decorator that says who may call a route, and the `Call` that its view gets."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial, wraps
from typing import Concatenate

import flask_smorest
from flask import Flask, Response, after_this_request, current_app, request
from werkzeug.routing import Rule

from rednines.access.policies import Policy
from rednines.access.tokens import plain_game_id
from rednines.api import credentials, proxies
from rednines.api.admission import Admission
from rednines.api.parsing import Parser, Request, current_request
from rednines.api.request_log import log_fields
from rednines.application.idempotency import IdempotencyKey
from rednines.application.meter import Meter
from rednines.application.service import Service
from rednines.application.transaction import Arguments, Transaction
from rednines.rules.deal import MAX_SEATS
from rednines.rules.refusal import Refusal
from rednines.rules.values import replace
from rednines.store.connection.base import end_budget, start_budget
from rednines.table.game import Millis
from rednines.table.view import timestamp

View = Callable[..., Response]
Decorator = Callable[[View], View]

# Hooks that get each `Call` once its game is loaded and its caller is known. A hook may refuse it.
AFTER_LOAD: list[Callable[["Call"], None]] = []


class Blueprint(flask_smorest.Blueprint):  # type: ignore[misc]
    ARGUMENTS_PARSER = Parser()
    # flask-smorest has no type annotations, so these tell mypy what its decorators do.
    route: Callable[..., Decorator]
    arguments: Callable[..., Decorator]
    response: Callable[..., Decorator]
    alt_response: Callable[..., Decorator]
    doc: Callable[..., Decorator]


def current_service() -> Service:
    service: Service = current_app.extensions["rednines"]
    return service


def caller_address() -> str:
    return proxies.client_address(request.environ, current_service().settings.trusted_proxies)


@dataclass(frozen=True)
class Operation:
    """A decorator that says who may call a route, and with which errors it can be refused.

    Put it right under `blp.route`. The policy is enforced here and published in the contract (the
    OpenAPI document). The view function gets a `Call` first, then what `blp.arguments` has loaded,
    and then the `seat` of its path.
    """

    id: str
    policy: Policy
    _: KW_ONLY
    refusals: Sequence[str] = ()  # problem codes, besides those that the contract infers
    headers: Sequence[str] = ()  # request headers that the view reads itself
    takes_key: bool | None = None  # By default, a POST or PATCH takes an idempotency key.
    gives_tokens: bool = False
    is_heavy: bool = False  # whether its cost grows with a game's length or a page's size
    token_in_query: bool = False
    find_game_id: Callable[[], str | None] | None = None  # if the path does not name the game
    # A function that may return a response to send in place of an error's problem document.
    on_error: Callable[[Exception, Request], Response | None] | None = None

    def __call__(self, view: View) -> View:
        @wraps(view)
        def serve(*, game_id: str | None = None, seat: str | None = None) -> Response:
            asked = current_request()
            log_fields(asked.environ)["operation"] = self.id
            start_budget()
            try:
                call = Call(self, asked, self.find_game_id() if self.find_game_id else game_id)
                return call.serve(view, seat)
            except Exception as error:
                if self.on_error and (response := self.on_error(error, asked)):
                    return response
                raise
            finally:
                end_budget()

        serve.operation = self  # type: ignore[attr-defined]
        return serve

    def has_key(self, method: str) -> bool:
        return method in ("POST", "PATCH") if self.takes_key is None else self.takes_key


def operations_of(app: Flask) -> Iterator[tuple[Operation, Rule]]:
    for rule in app.url_map.iter_rules():
        if operation := getattr(app.view_functions[rule.endpoint], "operation", None):
            yield operation, rule


class Call:
    """One request to an operation. The view reaches the game through `read` or `run`.

    The constructor checks the credential as far as it can without the game or the request's body.
    """

    def __init__(self, operation: Operation, asked: Request, game_id: str | None) -> None:
        self.operation = operation
        self.request = asked
        self.service = service = current_service()
        self.meter = Meter(service, caller_address)
        game_id = game_id and plain_game_id(game_id)
        self._path: dict[str, int] = {}
        self._log = log = log_fields(asked.environ)
        self._has_loaded = False
        try:
            caller = credentials.identify(self.request, service, game_id, operation.token_in_query)
        except Refusal:
            self.meter.count_wrong_credential()
            raise
        log.update(caller=str(caller.role), tenant=caller.tenant)
        if caller.key_name:
            log["key_name"] = caller.key_name
        operation.policy.check_credential(caller, bool(service.settings.allow_anonymous))
        self.tx = Transaction(service, caller, operation.policy, game_id)
        self.admission = Admission(self.tx, self.request.environ, operation.is_heavy)

    def read(self) -> Transaction:
        """Load the game, if the request names one, and check the policy."""
        key = self._take_arguments()
        self._check_caller()
        # Set after the load, which would otherwise fetch the stored outcome of this key's last use.
        self.tx.key = key
        self.admission.before_reading()
        return self.tx

    def run(
        self,
        command: Callable[Concatenate[Transaction, Arguments], None],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Transaction:
        """Load the game, run the command and commit, unless the idempotency key shows a retry."""
        self.tx.if_match = credentials.if_match(self.request)
        self.tx.key = self._take_arguments()
        self._load_game()
        with self.admission.for_changing():
            self.tx.run(command, *arguments, **named)
        return self.tx

    def serve(self, view: View, seat: str | None) -> Response:
        try:
            if seat is not None:
                self._path["seat"] = _seat_number(seat)
            response = view(self, **self._path)
        except Refusal:
            self._check_caller()  # A wrong credential or a rate limit is reported before bad input.
            raise
        else:
            self._check_caller()  # Enforce the policy even if the view never loaded the game.
            # A large answer may be refused here, but only for a read: a change is committed by now.
            if self.request.method == "GET":
                self.admission.count_until_sent(response)
            return response
        finally:
            self.admission.leave()
            if self.tx.has_game:
                self._note_game()

    def _take_arguments(self) -> IdempotencyKey | None:
        """Return the request's idempotency key, and make the caller act for any `?seat=`."""
        tx, key, loaded = self.tx, None, self.request.arguments
        if self.operation.has_key(self.request.method) and (
            given := credentials.idempotency_key(self.request, tx.caller)
        ):
            asked = (loaded[place] for place in ("query", "json") if place in loaded)
            gives_tokens = self.operation.gives_tokens
            key = IdempotencyKey.of(tx.caller, given, gives_tokens, self._plain_path(), *asked)
        # This comes last, so that bad input is reported before a wrong seat.
        if (seat := loaded.get("query", {}).get("seat")) is not None:
            tx.caller = replace(tx.caller, acts_as=seat)
        return key

    def _plain_path(self) -> str:
        """The canonical path, so that a retry matches its first request however it is spelt."""
        path = str(self.request.url_rule).replace("<seat>", str(self._path.get("seat")))
        return path.replace("<game_id>", self.tx.game_id or "")

    def _check_caller(self) -> None:
        if not self._has_loaded:
            self._load_game()
            self.tx.check()

    def _load_game(self) -> None:
        self._has_loaded = True
        self.meter.load(self.tx)
        for hook in AFTER_LOAD:
            hook(self)

    def _note_game(self) -> None:
        """Log the game, and the seat that the caller was given or else the seat it acted for."""
        tx, game = self.tx, self.tx.game
        seat = tx.receipt.grants[0].seat if tx.receipt.grants else tx.viewer.seat
        self._log.update(game_id=game.id, tenant=game.tenant, seat=seat, version=game.version)
        if game.frozen_at:
            after_this_request(partial(_with_service_time, game.frozen_at))


def _with_service_time(time: Millis, response: Response) -> Response:
    response.headers["X-Service-Time"] = timestamp(time)
    return response


def _seat_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,2}", text) or int(text) >= MAX_SEATS:
        raise Refusal("not_found", "There is no such seat. Seats are numbered from 0.")
    return int(text)
