"""The log line of a request. Any code can add a field to the line through `log_fields`."""

import re
from typing import Any
from wsgiref.types import WSGIEnvironment

from rednines import logs
from rednines.metrics import Metrics

_TRACEPARENT = re.compile(
    r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}"
)
_METHODS = {"GET", "HEAD", "POST", "DELETE", "OPTIONS", "PUT", "PATCH"}


def log_fields(environ: WSGIEnvironment) -> dict[str, Any]:
    """The fields are kept in `environ`, not in Flask's `g`, so that middleware can add to them."""
    fields: dict[str, Any] = environ.setdefault("rednines.log_fields", {})
    return fields


def record(environ: WSGIEnvironment, metrics: Metrics, status: str, seconds: float) -> None:
    """Log and count a request. The path and query are left out, as either may contain a token."""
    method, trace = environ["REQUEST_METHOD"], environ.get("HTTP_TRACEPARENT")
    line = {
        "request_id": environ["HTTP_X_REQUEST_ID"],
        "method": method if method in _METHODS else "other",
        "operation": "other",
        "game_id": None,
        "status": int(status),
        "problem": None,
        "reason": None,
        "ms": round(seconds * 1000, 2),
        **log_fields(environ),
    }
    if trace and (found := _TRACEPARENT.match(trace)):
        line["trace_id"] = found[1]
    metrics.count_request(line["operation"], status, seconds)
    logs.request(line)
