"""Reading bodies and query strings, with a clear refusal for each way that they can be wrong."""

import json
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl
from wsgiref.types import WSGIEnvironment

import gevent
import orjson
from marshmallow import Schema, ValidationError

from rednines.api.problems import InvalidRequest
from rednines.rules.refusal import Refusal

MAX_BODY_BYTES = 64 * 1024
BODY_SECONDS = 10
_MOST_FAULTS_LISTED = 20
_GZIP_MAGIC = b"\x1f\x8b"


def read_query(schema: Schema, environ: WSGIEnvironment) -> Any:
    if not environ.get("QUERY_STRING") and _defaults(schema) is not None:
        return dict(_defaults(schema))
    query = _query(environ)
    _check_spelling(query.keys() - schema.fields.keys(), schema.fields)
    return _load(schema, query, "The query parameter")


def read_body(schema: Schema, environ: WSGIEnvironment) -> Any:
    """Not webargs's, which reads a body of the wrong type as `{}`, and fails on a deep one."""
    return _load(schema, _json_body(environ, is_optional=_defaults(schema) is not None), None)


@cache
def _defaults(schema: Schema) -> Any:
    """What the schema makes of no input, or None if it requires some."""
    with suppress(ValidationError):
        return schema.load({})
    return None


def _load(schema: Schema, data: Any, query_label: str | None) -> Any:
    try:
        return schema.load(data)
    except ValidationError as error:
        faults = list(islice(faults_in(error.messages, data), _MOST_FAULTS_LISTED))
    if query_label:
        raise InvalidRequest(" ".join(f"{query_label} {at[1:]} {fault}." for at, fault in faults))
    detail = " ".join(f"{pointer or 'The body'} {fault}." for pointer, fault in faults[:3])
    raise InvalidRequest(detail, [{"pointer": at, "detail": fault} for at, fault in faults])


def faults_in(messages: Any, data: Any, pointer: str = "") -> Iterator[tuple[str, str]]:
    """marshmallow's nested messages as pairs of a JSON Pointer and a fault."""
    if not isinstance(messages, dict):
        yield from ((pointer, str(fault)) for fault in messages)
        return
    for key, inner in messages.items():
        if key == "_schema" and not isinstance(data, dict):
            yield from faults_in(inner, data, pointer)
            continue
        value = data.get(key) if isinstance(data, dict) else data[key]
        step = str(key)[:100].replace("~", "~0").replace("/", "~1")
        yield from faults_in(inner, value, f"{pointer}/{step}")


def _query(environ: WSGIEnvironment) -> dict[str, str | list[str]]:
    """A parameter that is given twice becomes a list, which no field takes."""
    found: dict[str, str | list[str]] = {}
    text = environ.get("QUERY_STRING", "").encode("latin-1").decode(errors="replace")
    for name, value in parse_qsl(text, keep_blank_values=True):
        found[name] = [value] if name in found else value
    return found


def _check_spelling(unknown: Collection[str], known: Collection[str]) -> None:
    """Refuse a name that is nearly one of the route's. Others, such as `_`, are ignored."""
    for given in sorted(unknown):
        for meant in known:
            if _differ_by_one_at_most(_plain(given), _plain(meant)):
                detail = f"There is no query parameter `{given}`. Use `{meant}`."
                raise Refusal("misspelt_parameter", detail, given=given, meant=meant)


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _differ_by_one_at_most(one: str, other: str) -> bool:
    """Whether adding, removing or replacing one character makes the two texts equal."""
    short, long = sorted((one, other), key=len)
    places = range(len(long))
    if len(short) == len(long):
        return sum(short[at] != long[at] for at in places) <= 1
    return len(short) + 1 == len(long) and any(long[:at] + long[at + 1 :] == short for at in places)


def _json_body(environ: WSGIEnvironment, is_optional: bool) -> Any:
    body = _receive(environ)
    if is_optional and not body:
        return {}
    encoding = environ.get("HTTP_CONTENT_ENCODING", "").strip().lower()
    if encoding not in ("", "identity") or body.startswith(_GZIP_MAGIC):
        raise Refusal(
            "unsupported_media_type", "Send the body uncompressed, with no `Content-Encoding`."
        )
    media_type = environ.get("CONTENT_TYPE", "").partition(";")[0].strip().lower()
    if media_type != "application/json":
        raise Refusal(
            "unsupported_media_type", "Send a JSON body with `Content-Type: application/json`."
        )
    try:
        document = parse_json(body)
    except ValueError as error:
        raise Refusal("malformed_json", f"The body is not valid JSON: {error}.") from None
    # Some generated clients send `null` for a body that was not set.
    return {} if is_optional and document is None else document


def parse_json(data: bytes) -> Any:
    """JSON in UTF-8, or as Windows saves it: with a byte order mark, or in UTF-16.

    Raises ValueError. Not `json.loads`, which takes lone surrogates, and recurses.
    """
    if not data.strip():
        raise ValueError("it is empty")
    try:
        return orjson.loads(data.decode(json.detect_encoding(data)))
    except orjson.JSONDecodeError as error:
        raise ValueError(f"{error.msg} at line {error.lineno}, column {error.colno}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not {error.encoding.upper()}") from None


def _receive(environ: WSGIEnvironment) -> bytes:
    declared = environ.get("CONTENT_LENGTH", "")
    if declared.isdecimal():
        size = int(declared[:20])
    else:
        size = MAX_BODY_BYTES + 1 if environ.get("wsgi.input_terminated") else 0
    if declared and size > MAX_BODY_BYTES:
        raise _too_large()
    try:
        with gevent.Timeout(BODY_SECONDS, TimeoutError):
            body: bytes = environ["wsgi.input"].read(size)
    except TimeoutError:
        # Stop reading, or gunicorn would go on waiting for the rest of the body.
        with suppress(KeyError, OSError):
            environ["gunicorn.socket"].shutdown(socket.SHUT_RD)
        raise Refusal("request_timeout", f"Send the whole body within {BODY_SECONDS} s.") from None
    except Exception:  # Each WSGI server has errors of its own for a broken body.
        raise Refusal("malformed_request", "The body's chunks are broken. Send it again.") from None
    if len(body) > MAX_BODY_BYTES:
        raise _too_large()
    if declared and len(body) < size:
        raise Refusal("malformed_request", "The body is shorter than its Content-Length.")
    return body


def _too_large() -> Refusal:
    return Refusal("body_too_large", f"The body must be at most {MAX_BODY_BYTES} bytes.")
