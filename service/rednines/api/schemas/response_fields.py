"""Fields for responses: always present unless said otherwise, and null where they do not apply."""

from collections.abc import Iterable
from typing import Any

from marshmallow import EXCLUDE, Schema, fields, pre_load, validate

from rednines.rules.cards import ACE, KING

AnyField = fields.Field[Any]


class ResponseSchema(Schema):
    """Later releases may add fields."""

    class Meta:
        unknown = EXCLUDE

    @pre_load
    def _fill_in_later_fields(self, given: Any, **_: Any) -> Any:
        """A record from an earlier release lacks the fields that say what they `formerly` were."""
        if not isinstance(given, dict):
            return given
        declared = {name: field.metadata for name, field in self.fields.items()}
        return {
            name: one["formerly"] for name, one in declared.items() if "formerly" in one
        } | given


def _options(
    description: str, null: bool = False, optional: bool = False, **published: Any
) -> dict[str, Any]:
    metadata = {"description": description, **published}
    return {"required": not optional, "allow_none": null, "metadata": metadata}


def integer(description: str, **options: Any) -> AnyField:
    return fields.Integer(strict=True, **_options(description, **options))


def rank(description: str, **options: Any) -> AnyField:
    within = validate.Range(ACE, KING)
    return fields.Integer(strict=True, validate=within, **_options(description, **options))


def flag(description: str, **options: Any) -> AnyField:
    return fields.Boolean(**_options(description, **options))


def text(description: str, **options: Any) -> AnyField:
    return fields.String(**_options(description, **options))


def time(description: str, **options: Any) -> AnyField:
    return text(description, format="date-time", **options)


def card(description: str = "A card: rank then suit, as in `AS`, `2H` or `TD`.") -> AnyField:
    is_card = validate.Regexp(r"^[2-9TJQKA][HSDC]$", error="Not a card.")
    is_one_line = validate.ContainsNoneOf("\n", error="Not a card.")  # which `$` lets through
    return fields.String(validate=[is_card, is_one_line], **_options(description))


def choice(description: str, choices: Iterable[str], **options: Any) -> AnyField:
    one_of = validate.OneOf([str(choice) for choice in choices])
    return fields.String(validate=one_of, **_options(description, **options))


def part(description: str, schema: type[Schema], **options: Any) -> AnyField:
    return fields.Nested(schema, **_options(description, **options))


def items(description: str, item: AnyField | type[Schema], **options: Any) -> AnyField:
    inner = fields.Nested(item) if isinstance(item, type) else item
    return fields.List(inner, **_options(description, **options))


def labels(description: str, null: bool = True, **options: Any) -> AnyField:
    return fields.Dict(values=fields.String(), **_options(description, null, **options))
