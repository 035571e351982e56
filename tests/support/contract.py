"""Checks every answer that a test gets against the committed OpenAPI contract."""

import json
import re
from functools import cache

import jsonschema_rs

from tests.support.servers import ROOT

CONTRACT = json.loads((ROOT / "openapi/openapi.json").read_text())


def _with_responses_in_place(operation):
    shared = CONTRACT["components"]["responses"]
    responses = {
        status: shared[response["$ref"].rpartition("/")[2]] if "$ref" in response else response
        for status, response in operation["responses"].items()
    }
    return operation | {"responses": responses}


OPERATIONS = {
    operation["operationId"]: (method.upper(), path, _with_responses_in_place(operation))
    for path, item in CONTRACT["paths"].items()
    for method, operation in item.items()
}
codes_seen, operations_seen = set(), set()


def _strict(schema):
    """Return a copy of the schema that rejects undocumented fields and values.

    The published schema allows them, so that clients accept later additions, but the service must
    not send any.
    """
    if "properties" in schema:
        properties = {name: _strict(one) for name, one in schema["properties"].items()}
        return {"additionalProperties": False, **schema, "properties": properties}
    if "items" in schema:  # The contract leaves `type` out of a deeply nested list.
        return {"type": "array", **schema, "items": _strict(schema["items"])}
    if "x-known-values" in schema:
        return {**schema, "anyOf": [*schema["x-known-values"], {"type": "null"}]}
    return schema


@cache
def _validator(name):
    schemas = {name: _strict(one) for name, one in CONTRACT["components"]["schemas"].items()}
    root = {"$ref": f"#/components/schemas/{name}", "components": {"schemas": schemas}}
    return jsonschema_rs.Draft202012Validator(root, validate_formats=True)


def check_document(name, document):
    _validator(name).validate(document)


def model_of(holder):
    """The name of the model of a request's body or of a response."""
    (content,) = holder["content"].values()
    return content["schema"]["$ref"].rpartition("/")[2]


def _operation(request):
    for method, path, operation in OPERATIONS.values():
        if method == request.method and re.fullmatch(
            re.sub(r"{\w+}", "[^/]+", path), request.url.path
        ):
            return operation
    return None


def _check_params(given, documented, what):
    """Check a problem's params.

    A param may be missing only if its description contains "if", or starts with "and" to continue
    the description of such a param.
    """
    assert given.keys() <= documented.keys(), f"{what} has undocumented params: {given}"
    for name, meaning in documented.items():
        assert name in given or re.search(r"\bif\b|^and ", meaning), (
            f"{what} lacks the param {name}"
        )


def check_response(response):
    """Check a response, as an httpx hook. A stream's messages are checked later, when read."""
    operation = _operation(response.request)
    media_type = response.headers.get("Content-Type", "").partition(";")[0]
    if media_type == "application/problem+json" and response.request.method != "HEAD":
        problem = json.loads(response.read())
        check_document("Problem", problem)
        assert problem["status"] == response.status_code
        codes_seen.add(problem["code"])
    if operation is None:
        return
    what = f"{operation['operationId']} {response.status_code}"
    documented = operation["responses"].get(str(response.status_code))
    assert documented, f"{what} is not in the contract: {response.read()}"
    if response.is_success:
        operations_seen.add(operation["operationId"])
    for name in documented.get("headers", {}):
        is_required = CONTRACT["components"]["headers"][name]["required"]
        assert name in response.headers or not is_required, f"{what} has no {name}"
    if "content" not in documented:
        assert not response.read(), f"{what} has a body"
        return
    assert media_type in documented["content"], f"{what} is {media_type}"
    if media_type == "application/problem+json":
        what += f" {problem['code']}"
        assert problem["code"] in documented["x-problem-codes"], what
        _check_params(problem["params"], documented["x-problem-params"][problem["code"]], what)
    elif media_type == "application/json":
        check_document(model_of(documented), json.loads(response.read()))
