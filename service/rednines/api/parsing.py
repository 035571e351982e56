"""Reading bodies and query strings, with a clear refusal for each way that they can be wrong."""

import json
import socket
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from typing import Any, NoReturn

import flask
import gevent
import orjson
from marshmallow import Schema, ValidationError, missing
from marshmallow.exceptions import SCHEMA
from webargs.flaskparser import FlaskParser
from werkzeug.utils import cached_property
from werkzeug.wsgi import get_content_length

from rednines.api.hangups import hang_up
from rednines.api.problems import InvalidRequest
from rednines.rules.refusal import Refusal

MAX_BODY_BYTES = 64 * 1024
BODY_SECONDS = 10
_MOST_FAULTS_LISTED = 20
_GZIP_MAGIC = b"\x1f\x8b"


class Request(flask.Request):
    max_content_length = None  # `body` has its own limit, so Flask need not look one up.

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """The arguments that `blp.arguments` has loaded, by location: "query" or "json"."""
        return {}

    @cached_property
    def body(self) -> bytes:
        """The body. Flask's `get_data` has no time limit, and can silently truncate a body."""
        declared = get_content_length(self.environ) or 0
        if declared > MAX_BODY_BYTES:
            raise _too_large()
        try:
            with gevent.Timeout(BODY_SECONDS):
                body = self.stream.read(declared or MAX_BODY_BYTES + 1)
        except gevent.Timeout:
            # Stop reading, or gunicorn would go on waiting for the rest of the body.
            hang_up(self.environ, socket.SHUT_RD)
            detail = f"Send the whole body within {BODY_SECONDS} s."
            raise Refusal("request_timeout", detail) from None
        except Exception:  # Each WSGI server raises different errors for a broken body.
            detail = "The body's chunks are broken. Send it again."
            raise Refusal("malformed_request", detail) from None
        if len(body) > MAX_BODY_BYTES:
            raise _too_large()
        if len(body) < declared:
            raise Refusal("malformed_request", "The body is shorter than its Content-Length.")
        return body


def current_request() -> Request:
    """The real request object. Use it in place of `flask.request`, a proxy that is slow to use."""
    found: Request = flask.request.environ["werkzeug.request"]
    return found


class Parser(FlaskParser):
    def get_request_from_view_args(self, view: Any, args: Any, kwargs: Any) -> Any:
        return args[0].request  # A view's first argument is its `Call`.

    def parse(self, argmap: Any, req: Any = None, *, location: Any = None, **options: Any) -> Any:
        if location == "query" and not req.query_string:
            loaded = dict(self._load_empty_query(argmap))
        else:
            loaded = _without_nulls(super().parse(argmap, req, location=location, **options))
        req.arguments[location] = loaded
        return loaded

    @cache  # noqa: B019
    def _load_empty_query(self, argmap: Any) -> Any:
        """Load an empty query's defaults. They are cached, because most requests have no query."""
        return super().parse(argmap, Request({}), location="query")

    def load_querystring(self, req: Any, schema: Schema) -> Any:
        """A parameter that is given twice is left as a list, so that validation refuses it."""
        _check_spelling(req.args.keys() - schema.fields.keys(), schema.fields)
        return {name: given if given[1:] else given[0] for name, given in req.args.lists()}

    def load_json(self, req: Any, schema: Schema) -> Any:
        """webargs's own loader reads a wrong media type as `{}`, and crashes on deep nesting."""
        body = req.body
        if not body and _is_optional(schema):
            return missing
        _check_media_type(req, body)
        try:
            document = parse_json(body)
        except ValueError as error:
            raise Refusal("malformed_json", f"The body is not valid JSON: {error}.") from None
        # Some generated clients send `null` for a body that was not set.
        return missing if document is None and _is_optional(schema) else document

    def handle_error(self, error: ValidationError, *_: Any, **__: Any) -> NoReturn:
        ((location, messages),) = error.messages_dict.items()
        faults = list(islice(faults_in(messages, error.data), _MOST_FAULTS_LISTED))
        if location != "json":
            raise InvalidRequest(
                " ".join(f"The query parameter {at[1:]} {fault}." for at, fault in faults)
            )
        detail = " ".join(f"{pointer or 'The body'} {fault}." for pointer, fault in faults[:3])
        raise InvalidRequest(detail, [{"pointer": at, "detail": fault} for at, fault in faults])


def faults_in(messages: Any, data: Any, pointer: str = "") -> Iterator[tuple[str, str]]:
    """Flatten marshmallow's nested error messages into pairs of a JSON Pointer and a message."""
    if not isinstance(messages, dict):
        yield from ((pointer, str(fault)) for fault in messages)
        return
    for key, inner in messages.items():
        if key == SCHEMA and not (isinstance(data, dict) and key in data):
            yield from faults_in(inner, data, pointer)
            continue
        value = data.get(key) if isinstance(data, dict) else data[key]
        step = str(key)[:100].replace("~", "~0").replace("/", "~1")
        yield from faults_in(inner, value, f"{pointer}/{step}")


def _check_spelling(unknown: Collection[str], known: Collection[str]) -> None:
    """Refuse an unknown parameter that looks like a typo of a known one. Others are ignored."""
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


def _without_nulls(loaded: Any) -> Any:
    """Drop null fields, because generated clients send `null` for a field that was not set."""
    if isinstance(loaded, dict):
        return {name: _without_nulls(one) for name, one in loaded.items() if one is not None}
    return list(map(_without_nulls, loaded)) if isinstance(loaded, list) else loaded


def _is_optional(schema: Schema) -> bool:
    return not any(field.required for field in schema.fields.values())


def _check_media_type(req: Request, body: bytes) -> None:
    encoding = req.headers.get("Content-Encoding", "").strip().lower()
    if encoding not in ("", "identity") or body.startswith(_GZIP_MAGIC):
        raise Refusal(
            "unsupported_media_type", "Send the body uncompressed, with no `Content-Encoding`."
        )
    if req.mimetype != "application/json":
        raise Refusal(
            "unsupported_media_type", "Send a JSON body with `Content-Type: application/json`."
        )


def parse_json(data: bytes) -> Any:
    """Parse JSON in UTF-8, or as Windows saves it: with a byte order mark, or in UTF-16.

    Raises ValueError. `json.loads` would accept lone surrogates, and overflow on deep nesting.
    """
    if not data.strip():
        raise ValueError("it is empty")
    try:
        return orjson.loads(data.decode(json.detect_encoding(data)))
    except orjson.JSONDecodeError as error:
        raise ValueError(f"{error.msg} at line {error.lineno}, column {error.colno}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not {error.encoding.upper()}") from None


def _too_large() -> Refusal:
    return Refusal("body_too_large", f"The body must be at most {MAX_BODY_BYTES} bytes.")
