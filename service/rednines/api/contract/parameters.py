"""An example for every parameter."""

from base64 import b64encode
from typing import Any

from rednines.api.contract import examples
from rednines.table.view import timestamp

Parameter = dict[str, Any]

_GAME = examples.VIEW

# Examples by parameter name. A parameter that is not here has its default as its example.
_EXAMPLES: dict[str, object] = {
    "game_id": _GAME["id"],
    "seat": 0,
    "access_token": examples.CREATED["seat_tokens"][0]["token"],
    "after": _GAME["version"],
    "after_version": _GAME["version"] - 1,
    "expected_version": _GAME["version"],
    "cursor": "",  # An empty cursor means the first page, so it is valid for every caller.
    "tenant": "acme",
    "status": "playing",
    "external_id": "u42",
    "metadata_name": "match",
    "metadata_value": "8841",
    "created_after": timestamp(examples.START),
    "created_before": timestamp(examples.START + 24 * 3600 * 1000),
    # Postman replaces this with a new UUID. A literal UUID would be copied from the example, and
    # callers with no credential who send the same key would get the tokens of each other's games.
    "Idempotency-Key": "{{$guid}}",
    "If-Match": "*",
    "If-None-Match": examples.ENTITY_TAG,
    "Last-Event-ID": str(_GAME["version"]),
    "webhook-id": f"msg_{_GAME['id']}_3f9a1c7e_8_{examples.START}",
    "webhook-timestamp": str(examples.START // 1000),
    "webhook-signature": f"v1,{b64encode(bytes(range(32))).decode()}",
}


def with_example(parameter: Parameter) -> Parameter:
    """Add an example. An optional parameter's goes in its schema, or Swagger UI would send it."""
    schema = parameter["schema"]
    example = _EXAMPLES.get(parameter["name"], schema.get("default"))
    if example is None:
        return parameter
    if parameter.get("required"):
        return parameter | {"example": example}
    return parameter | {"schema": schema | {"examples": [example]}}
