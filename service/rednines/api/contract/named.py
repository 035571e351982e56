"""Enums and maps as named components, or client generators would make a type for every field."""

from collections.abc import Iterable
from typing import Any

from rednines.bots import LEVELS
from rednines.table.game import Kind, Status

Json = dict[str, Any]

_ENUMS: dict[str, tuple[str, Iterable[str]]] = {
    "GameStatus": ("A game's status. It is over when `finished` or `abandoned`.", Status),
    "SeatKind": ("Who has a seat. A `reserved` seat awaits its player in a rematch.", Kind),
    "NewSeatKind": ("Who is to have a seat of a new game.", (Kind.HUMAN, Kind.BOT, Kind.OPEN)),
    "BotLevel": ("How well a bot plays.", LEVELS),
}


def _name_after(owner: str, field_name: str) -> str:
    """Prefix the schema's name, since a bare `Action` or `State` clashes in many languages."""
    owner, name = owner.removesuffix("Request"), field_name.title().replace("_", "")
    return f"{name}Choice" if owner == name else owner + name


class NamedTypes:
    """Replaces inline enums and maps with references, and collects their schemas in `schemas`."""

    def __init__(self) -> None:
        self.schemas: dict[str, Json] = {}
        self._enum_names = {frozenset(values): name for name, (_, values) in _ENUMS.items()}

    def refer(self, field_name: str, field: Json, owner: str = "") -> Json:
        name, description = _name_after(owner, field_name), field.get("description")
        if "enum" in field:
            values = [value for value in field["enum"] if value is not None]
            name = self._enum_names.setdefault(frozenset(values), name)
            description = _ENUMS[name][0] if name in _ENUMS else description
            schema = {"type": "string", "enum": [str(value) for value in values]}
        elif "additionalProperties" in field:
            if field_name == "metadata":
                name = "MetadataRequest" if "maxProperties" in field else "Metadata"
                description = "A platform's own labels."
            schema = field | {"type": "object"}
        else:
            return field
        self.schemas[name] = schema | {"description": description}
        reference: Json = {"$ref": f"#/components/schemas/{name}"}
        if "null" in field["type"]:
            reference = {"anyOf": [reference, {"type": "null"}]}
        return {key: field[key] for key in ("description", "default") if key in field} | reference
