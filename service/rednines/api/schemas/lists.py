"""The query strings of the operations that page through games."""

from rednines.api.schemas.queries import Query
from rednines.api.schemas.request_fields import Choice, QueryFlag, QueryInteger, Text
from rednines.api.schemas.requests import EXTERNAL_ID_LENGTH
from rednines.settings import NAME_PATTERN
from rednines.table.game import Status


class ResultsQuery(Query):
    cursor = Text("The `next_cursor` of the page before.", (0, 200), allow_none=False)
    limit = QueryInteger("The most games to return.", 1, 100, load_default=20)


class ListQuery(ResultsQuery):
    tenant = Text(
        "Without an API key: whose lobby to list. By default, that of anonymous games.",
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
        "player is not away. Without `external_id`, true is a 409.",
        load_default=False,
    )
