"""Enums and maps as named components. Otherwise generators make a new type for each such field."""

from collections.abc import Iterable
from typing import Any

from rednines.bots import LEVELS
from rednines.table.game import Kind, Status

Json = dict[str, Any]

_ENUMS: dict[str, tuple[str, Iterable[str]]] = {
    "GameStatus": ("Where a game stands. It is over when `finished` or `abandoned`.", Status),
    "SeatKind": ("Who holds a seat. `reserved` is kept for a player asked to a rematch.", Kind),
    "NewSeatKind": ("Who is to hold a seat of a new game.", (Kind.HUMAN, Kind.BOT, Kind.OPEN)),
    "BotLevel": ("How well a bot plays.", LEVELS),
}
_ENUM_NAMES = {frozenset(values): name for name, (_, values) in _ENUMS.items()}


def _name_of_map(field: Json) -> tuple[str, str]:
    if "null" not in field["type"]:
        return "ProblemParams", "The values that a problem names."
    return "MetadataRequest" if "maxProperties" in field else "Metadata", "A platform's own labels."


class NamedTypes:
    """Takes enums and maps out of the schemas of fields and parameters, and keeps them."""

    def __init__(self) -> None:
        self.schemas: dict[str, Json] = {}

    def refer(self, field_name: str, field: Json) -> Json:
        if "enum" in field:
            values = [value for value in field["enum"] if value is not None]
            # An enum that only one option uses is named after it.
            name = _ENUM_NAMES.get(frozenset(values)) or field_name.title().replace("_", "")
            description = _ENUMS[name][0] if name in _ENUMS else field["description"]
            schema = {"type": "string", "enum": [str(value) for value in values]}
        elif "additionalProperties" in field:
            name, description = _name_of_map(field)
            schema = field | {"type": "object"}
        else:
            return field
        self.schemas[name] = schema | {"description": description}
        reference: Json = {"$ref": f"#/components/schemas/{name}"}
        if "null" in field["type"]:
            reference = {"anyOf": [reference, {"type": "null"}]}
        return {key: field[key] for key in ("description", "default") if key in field} | reference
