"""The query strings of the operations that page through games."""

from marshmallow import Schema, fields, validate

from rednines.api.schemas.request_fields import Choice, Labels, QueryFlag, QueryInteger, Text, Time
from rednines.api.schemas.requests import EXTERNAL_ID_LENGTH
from rednines.settings import NAME_PATTERN
from rednines.table.game import Status


def _label_text(description: str, longest: int) -> fields.String:
    """A field that accepts any name or value that a game's `metadata` can contain."""
    fault = f"must be a string of at most {longest} characters"
    return fields.String(
        validate=validate.Length(max=longest, error=fault),
        error_messages={"invalid": fault},
        metadata={"description": description},
    )


class ResultsQuery(Schema):
    cursor = Text("The `next_cursor` of the previous page.", (0, 200), allow_none=False)
    limit = QueryInteger("The most games to return.", 1, 100, load_default=20)


class ListQuery(ResultsQuery):
    tenant = Text(
        "Without an API key: the tenant whose lobby to list. By default, the anonymous lobby.",
        (1, 64),
        NAME_PATTERN,
        "letters, digits, dots, dashes and underscores",
        allow_none=False,
    )
    status = Choice("With an API key: only games in this status.", Status, allow_none=False)
    external_id = Text(
        "With an API key: only the games of this player.", EXTERNAL_ID_LENGTH, allow_none=False
    )
    on_turn = QueryFlag(
        "With `external_id`: only games in which it is that player's turn, with no hold, and the "
        "player is not away. Sending true without `external_id` gets a 409.",
        load_default=False,
    )
    metadata_name = _label_text(
        "With an API key: only games whose `metadata` has `metadata_value` under this name. "
        "Sending only one of the two parameters gets a 409.",
        Labels.LONGEST_NAME,
    )
    metadata_value = _label_text(
        "The whole value under `metadata_name`, character for character.", Labels.LONGEST_VALUE
    )
    created_after = Time(
        "With an API key: only games created in this millisecond or later.", allow_none=False
    )
    created_before = Time(
        "With an API key: only games created before this millisecond. So the end of one period "
        "can be the start of the next.",
        allow_none=False,
    )


class ExportQuery(ResultsQuery):
    cursor = Text("The `next_cursor` of the previous page.", (0, 1000), allow_none=False)
    external_id = Text("The platform's own id for the player.", EXTERNAL_ID_LENGTH, required=True)
