"""What every request gets: a request id, a time header, CORS headers, a log line and metrics."""

import random
import re
import string
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from rednines.api import request_log
from rednines.api.overload import LoadShedder
from rednines.api.problems import problem_response
from rednines.api.proxies import path_prefix
from rednines.api.replies import Headers
from rednines.application.service import Service
from rednines.rules.refusal import Refusal
from rednines.table.view import timestamp

_LONGEST_LINE = 4094
URI_TOO_LONG = Refusal(
    "uri_too_long", f"The first line must be at most {_LONGEST_LINE} bytes. Shorten the URL."
)

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_HEADER_NAMES = re.compile(r"[A-Za-z0-9, _-]{1,1000}")
_EXPOSED = (
    "Access-Control-Expose-Headers",
    "Date, ETag, Location, Retry-After, Idempotency-Replayed, X-Request-Id, X-Service-Time",
)
ANY_ORIGIN: Headers = [("Access-Control-Allow-Origin", "*"), _EXPOSED]
_USUAL_HEADERS = (
    "Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match, Last-Event-ID"
)


class Middleware:
    """WSGI middleware and not Flask hooks, since requests shed under overload never reach Flask."""

    def __init__(self, app: Flask, service: Service) -> None:
        self._service = service
        self._inner = LoadShedder(app, service)

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        started, service = time.perf_counter(), self._service
        self._tidy(environ)

        def start_response(status: str, headers: Headers, exc_info: Any = None) -> Any:
            request_log.record(environ, service.metrics, status[:3], time.perf_counter() - started)
            added = [("X-Request-Id", environ["HTTP_X_REQUEST_ID"])]
            if "X-Service-Time" not in dict(headers):  # A frozen sandbox game sets its own time.
                added.append(("X-Service-Time", timestamp(service.clock.now())))
            return start(status, headers + added + self._cors_headers(environ), exc_info)

        method = environ["REQUEST_METHOD"]
        if method == "OPTIONS" and "HTTP_ACCESS_CONTROL_REQUEST_METHOD" in environ:
            start_response("204 No Content", _preflight_headers(environ))
            return []
        # gunicorn's own line limit would refuse the CORS preflight too, and a script in a browser
        # could then not read the error. So the length is checked here, after the preflight.
        if len(f"{method} {environ.get('RAW_URI', '')} HTTP/1.1") > _LONGEST_LINE:
            return problem_response(URI_TOO_LONG, environ)(environ, start_response)
        return self._inner(environ, start_response)

    def _tidy(self, environ: WSGIEnvironment) -> None:
        if not _REQUEST_ID.fullmatch(environ.get("HTTP_X_REQUEST_ID", "")):
            environ["HTTP_X_REQUEST_ID"] = new_request_id()
        if "HTTP_X_FORWARDED_PREFIX" in environ and (
            prefix := path_prefix(environ, self._service.settings.trusted_proxies)
        ):
            environ["SCRIPT_NAME"] = prefix
        # Werkzeug fails on a byte that is not UTF-8, unless it is percent-encoded.
        if not (query := environ.get("QUERY_STRING", "")).isascii():
            environ["QUERY_STRING"] = quote(query, safe=string.punctuation, encoding="latin-1")

    def _cors_headers(self, environ: WSGIEnvironment) -> Headers:
        allowed = self._service.settings.cors_origins
        if environ["PATH_INFO"].strip("/") == "metrics":  # Web pages must not read the metrics.
            return []
        if "*" in allowed:
            return ANY_ORIGIN
        origin = environ.get("HTTP_ORIGIN", "")
        if origin.lower() in allowed:
            return [("Access-Control-Allow-Origin", origin), _EXPOSED, ("Vary", "Origin")]
        return [("Vary", "Origin")]


def new_request_id() -> str:
    return f"{random.getrandbits(64):016x}"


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
