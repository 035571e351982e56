"""A length of time in a request's body."""

from typing import Any

from marshmallow import ValidationError, fields, validate

from rednines.api.schemas.request_fields import _Described


class Seconds(_Described, fields.Float):
    def __init__(self, description: str, high: int, **options: Any) -> None:
        self._fault = f"must be a number from 0 to {high}"
        within = validate.Range(0, high, error=self._fault)
        super().__init__(description, validate=within, metadata={"format": "double"}, **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> float:
        if type(value) not in (int, float):
            raise ValidationError(self._fault)
        return float(value)
