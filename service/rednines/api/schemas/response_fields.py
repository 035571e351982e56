"""Fields for responses: always present unless said otherwise, and null where they do not apply."""

from collections.abc import Iterable
from typing import Any

from marshmallow import EXCLUDE, Schema, fields, pre_load, validate

from rednines.api.schemas.request_fields import MAX_VERSION
from rednines.rules.cards import ACE, KING
from rednines.rules.deal import HAND_SIZE, MAX_ROUNDS, MAX_SEATS, MIN_SEATS

AnyField = fields.Field[Any]
Bounds = tuple[int, int]

# A generated client may enforce these bounds, so no later release may widen them.
COUNT = (0, MAX_VERSION)  # A number with no natural limit still fits in 32 bits.
ORDINAL = (1, MAX_VERSION)
ROUND_SCORE = (0, 1_000_000)  # A game created in mid-play may be given scores above any hand's.
TOTAL = (0, MAX_ROUNDS * ROUND_SCORE[1])
PLACE = (1, MAX_SEATS)
EVERY_SEAT = (MIN_SEATS, MAX_SEATS)
SOME_SEATS = (0, MAX_SEATS)
ROUNDS = (0, MAX_ROUNDS)
HAND = (0, HAND_SIZE)
PILE = (0, HAND_SIZE * MAX_SEATS)


class ResponseSchema(Schema):
    """The base of every response's schema. It ignores unknown fields: later releases add some."""

    class Meta:
        unknown = EXCLUDE

    @pre_load
    def _fill_in_later_fields(self, given: Any, **_: Any) -> Any:
        """Fill in missing fields from their `formerly` values, so older releases' records load."""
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


def integer(description: str, bounds: Bounds = COUNT, **options: Any) -> AnyField:
    within = validate.Range(*bounds)
    return fields.Integer(strict=True, validate=within, **_options(description, **options))


def rank(description: str, **options: Any) -> AnyField:
    return integer(description, (ACE, KING), **options)


def seat_number(description: str, **options: Any) -> AnyField:
    return integer(description, (0, MAX_SEATS - 1), **options)


def round_number(description: str, **options: Any) -> AnyField:
    return integer(description, (1, MAX_ROUNDS), **options)


def flag(description: str, **options: Any) -> AnyField:
    return fields.Boolean(**_options(description, **options))


def text(description: str, **options: Any) -> AnyField:
    return fields.String(**_options(description, **options))


def time(description: str, **options: Any) -> AnyField:
    return text(description, format="date-time", **options)


def card(description: str = "A card: rank then suit, as in `AS`, `2H` or `TD`.") -> AnyField:
    is_card = validate.Regexp(r"^[2-9TJQKA][HSDC]$", error="Not a card.")
    is_one_line = validate.ContainsNoneOf("\n", error="Not a card.")  # `$` allows a final newline.
    return fields.String(validate=[is_card, is_one_line], **_options(description))


def choice(description: str, choices: Iterable[str], **options: Any) -> AnyField:
    one_of = validate.OneOf([str(choice) for choice in choices])
    return fields.String(validate=one_of, **_options(description, **options))


def part(description: str, schema: type[Schema], **options: Any) -> AnyField:
    return fields.Nested(schema, **_options(description, **options))


def items(
    description: str, item: AnyField | type[Schema], length: Bounds | None = None, **options: Any
) -> AnyField:
    inner = fields.Nested(item) if isinstance(item, type) else item
    within = validate.Length(*length) if length else None
    return fields.List(inner, validate=within, **_options(description, **options))


def labels(description: str, null: bool = True, **options: Any) -> AnyField:
    return fields.Dict(values=fields.String(), **_options(description, null, **options))
