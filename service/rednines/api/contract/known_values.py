"""Today's values of string fields that may gain more, published as free-standing enums.

Client generators turn them into constants. The fields stay strings, so a new value breaks nothing.
"""

from collections.abc import Iterable
from typing import Any

from rednines.api.problem_types import PROBLEM_TYPES
from rednines.table.events import FACTS
from rednines.table.game import Actor, EndReason, HoldReason

Json = dict[str, Any]

_KNOWN: dict[str, tuple[str, Iterable[str]]] = {
    "KnownActor": ("an event's `by`", Actor),
    "KnownEndReason": ("`end_reason`", EndReason),
    "KnownEventType": ("an event's `type`", FACTS),
    "KnownHoldReason": ("a hold's `reason`", HoldReason),
    "KnownProblemCode": ("a problem's `code`", PROBLEM_TYPES),
}
# The enums for each field. A `Schema.field` entry takes precedence over the bare field name.
_ENUMS_OF_FIELDS = {
    "by": ["KnownActor"],
    "end_reason": ["KnownEndReason"],
    "level": ["BotLevel"],
    "type": ["KnownEventType"],
    "GameEvent.reason": ["KnownHoldReason", "KnownEndReason"],
    "Hold.reason": ["KnownHoldReason"],
    "Problem.code": ["KnownProblemCode"],
    "Problem.type": [],
}

KNOWN_VALUES = {
    name: {
        "description": f"Today's values of {field}, as constants. Later releases may add more.",
        "type": "string",
        "enum": [str(value) for value in values],
    }
    for name, (field, values) in _KNOWN.items()
}


def with_known_values(schema_name: str, name: str, field: Json) -> Json:
    enums = _ENUMS_OF_FIELDS.get(f"{schema_name}.{name}", _ENUMS_OF_FIELDS.get(name))
    if not enums or "string" not in field.get("type", ()):
        return field
    return field | {"x-known-values": [{"$ref": f"#/components/schemas/{one}"} for one in enums]}
