"""The contract's description of each operation's credentials, headers and errors."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from rednines.access.callers import Role
from rednines.api.calls import Operation
from rednines.api.problem_types import PROBLEM_TYPES
from rednines.api.problems import MEDIA_TYPE
from rednines.settings import Access

BEARER = "bearer"
ANYONE = "anyone"
SEAT_TOKEN, HOST_TOKEN, API_KEY = "seatToken", "hostToken", "apiKey"
TOKEN_IN_QUERY, METRICS_TOKEN = "seatTokenInQuery", "metricsToken"
STAFF_KEYS = {Access.MANAGE: "manageKey", Access.READ: "readKey"}
SCHEMES = {Role.SEAT: SEAT_TOKEN, Role.HOST: HOST_TOKEN, Role.TENANT: API_KEY, Role.ANYONE: ANYONE}
_CALLERS = {
    SEAT_TOKEN: "a seat token",
    TOKEN_IN_QUERY: "a seat token in `access_token`",
    HOST_TOKEN: "the host token",
    API_KEY: "an API key",
    STAFF_KEYS[Access.MANAGE]: "a manage key",
    STAFF_KEYS[Access.READ]: "a read key",
    METRICS_TOKEN: "the metrics token",
    ANYONE: "no credential",
}

_BODY_FAULTS = (
    "malformed_json",
    "request_timeout",
    "body_too_large",
    "unsupported_media_type",
    "invalid_request",
)
_PROBLEM_HEADERS = {401: ["WWW-Authenticate"], 429: ["Retry-After"], 503: ["Retry-After"]}
# Error responses that operations share, by their problem codes. Each 409 is written out in place.
_SHARED_NAMES: dict[tuple[str, ...], str] = {
    ("malformed_request",): "MalformedRequest",
    ("malformed_json", "malformed_request"): "MalformedBody",
    ("misspelt_parameter", "malformed_request"): "MalformedQuery",
    ("misspelt_parameter", "malformed_json", "malformed_request"): "MalformedQueryOrBody",
    ("unauthorized",): "Unauthorized",
    ("forbidden",): "Forbidden",
    ("not_found",): "NotFound",
    ("request_timeout",): "RequestTimeout",
    ("precondition_failed",): "PreconditionFailed",
    ("body_too_large",): "BodyTooLarge",
    ("uri_too_long",): "UriTooLong",
    ("unsupported_media_type",): "UnsupportedMediaType",
    ("invalid_request",): "InvalidRequest",
    ("rate_limited",): "RateLimited",
    ("internal_error",): "InternalError",
    ("unavailable",): "Unavailable",
}


def describe_operation(declared: Operation, method: str, path: str, doc: dict[str, Any]) -> None:
    """Add the callers, headers and errors that a route's `Operation` implies to its `doc`."""
    policy, has_key = declared.policy, declared.has_key(method)
    callers = [TOKEN_IN_QUERY] * declared.token_in_query + [SCHEMES[one] for one in policy.roles]
    callers += [name for access, name in STAFF_KEYS.items() if access >= policy.least_access]
    headers = [*declared.headers, *["Idempotency-Key"] * has_key]
    codes = [*policy.refusals, *declared.refusals, "unauthorized"]
    if "{game_id}" in path:
        codes.append("not_found")
        headers += ["If-Match"] * (has_key or method == "DELETE")
    if "parameters" in doc:
        codes += ["misspelt_parameter", "invalid_request"]
    if "requestBody" in doc:
        codes += _BODY_FAULTS
    if has_key:
        codes += ["invalid_request", "idempotency_key_reused"]
        codes += ["weak_idempotency_key"] if ANYONE in callers else []
    if "If-Match" in headers:
        codes += ["invalid_request", "precondition_failed"]
    if not declared.on_error:  # Only the stream has it, and answers these errors with a 200.
        codes += ["rate_limited", "unavailable"]
    doc |= {**describe_plainly(declared.id, callers, codes), "x-headers": headers}
    success = doc["responses"][min(doc["responses"])]
    usual = ["Cache-Control"] * ("content" in success) + ["Idempotency-Replayed"] * has_key
    success["headers"] = [*success.get("headers", ()), *usual]


def describe_plainly(
    operation_id: str, callers: Sequence[str], codes: Sequence[str] = ()
) -> dict[str, Any]:
    by_status: dict[int, list[str]] = defaultdict(list)
    for code in dict.fromkeys([*codes, "malformed_request", "uri_too_long", "internal_error"]):
        by_status[PROBLEM_TYPES[code].status].append(code)
    return {
        "operationId": operation_id,
        # The bearer scheme comes first, because some client generators read only the first choice.
        "security": [{BEARER: []}] * (set(callers) != {ANYONE}) + [{}] * (ANYONE in callers),
        "x-callers": sorted(callers, key=list(_CALLERS).index),
        "x-problems": {str(status): _response(tuple(codes)) for status, codes in by_status.items()},
    }


def who_may_call(callers: Sequence[str]) -> str:
    *others, last = (_CALLERS[one] for one in callers)
    return f"**Call it with** {', '.join(others)}{' or ' if others else ''}{last}."


def _response(codes: tuple[str, ...]) -> dict[str, Any]:
    name = _SHARED_NAMES.get(codes)
    return {"$ref": f"#/components/responses/{name}"} if name else _problems(codes)


def _problems(codes: tuple[str, ...]) -> dict[str, Any]:
    status = PROBLEM_TYPES[codes[0]].status
    lines = [f"`{code}`: {PROBLEM_TYPES[code].explanation}" for code in codes]
    return {
        "description": lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines),
        "x-problem-codes": list(codes),
        "x-problem-params": {code: PROBLEM_TYPES[code].params for code in codes},
        "headers": _PROBLEM_HEADERS.get(status, []),
        "content": {
            MEDIA_TYPE: {
                "schema": {"$ref": "#/components/schemas/Problem"},
                "examples": {code: {"$ref": f"#/components/examples/{code}"} for code in codes},
            }
        },
    }


SHARED_PROBLEMS = {name: _problems(codes) for codes, name in _SHARED_NAMES.items()}
