"""What every request gets, whatever its route: an id, the time, CORS, a log line and a count."""

import random
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from rednines import logs
from rednines.api.factory import Application
from rednines.api.overload import LoadShedder
from rednines.api.proxies import path_prefix
from rednines.api.replies import Headers
from rednines.application.service import Service
from rednines.table.view import timestamp

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_TRACEPARENT = re.compile(
    r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}"
)
_HEADER_NAMES = re.compile(r"[A-Za-z0-9, _-]{1,1000}")
_EXPOSED = (
    "Access-Control-Expose-Headers",
    "Date, ETag, Location, Retry-After, Idempotency-Replayed, X-Request-Id, X-Service-Time",
)
_ANY_ORIGIN: Headers = [("Access-Control-Allow-Origin", "*"), _EXPOSED]
_USUAL_HEADERS = (
    "Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match, Last-Event-ID"
)
_METHODS = {"GET", "HEAD", "POST", "DELETE", "OPTIONS", "PUT", "PATCH"}


class ServingApplication(Application):
    """Its work wraps Flask's, so that a request which is shed gets all of these too."""

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.extensions["rednines"] = service
        self._app = LoadShedder(super().wsgi_app, service.metrics, service.clock)
        self._origins = service.settings.cors_origins
        self._proxies = service.settings.trusted_proxies
        self._log = logs.request_logger(service.settings)
        self._metrics = service.metrics
        self._clock = service.clock

    def wsgi_app(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        started = time.perf_counter()
        given = environ.get("HTTP_X_REQUEST_ID")
        request_id = given if given and _REQUEST_ID.fullmatch(given) else new_request_id()
        environ["rednines.request_id"] = request_id
        if "HTTP_X_FORWARDED_PREFIX" in environ and (prefix := path_prefix(environ, self._proxies)):
            environ["SCRIPT_NAME"] = prefix

        def start_response(status: str, headers: Headers, exc_info: Any = None) -> Any:
            self._record(environ, status[:3], time.perf_counter() - started)
            now = environ.get("rednines.frozen_at") or self._clock.now()
            added = [("X-Request-Id", request_id), ("X-Service-Time", timestamp(now))]
            return start(status, headers + added + self._cors_headers(environ), exc_info)

        if (
            environ["REQUEST_METHOD"] == "OPTIONS"
            and "HTTP_ACCESS_CONTROL_REQUEST_METHOD" in environ
        ):
            start_response("204 No Content", _preflight_headers(environ))
            return []
        return self._app(environ, start_response)

    def _cors_headers(self, environ: WSGIEnvironment) -> Headers:
        if environ["PATH_INFO"].strip("/") == "metrics":  # No web page has any business there.
            return []
        if "*" in self._origins:
            return _ANY_ORIGIN
        origin = environ.get("HTTP_ORIGIN", "")
        if origin.lower() in self._origins:
            return [("Access-Control-Allow-Origin", origin), _EXPOSED, ("Vary", "Origin")]
        return [("Vary", "Origin")]

    def _record(self, environ: WSGIEnvironment, status: str, seconds: float) -> None:
        operation, method = environ.get("rednines.operation", "other"), environ["REQUEST_METHOD"]
        self._metrics.count_request(operation, status, seconds)
        # Not the path or the query: a client can put a token in either.
        self._log(
            {
                "request_id": environ["rednines.request_id"],
                "method": method if method in _METHODS else "other",
                "operation": operation,
                "game_id": environ.get("rednines.game_id"),
                **_trace_id(environ),
                **environ.get("rednines.log_fields", {}),
                "status": int(status),
                "problem": environ.get("rednines.problem"),
                "reason": environ.get("rednines.reason"),
                "ms": round(seconds * 1000, 2),
            }
        )


def new_request_id() -> str:
    return f"{random.getrandbits(64):016x}"


def _trace_id(environ: WSGIEnvironment) -> dict[str, str]:
    trace = "HTTP_TRACEPARENT" in environ and _TRACEPARENT.match(environ["HTTP_TRACEPARENT"])
    return {"trace_id": trace[1]} if trace else {}


def _preflight_headers(environ: WSGIEnvironment) -> Headers:
    asked = environ.get("HTTP_ACCESS_CONTROL_REQUEST_HEADERS", "")
    return [
        ("Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE"),
        (
            "Access-Control-Allow-Headers",
            asked if _HEADER_NAMES.fullmatch(asked) else _USUAL_HEADERS,
        ),
        ("Access-Control-Max-Age", "7200"),
    ]
