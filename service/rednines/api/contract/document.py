"""The OpenAPI document: flask-smorest's, finished with the parts that it does not write."""

import copy
import inspect
import re
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import flask_smorest
from flask import Flask
from marshmallow import Schema, fields

from rednines.api.contract import components, examples
from rednines.api.contract.known_values import KNOWN_VALUES, with_known_values
from rednines.api.contract.links import LINKS
from rednines.api.contract.named import NamedTypes
from rednines.api.contract.operations import SHARED_PROBLEMS, who_may_call
from rednines.api.contract.parameters import with_example
from rednines.api.contract.problem_examples import problem_example
from rednines.api.problem_types import PROBLEM_TYPES
from rednines.api.schemas.responses import Problem, Webhook

Document = dict[str, Any]

# Generators take the first. The second is relative to the document's URL, so it keeps a prefix.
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

    def __init__(self, app: Flask) -> None:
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

    def _register_error_handlers(self) -> None:
        """`problems` answers every error."""

    def document(self) -> Document:
        document: Document = copy.deepcopy(self.spec.to_dict())
        named = NamedTypes()
        for path, item in document["paths"].items():
            item.pop("parameters", None)
            for operation in item.values():
                _finish_operation(path, operation, named)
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
            name: _with_times(response) for name, response in SHARED_PROBLEMS.items()
        }
        document["components"]["examples"] = {
            code: problem_example(code) for code in PROBLEM_TYPES if code != "method_not_allowed"
        }
        document["tags"].append(_WEBHOOK_TAG)
        document["webhooks"] = {"gameEvent": {"post": _WEBHOOK}}
        order = ("openapi", "info", "servers", "tags", "paths", "webhooks", "components")
        return {section: document[section] for section in order}


def _finish_operation(path: str, operation: Document, named: NamedTypes) -> None:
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
    if operation["operationId"] == "getGame":
        content = success["content"]["application/json"]
        del content["example"]
        content["examples"] = examples.NAMED_VIEWS
    operation["responses"] = {
        status: _with_times(responses[status]) for status in sorted(responses)
    }


def _say_if_required(body: Document, schemas: Document) -> None:
    """The parser takes a missing body, or `null`, for `{}` if the schema requires no field."""
    schema = schemas[body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
    body["required"] = "required" in schema
    if not body["required"]:
        body["description"] = "It may be left out, or be `null`."
        # With `anyOf` or a list of types, Python's generated client cannot leave the body out.
        schema.pop("type", None)
        schema |= {"if": {"type": "null"}, "else": {"type": "object"}}


def _describe_messages(stream: Document) -> None:
    """In place of `schema`: tools disagree on whether it describes a stream or each message."""
    del stream["schema"]
    stream["x-messages"] = {
        event: {"$ref": f"#/components/schemas/{name}"} for event, name in _STREAM_MESSAGES.items()
    }


def _with_times(response: Document) -> Document:
    if "$ref" in response:
        return response
    times = {name: {"$ref": f"#/components/headers/{name}"} for name in ("Date", "X-Service-Time")}
    return response | {"headers": times | response["headers"]}


def _finish_schema(
    schema_name: str, published: Document, schema: type[Schema], named: NamedTypes
) -> Document:
    properties = {}
    for name, field in published["properties"].items():
        finished = named.refer(name, _two_lists_deep(field), schema_name)
        properties[name] = with_known_values(schema_name, name, finished)
    return {"description": _first_paragraph(schema), **published, "properties": properties}


def _two_lists_deep(field: Document, depth: int = 1) -> Document:
    """A deeper list has `items` but no `type`, or Dart's client would not compile.

    Dart reads what has no type as nullable, and `x-nullable` has it declared that way too.
    """
    if "items" not in field:
        return field
    if depth > 2:
        return {key: value for key, value in field.items() if key != "type"} | {"x-nullable": True}
    return field | {"items": _two_lists_deep(field["items"], depth + 1)}


def _newer_keywords(_converter: Any, field: fields.Field[Any], **_: Any) -> Document:
    """apispec passes on only the keywords of OpenAPI 3.0."""
    return {key: value for key, value in field.metadata.items() if key in _NEWER_KEYWORDS}


def _first_paragraph(schema: type[Schema]) -> str:
    return inspect.cleandoc(schema.__doc__ or "").partition("\n\n")[0]


# Under a tag that routes have too, openapi-generator writes the webhook over their class.
_WEBHOOK_TAG = {"name": "Webhooks", "description": "What the service sends to a platform."}
_WEBHOOK = {
    "operationId": "receiveGameEvent",
    "tags": [_WEBHOOK_TAG["name"]],
    "summary": "An event of one of a tenant's games",
    "description": (
        "Sent to each endpoint that the operator configured for the tenant, and signed as Standard "
        "Webhooks specifies. By default the types are `game_started`, `round_ended`, "
        "`game_finished` and `game_abandoned`; an endpoint may ask for any, and `turn_started` "
        "comes for human seats only, away or not. Delivery is at least once, and in order within a "
        "game. The first retry comes within 5 s, and they back off for 24 hours."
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
        "4XX": {"description": "Like any answer but 2xx, it is retried. No redirect is followed."},
    },
}
