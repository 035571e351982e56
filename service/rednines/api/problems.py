"""Every error as an RFC 9457 problem document."""

import logging
import re
from typing import Any
from wsgiref.types import WSGIEnvironment

from flask import Flask, Response, current_app, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from rednines import logs
from rednines.api.problem_types import PROBLEM_TYPES
from rednines.api.replies import to_json
from rednines.api.request_log import log_fields
from rednines.application.shares import OverShare
from rednines.rules.refusal import Refusal
from rednines.store.connection.base import RedisFault, Unavailable
from rednines.store.format import Unreadable
from rednines.store.limits import RateLimited

MEDIA_TYPE = "application/problem+json"


class InvalidRequest(Refusal):
    def __init__(self, detail: str, errors: list[dict[str, str]] | None = None) -> None:
        super().__init__("invalid_request", detail)
        self.errors = errors or []


def problem_document(
    code: str, detail: str, params: dict[str, str], path_prefix: str = ""
) -> dict[str, Any]:
    status, title, *_ = PROBLEM_TYPES[code]
    return {
        "type": f"{path_prefix}/problems/{code}",
        "title": title,
        "status": status,
        "detail": detail,
        "code": code,
        "params": params,
    }


def answer_errors_with_problems(app: Flask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(OverShare, _over_share)
    app.register_error_handler(Unavailable, _unavailable)
    app.register_error_handler(Unreadable, _lasting)
    app.register_error_handler(RedisFault, _lasting)
    app.register_error_handler(HTTPException, _not_routed)
    app.register_error_handler(Exception, _failed)


def problem_response(refusal: Refusal, environ: WSGIEnvironment) -> Response:
    """Build the response without a Flask context, so that a refusal before routing is cheap."""
    prefix = environ.get("SCRIPT_NAME", "")
    document = problem_document(refusal.code, refusal.detail, refusal.params, prefix)
    headers = {"Cache-Control": "no-store"}
    if isinstance(refusal, InvalidRequest) and refusal.errors:
        document["errors"] = refusal.errors
    elif isinstance(refusal, RateLimited):
        headers["Retry-After"] = str(refusal.retry_after)
    elif refusal.code == "unavailable":
        headers["Retry-After"] = "1"
    elif refusal.code == "unauthorized":
        headers["WWW-Authenticate"] = "Bearer"
    log_fields(environ).update(problem=refusal.code)
    return Response(to_json(document), document["status"], headers, content_type=MEDIA_TYPE)


def _refused(refusal: Refusal) -> Response:
    return problem_response(refusal, request.environ)


def _over_share(error: OverShare) -> Response:
    log_fields(request.environ).update(reason=str(error))
    current_app.extensions["rednines"].metrics.shed.labels("over_share").inc()
    return _refused(Refusal("unavailable", f"Nothing was changed: {error}. Send it again."))


def _unavailable(error: Exception) -> Response:
    log_fields(request.environ).update(reason=str(error))
    detail = (
        "The service cannot answer just now. A change may have taken effect: "
        "send it again with the same Idempotency-Key."
    )
    return _refused(Refusal("unavailable", detail))


def _lasting(error: Unreadable | RedisFault) -> Response:
    log_lasting_error(error, request.environ, log_fields(request.environ).get("game_id"))
    # A game stored by a newer release gets a 503, because a retry may reach an upgraded instance.
    return _unavailable(error) if isinstance(error, Unreadable) and error.is_newer else _fault()


def log_lasting_error(
    error: Unreadable | RedisFault, environ: WSGIEnvironment, game_id: str | None
) -> None:
    fields = {"request_id": environ["HTTP_X_REQUEST_ID"], "reason": str(error)}
    if isinstance(error, Unreadable):
        logs.event(
            logging.ERROR, "game unreadable", **fields, game_id=error.game_id, fault=error.fault
        )
    else:
        logs.event(logging.ERROR, "Redis refused a command", **fields, game_id=game_id)


def _not_routed(error: HTTPException) -> Response:
    if request.headers.get("Upgrade", "").lower() == "websocket":
        stream = f"{request.script_root}/v1/games/{{game_id}}/stream"
        detail = (
            f"There is no WebSocket. GET {stream} sends a game's changes as server-sent events."
        )
        return _refused(Refusal("malformed_request", detail))
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        response = _refused(Refusal("method_not_allowed", f"This route takes {allowed}."))
        response.headers["Allow"] = allowed
        return response
    if error.code == 404:
        return _refused(Refusal("not_found", f"There is no such route. {_advice_on(request.path)}"))
    return _refused(Refusal("malformed_request", f"{error.name}: check the request's headers."))


def _advice_on(path: str) -> str:
    """Suggest the route that a mistyped path was probably meant to be."""
    tidy = re.sub(r"/+", "/", path.strip().lower().removesuffix(".json")).rstrip(" ./)")
    tail = re.sub(r"^.*/v[0-9]+(?=/)|^/api(?=/)", "", tidy)
    routes, root = current_app.url_map.bind(""), request.script_root
    for guess in (tidy, f"/v1{tail}", f"/v1{tail}s", f"/v1{tail.removesuffix('s')}"):
        if methods := set(routes.allowed_methods(guess)):
            rule = routes.match(guess, min(methods), return_rule=True)[0].rule
            if rule.startswith("/v1/"):
                return f"Did you mean {root}{rule.replace('<', '{').replace('>', '}')}?"
    return f"{root}/docs lists them all."


def _failed(error: Exception) -> Response:
    logs.failure("request failed", request_id=request.headers.get("X-Request-Id"))
    return _fault()


def _fault() -> Response:
    request_id = request.headers.get("X-Request-Id")
    return _refused(Refusal("internal_error", f"Tell the operator about request {request_id}."))
