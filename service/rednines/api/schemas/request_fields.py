"""Fields for requests. Each takes exactly what its published JSON Schema takes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from marshmallow import Schema, ValidationError, fields, missing, validate

from rednines.rules.cards import Card

MAX_VERSION = 2**31 - 1
NO_CONTROL_CHARACTERS = r"^[^\u0000-\u001F\u007F-\u009F]*$"


class Request(Schema):
    """A request's body, or a part of one. An unknown field is an error."""

    def load(self, data: Any, **options: Any) -> dict[str, Any]:
        """Without marshmallow's hooks and options, which cost more than the checks themselves."""
        if not isinstance(data, dict):
            raise ValidationError({"_schema": ["must be an object"]})
        loaded, faults = {}, {}
        for name, field in self.fields.items():
            try:
                if (value := field.deserialize(data.get(name, missing))) is not missing:
                    loaded[name] = value
            except ValidationError as error:
                faults[name] = error.messages
        for name in data:
            if name not in self.fields:
                faults[name] = ["is not a field of this request"]
        if faults:
            raise ValidationError(faults)
        return loaded


class Described(fields.Field[Any]):
    """A field with a description. Unless it is required, `null` is the same as leaving it out."""

    default_error_messages = {  # noqa: RUF012
        "required": "is required",
        "null": "must not be null",
    }

    def __init__(self, description: str, *inner: Any, required: bool = False, **options: Any):
        metadata = {"description": description, **options.pop("metadata", {})}
        options.setdefault("allow_none", not required)
        super().__init__(*inner, required=required, metadata=metadata, **options)

    def deserialize(self, value: Any, attr: Any = None, data: Any = None, **kwargs: Any) -> Any:
        if value is None or value is missing:
            return super().deserialize(missing if self.allow_none else value)
        loaded = self._deserialize(value, attr, data)
        for check in self.validators:
            check(loaded)
        return loaded


class Integer(Described, fields.Integer):
    def __init__(self, description: str, low: int, high: int, **options: Any) -> None:
        self._fault = f"must be a whole number from {low} to {high}"
        super().__init__(
            description, validate=validate.Range(low, high, error=self._fault), **options
        )

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> int:
        if type(value) is int or (type(value) is float and value.is_integer()):
            return int(value)
        raise ValidationError(self._fault + _quotes_hint(value))


class Seconds(Described, fields.Float):
    def __init__(self, description: str, high: int, **options: Any) -> None:
        self._fault = f"must be a number from 0 to {high}"
        within = validate.Range(0, high, error=self._fault)
        super().__init__(description, validate=within, metadata={"format": "double"}, **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> float:
        if type(value) in (int, float):
            return float(value)
        raise ValidationError(self._fault + _quotes_hint(value))


class Flag(Described, fields.Boolean):
    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> bool:
        if type(value) is bool:
            return value
        raise ValidationError("must be true or false" + _quotes_hint(value))


class Text(Described, fields.String):
    def __init__(
        self,
        description: str,
        length: tuple[int, int],
        pattern: str = NO_CONTROL_CHARACTERS,
        wanted: str = "characters, none of them a control character",
        **options: Any,
    ) -> None:
        low, high = self._length = length
        self._pattern = re.compile(pattern)
        self._fault = f"must be a string of {low if low == high else f'{low} to {high}'} {wanted}"
        published = {"minLength": low, "maxLength": high, "pattern": pattern}
        super().__init__(description, metadata=published, **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> str:
        low, high = self._length
        # fullmatch, because Python's `$` lets a final newline through and JSON Schema's does not.
        if isinstance(value, str) and low <= len(value) <= high and self._pattern.fullmatch(value):
            return value
        raise ValidationError(self._fault)


class Choice(Described, fields.String):
    def __init__(self, description: str, choices: Iterable[str], **options: Any) -> None:
        self.choices = [str(choice) for choice in choices]
        super().__init__(description, validate=validate.OneOf(self.choices), **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> str:
        if value in self.choices:
            return str(value)
        raise ValidationError(f"must be one of {', '.join(self.choices)}")


class CardText(Text):
    def __init__(self, description: str) -> None:
        super().__init__(
            f"{description} Rank then suit, as in `AS`, `2H` or `TD`; "
            "lower case and `10D` work too.",
            (2, 3),
            r"^([2-9TJQKAtjqka]|10)[HSDChsdc]$",
            "characters: a rank and then a suit, such as AS, 2H or TD",
            required=True,
        )

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Card:
        return super()._deserialize(value, attr, data).upper().replace("10", "T")


class Part(Described, fields.Nested):
    """An object with a schema of its own."""


class Items(Described, fields.List[Any]):
    """A list. If it is optional and needs items, `[]` is the same as leaving it out.

    Some generated clients send `[]` for a list that was not set.
    """

    def __init__(self, description: str, item: Any, low: int, high: int, **options: Any) -> None:
        self._size = low, high
        self._empty_is_missing = low > 0 and not options.get("required")
        least: dict[str, Any] = {"minItems": low}
        if self._empty_is_missing:
            least = {"if": {"minItems": 1}, "then": least}
        super().__init__(description, item, metadata=least | {"maxItems": high}, **options)

    def deserialize(self, value: Any, attr: Any = None, data: Any = None, **kwargs: Any) -> Any:
        if self._empty_is_missing and value == []:
            value = missing
        return super().deserialize(value, attr, data, **kwargs)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> list[Any]:
        low, high = self._size
        if not isinstance(value, list) or not low <= len(value) <= high:
            size = low if low == high else f"{low} to {high}"
            raise ValidationError(f"must be a list of {size} items")
        return super()._deserialize(value, attr, data, **kwargs)


class Labels(Described, fields.Dict):
    """A small map of strings, which every generated client can type."""

    MOST, LONGEST_NAME, LONGEST_VALUE = 32, 64, 256

    def __init__(self, description: str) -> None:
        value = fields.String(validate=validate.Length(max=self.LONGEST_VALUE))
        published = {"maxProperties": self.MOST, "propertyNames": {"maxLength": self.LONGEST_NAME}}
        super().__init__(description, values=value, metadata=published)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> dict[str, str]:
        if not isinstance(value, Mapping) or len(value) > self.MOST:
            raise ValidationError(f"must be an object of at most {self.MOST} strings")
        faults = {
            name: [
                f"must be a string of at most {self.LONGEST_VALUE} characters, "
                f"under a name of at most {self.LONGEST_NAME}"
            ]
            for name, text in value.items()
            if not isinstance(text, str)
            or len(text) > self.LONGEST_VALUE
            or len(name) > self.LONGEST_NAME
        }
        if faults:
            raise ValidationError(faults)
        return dict(value)


class QueryInteger(Integer):
    def __init__(self, description: str, low: int, high: int, **options: Any) -> None:
        super().__init__(description, low, high, allow_none=False, **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> int:
        return super()._deserialize(_number_in(value), attr, data)


class QuerySeconds(Seconds):
    def __init__(self, description: str, high: int, **options: Any) -> None:
        super().__init__(description, high, allow_none=False, **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> float:
        return super()._deserialize(_number_in(value), attr, data)


class QueryFlag(Flag):
    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, allow_none=False, **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> bool:
        flag = {"true": True, "false": False}.get(str(value).lower())
        return super()._deserialize(flag, attr, data)


def _quotes_hint(value: object) -> str:
    return ", without quotes" if isinstance(value, str) else ""


def _number_in(text: object) -> float | None:
    is_number = re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,3})?", str(text))
    return float(str(text)) if is_number else None
