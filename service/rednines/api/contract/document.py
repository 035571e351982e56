"""The OpenAPI document. flask-smorest writes most of it, and this module adds the rest."""

import copy
import inspect
import re
from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import flask_smorest
import orjson
from flask import Flask, Response
from marshmallow import Schema, fields

from rednines.api.calls import operations_of
from rednines.api.contract import components, examples
from rednines.api.contract.known_values import KNOWN_VALUES, with_known_values
from rednines.api.contract.links import LINKS
from rednines.api.contract.named import NamedTypes
from rednines.api.contract.operations import SHARED_PROBLEMS, describe_operation, who_may_call
from rednines.api.contract.parameters import with_example
from rednines.api.contract.problem_examples import problem_example
from rednines.api.problem_types import PROBLEM_TYPES
from rednines.api.replies import to_json
from rednines.api.schemas.responses import Problem, Webhook

Document = dict[str, Any]

# Generated clients use the first server. The second is relative, to keep any proxy's path prefix.
_SERVERS = [
    {"url": "http://127.0.0.1:8000", "description": "A service on this machine: `make run`."},
    {"url": ".", "description": "The service that serves this document, under any path prefix."},
]
# The model of each message's `data`, by the name of its event. `message` is the unnamed one.
_STREAM_MESSAGES = {"message": "GameEvent", "view": "Game", "presence": "Presence"}
_NEWER_KEYWORDS = ("propertyNames", "if", "then")


class Api(flask_smorest.Api):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None
    ERROR_SCHEMA = Problem

    def __init__(self, app: Flask, named_examples: Mapping[str, Document]) -> None:
        """`named_examples` maps an operation id to the examples to show for its response."""
        self.app, self._named_examples = app, named_examples
        introduction = (files(__package__) / "introduction.md").read_text(encoding="utf-8")
        super().__init__(
            app,
            spec_kwargs={
                "title": "Red Nines",
                "version": version("rednines"),
                "openapi_version": "3.1.0",
                "info": {"description": introduction},
                "servers": _SERVERS,
            },
        )
        self.ma_plugin.converter.add_attribute_function(_newer_keywords)
        for name, scheme in components.SECURITY_SCHEMES.items():
            self.spec.components.security_scheme(name, scheme)
        for name, header in components.RESPONSE_HEADERS.items():
            self.spec.components.header(name, header)
        self.spec.components.schema("Webhook", schema=Webhook)
        app.add_url_rule(
            "/openapi.json",
            "contract",
            lambda: Response(self.contract, mimetype="application/json"),
        )

    @cached_property
    def contract(self) -> bytes:
        return to_json(self.document(), orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    def document(self) -> Document:
        document: Document = copy.deepcopy(self.spec.to_dict())
        for declared, rule in operations_of(self.app):
            path = rule.rule.replace("<", "{").replace(">", "}")
            for method in document["paths"][path].keys() & map(str.lower, rule.methods or ()):
                describe_operation(declared, method.upper(), path, document["paths"][path][method])
        named = NamedTypes()
        for path, item in document["paths"].items():
            item.pop("parameters", None)
            for operation in item.values():
                own_examples = self._named_examples.get(operation["operationId"])
                _finish_operation(path, operation, named, own_examples)
                if "requestBody" in operation:
                    _say_if_required(operation["requestBody"], document["components"]["schemas"])
        schemas = {
            name: _finish_schema(name, document["components"]["schemas"][name], schema, named)
            for (schema, *_), name in self.ma_plugin.converter.refs.items()
        }
        del schemas["PaginationMetadata"]  # flask-smorest's own, which nothing here uses
        schemas |= named.schemas | KNOWN_VALUES
        document["components"]["schemas"] = dict(sorted(schemas.items()))
        document["components"]["responses"] = {
            name: _with_usual_headers(response) for name, response in SHARED_PROBLEMS.items()
        }
        document["components"]["examples"] = {
            code: problem_example(code) for code in PROBLEM_TYPES if code != "method_not_allowed"
        }
        document["tags"].append(_WEBHOOK_TAG)
        document["webhooks"] = {"gameEvent": {"post": _WEBHOOK}}
        order = ("openapi", "info", "servers", "tags", "paths", "webhooks", "components")
        return {section: document[section] for section in order}


def _finish_operation(
    path: str, operation: Document, named: NamedTypes, named_examples: Document | None
) -> None:
    operation["description"] += f"\n\n{who_may_call(operation['x-callers'])}"
    parameters = [
        *(components.PATH_PARAMETERS[name] for name in re.findall(r"{(\w+)}", path)),
        *operation.pop("parameters", ()),
        *(components.REQUEST_HEADERS[name] for name in operation.pop("x-headers", ())),
    ]
    if parameters:
        operation["parameters"] = [
            with_example(one | {"schema": named.refer(one["name"], one["schema"])})
            for one in parameters
        ]
    responses = {**operation.pop("responses"), **operation.pop("x-problems")}
    success = responses[min(responses)]
    if links := LINKS.get(operation["operationId"]):
        success["links"] = links
    for media_type, content in success.get("content", {}).items():
        if media_type == "text/event-stream":
            _describe_messages(content)
    if named_examples:
        content = success["content"]["application/json"]
        del content["example"]
        content["examples"] = named_examples
    operation["responses"] = {
        status: _with_usual_headers(responses[status]) for status in sorted(responses)
    }


def _say_if_required(body: Document, schemas: Document) -> None:
    """Mark a body optional if its schema requires no field. The parser then reads it as `{}`."""
    schema = schemas[body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
    body["required"] = "required" in schema
    if not body["required"]:
        body["description"] = "The body may be left out, or be `null`."
        # Allow null with `if`. `anyOf` or a type list makes generated Python code require a body.
        schema.pop("type", None)
        schema |= {"if": {"type": "null"}, "else": {"type": "object"}}


def _describe_messages(stream: Document) -> None:
    """Replace `schema` with `x-messages`: tools disagree on whether `schema` is for one message."""
    del stream["schema"]
    stream["x-messages"] = {
        event: {"$ref": f"#/components/schemas/{name}"} for event, name in _STREAM_MESSAGES.items()
    }


def _with_usual_headers(response: Document) -> Document:
    if "$ref" in response:
        return response
    names = ("Date", "X-Service-Time", *response.get("headers", ()), "X-Request-Id")
    return response | {"headers": {one: {"$ref": f"#/components/headers/{one}"} for one in names}}


def _finish_schema(
    schema_name: str, published: Document, schema: type[Schema], named: NamedTypes
) -> Document:
    properties = {}
    for name, field in published["properties"].items():
        finished = named.refer(name, _two_lists_deep(field), schema_name)
        properties[name] = with_known_values(schema_name, name, finished)
    return {"description": _first_paragraph(schema), **published, "properties": properties}


def _two_lists_deep(field: Document, depth: int = 1) -> Document:
    """Remove `type` from a list nested more than two deep, or the Dart client would not compile.

    The Dart generator decodes an untyped value as nullable, so `x-nullable` declares it as such.
    """
    if "items" not in field:
        return field
    if depth > 2:
        return {key: value for key, value in field.items() if key != "type"} | {"x-nullable": True}
    return field | {"items": _two_lists_deep(field["items"], depth + 1)}


def _newer_keywords(_converter: Any, field: fields.Field[Any], **_: Any) -> Document:
    """Publish a field's OpenAPI 3.1 keywords, because apispec passes on only those of 3.0."""
    return {key: value for key, value in field.metadata.items() if key in _NEWER_KEYWORDS}


def _first_paragraph(schema: type[Schema]) -> str:
    return inspect.cleandoc(schema.__doc__ or "").partition("\n\n")[0]


# If the webhook shared a tag with routes, openapi-generator would overwrite those routes' class.
_WEBHOOK_TAG = {"name": "Webhooks", "description": "What the service sends to a platform."}
_WEBHOOK = {
    "operationId": "receiveGameEvent",
    "tags": [_WEBHOOK_TAG["name"]],
    "summary": "An event of one of a tenant's games",
    "description": (
        "Sent to each endpoint that the operator configured for the tenant, and signed as Standard "
        "Webhooks specifies. By default the event types sent are `game_started`, `round_ended`, "
        "`game_finished` and `game_abandoned`; an endpoint can be configured for any types. "
        "`turn_started` is sent only for human seats, including those that are away. Delivery is "
        "at least once, and in order within a game. The first retry comes within 5 s, and retries "
        "continue at growing intervals for 24 hours."
    ),
    "security": [{}],
    "parameters": [with_example(header) for header in components.WEBHOOK_HEADERS],
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {"$ref": "#/components/schemas/Webhook"},
                "example": examples.WEBHOOK,
            }
        },
    },
    "responses": {
        "2XX": {"description": "Delivered. Answer within 10 s; the body is not read."},
        "4XX": {"description": "Any answer but 2xx causes a retry. No redirect is followed."},
    },
}
