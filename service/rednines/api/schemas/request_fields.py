"""marshmallow's fields, each set up to take exactly what its published JSON Schema takes."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate
from marshmallow.exceptions import SCHEMA

from rednines.table.game import Millis

MAX_VERSION = 2**31 - 1
NO_CONTROL_CHARACTERS = r"^[^\u0000-\u001F\u007F-\u009F]*$"

_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,3})?")
# In a query, a `+` that was not escaped arrives as a space.
_RFC_3339 = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[-+ ]\d\d:[0-5]\d)", re.ASCII
)
_NOT_A_TIME = "must be a time in RFC 3339, with its zone, such as 2027-01-31T18:00:00Z"


class Request(Schema):
    """A request's body, or a part of one. An unknown field is an error."""

    error_messages = {  # noqa: RUF012
        "type": "must be an object",
        "unknown": "is not a field of this request",
    }

    def handle_error(self, error: ValidationError, data: Any, **_: Any) -> None:
        """List unknown fields in the order they were sent. marshmallow's own order varies."""
        found = error.messages_dict
        order = (*self.fields, *data, SCHEMA) if isinstance(data, dict) else ()
        # Raise a new error: marshmallow's would keep the whole request alive in a reference cycle.
        listed = {name: found[name] for name in order if name in found} | found
        raise ValidationError(listed, data=data)


def _options(description: str, fault: str = "", **given: Any) -> dict[str, Any]:
    """The options that all fields share. An optional field accepts `null`, as if left out."""
    return {
        "allow_none": not given.get("required"),
        "error_messages": {"required": "is required", "null": "must not be null", "invalid": fault},
        **given,
        "metadata": {"description": description, **given.get("metadata", {})},
    }


def _json_number(value: Any) -> Any:
    """Follow JSON Schema, in which 3.0 is an integer and the string "3" is not a number."""
    if isinstance(value, str):
        raise ValidationError("must be a number, without quotes")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _json_flag(value: Any) -> Any:
    """Accept only true and false. marshmallow would also accept 1 and "yes"."""
    if value is not None and not isinstance(value, bool):
        raise ValidationError("must be true or false, without quotes")
    return value


class Integer(fields.Integer):
    def __init__(self, description: str, low: int, high: int, **options: Any) -> None:
        self.low = low
        fault = f"must be a whole number from {low} to {high}"
        checks = {"pre_load": _json_number, "validate": validate.Range(low, high, error=fault)}
        super().__init__(strict=True, **_options(description, fault, **checks | options))


class Seconds(fields.Float):
    def __init__(self, description: str, high: int, **options: Any) -> None:
        fault = f"must be a number from 0 to {high}"
        checks = {"pre_load": _json_number, "validate": validate.Range(0, high, error=fault)}
        options["metadata"] = {"format": "double"}
        super().__init__(**_options(description, fault, **checks | options))


class Flag(fields.Boolean):
    def __init__(self, description: str, **options: Any) -> None:
        options.setdefault("pre_load", _json_flag)
        super().__init__(**_options(description, "must be true or false", **options))


class Text(fields.String):
    def __init__(
        self,
        description: str,
        length: tuple[int, int],
        pattern: str = NO_CONTROL_CHARACTERS,
        wanted: str = "characters, none of them a control character",
        **options: Any,
    ) -> None:
        low, high = length
        fault = f"must be a string of {low if low == high else f'{low} to {high}'} {wanted}"
        matches = re.compile(pattern).fullmatch

        # `validate.Regexp` would let `$` match before a final newline, which JSON Schema does not.
        def check(text: str) -> None:
            if not (low <= len(text) <= high and matches(text)):
                raise ValidationError(fault)

        options["metadata"] = {"minLength": low, "maxLength": high, "pattern": pattern}
        super().__init__(**_options(description, fault, validate=check, **options))


class Choice(fields.String):
    def __init__(self, description: str, choices: Iterable[str], **options: Any) -> None:
        self.choices = [str(choice) for choice in choices]
        fault = f"must be one of {', '.join(self.choices)}"
        one_of = validate.OneOf(self.choices, error=fault)
        super().__init__(**_options(description, fault, validate=one_of, **options))


class CardText(Text):
    def __init__(self, description: str) -> None:
        super().__init__(
            f"{description} Rank then suit, as in `AS`, `2H` or `TD`; "
            "lower case and `10D` work too.",
            (2, 3),
            r"^([2-9TJQKAtjqka]|10)[HSDChsdc]$",
            "characters: a rank and then a suit, such as AS, 2H or TD",
            required=True,
            post_load=lambda card: card.upper().replace("10", "T"),
        )


def _rfc_3339(value: Any) -> Any:
    """Refuse the forms of ISO 8601 that Python accepts but RFC 3339 does not allow."""
    if not isinstance(value, str):
        return value
    if not (found := _RFC_3339.fullmatch(value.strip().upper())):
        raise ValidationError(_NOT_A_TIME)
    return found[1] + found[2].replace(" ", "+")


def _millis(moment: datetime) -> Millis:
    return int(moment.replace(microsecond=0).timestamp()) * 1000 + moment.microsecond // 1000


class Time(fields.DateTime):
    """Loads as milliseconds since the epoch, rounded down."""

    def __init__(self, description: str, **options: Any) -> None:
        options |= {"pre_load": _rfc_3339, "post_load": _millis}
        super().__init__(**_options(description, _NOT_A_TIME, **options))


class Part(fields.Nested):
    """An object with a schema of its own."""

    def __init__(self, description: str, schema: type[Schema], **options: Any) -> None:
        super().__init__(schema, **_options(description, **options))


class Items(fields.List[Any]):
    """A list. If it is optional but has a minimum length, `[]` is the same as leaving it out.

    Some generated clients send `[]` for a list that was not set.
    """

    def __init__(self, description: str, item: Any, low: int, high: int, **options: Any) -> None:
        fault = f"must be a list of {low if low == high else f'{low} to {high}'} items"
        length = validate.Length(low, high, error=fault)
        empty_is_unset = low > 0 and not options.get("required")

        # This runs before the items are loaded, so that a huge list is refused cheaply.
        def check_length(given: Any) -> Any:
            if empty_is_unset and given == []:
                return None
            return length(given) if isinstance(given, list) else given

        least: dict[str, Any] = {"minItems": low}
        if empty_is_unset:
            least = {"if": {"minItems": 1}, "then": least}
        options |= {"pre_load": check_length, "metadata": least | {"maxItems": high}}
        super().__init__(item, **_options(description, fault, **options))


class Labels(fields.Dict):
    """A small map of strings to strings, a type that every generated client can represent."""

    MOST, LONGEST_NAME, LONGEST_VALUE = 32, 64, 256
    _FAULT = f"must be an object of at most {MOST} strings"

    def __init__(self, description: str) -> None:
        value = fields.String(validate=validate.Length(max=self.LONGEST_VALUE))
        published = {"maxProperties": self.MOST, "propertyNames": {"maxLength": self.LONGEST_NAME}}
        options = _options(description, self._FAULT, pre_load=self._check, metadata=published)
        super().__init__(values=value, **options)

    def _check(self, given: Any) -> Any:
        """Check the entries here, or marshmallow would add "key" or "value" to an error's path."""
        if not isinstance(given, dict):
            return given
        if len(given) > self.MOST:
            raise ValidationError(self._FAULT)
        fault = (
            f"must be a string of at most {self.LONGEST_VALUE} characters, "
            f"under a name of at most {self.LONGEST_NAME}"
        )
        if wrong := [name for name, text in given.items() if not self._fits(name, text)]:
            raise ValidationError({name: [fault] for name in wrong})
        return given

    def _fits(self, name: str, text: object) -> bool:
        is_short = isinstance(text, str) and len(text) <= self.LONGEST_VALUE
        return is_short and len(name) <= self.LONGEST_NAME


def _query_number(text: Any) -> Any:
    """Parse a number, or return None. `float` alone accepts "nan", "1_000" and foreign digits."""
    return _json_number(float(text)) if _NUMBER.fullmatch(str(text)) else None


def _query_flag(text: Any) -> bool | None:
    return {"true": True, "false": False}.get(str(text).lower())


class QueryInteger(Integer):
    def __init__(self, description: str, low: int, high: int, **options: Any) -> None:
        super().__init__(
            description, low, high, allow_none=False, pre_load=_query_number, **options
        )


class QuerySeconds(Seconds):
    def __init__(self, description: str, high: int, **options: Any) -> None:
        super().__init__(description, high, allow_none=False, pre_load=_query_number, **options)


class QueryFlag(Flag):
    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, allow_none=False, pre_load=_query_flag, **options)
