"""A time in a request."""

import re
from datetime import datetime
from typing import Any

from marshmallow import ValidationError, fields

from rednines.api.schemas.request_fields import Described
from rednines.table.game import Millis

# In a query, a `+` that was not escaped arrives as a space.
_RFC_3339 = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[-+ ]\d\d:[0-5]\d)", re.ASCII
)
_FAULT = "must be a time in RFC 3339, with its zone, such as 2027-01-31T18:00:00Z"


class Time(Described, fields.String):
    """Loads as milliseconds since the epoch, rounded down."""

    def __init__(self, description: str, **options: Any) -> None:
        super().__init__(description, metadata={"format": "date-time"}, **options)

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        if not (found := isinstance(value, str) and _RFC_3339.fullmatch(value.strip().upper())):
            raise ValidationError(_FAULT)
        try:
            return _millis(datetime.fromisoformat(found[1] + found[2].replace(" ", "+")))
        except ValueError:
            raise ValidationError(_FAULT) from None


def _millis(moment: datetime) -> Millis:
    return int(moment.replace(microsecond=0).timestamp()) * 1000 + moment.microsecond // 1000
