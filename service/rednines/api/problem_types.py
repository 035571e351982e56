"""Every problem code, with its HTTP status, its title, how to fix it (`cure`) and its `params`."""

from typing import NamedTuple


class ProblemType(NamedTuple):
    status: int
    title: str
    cure: str
    params: dict[str, str]  # each parameter's name and meaning

    @property
    def explanation(self) -> str:
        params = "; ".join(f"`{name}`, {meaning}" for name, meaning in self.params.items())
        return f"{self.title}. {self.cure}" + (f" Params: {params}." if params else "")


_CATALOGUE: dict[int, dict[str, tuple[str, str]]] = {
    400: {
        "malformed_json": ("The body is not JSON", "Send well-formed JSON in UTF-8."),
        "misspelt_parameter": (
            "A query parameter is misspelt",
            "Use the name that `detail` gives.",
        ),
        "malformed_request": ("The request is malformed", "Check its first line and headers."),
    },
    401: {
        "unauthorized": (
            "The credential is missing or wrong",
            "Send a valid token of this game, or an API key, as `Authorization: Bearer …`.",
        )
    },
    403: {
        "forbidden": ("This caller may not do that", "Use the credential that `detail` names."),
        "sandbox_off": (
            "This is no sandbox",
            "Use `rednines sandbox`, or the key of a tenant that has `sandbox = true`.",
        ),
    },
    404: {"not_found": ("There is no such thing", "Check the path. Games expire when left idle.")},
    405: {"method_not_allowed": ("The route has no such method", "See the `Allow` header.")},
    408: {"request_timeout": ("The body came too slowly", "Send the whole body within 10 s.")},
    409: {
        "game_not_playing": ("The game is not in play", "Look at the view's `status`."),
        "game_on_hold": ("The game is on hold", "Wait until the view's `hold` is null."),
        "stale_version": ("The game has moved on", "Read the game again, then decide."),
        "not_your_turn": ("It is another seat's turn", "Wait until `round.turn` is your seat."),
        "empty_play": ("The play does nothing", "Lay a card, or end the turn."),
        "card_not_in_hand": ("That card is not in your hand", "Lay a card from `you.playable`."),
        "not_wild": ("Only a red nine can change its rank", "Leave out `as_rank`."),
        "out_of_sequence": ("That rank does not come next", "Lay a card from `you.playable`."),
        "must_lead": ("A lead cannot be passed", "Lay any card."),
        "must_continue": ("You can still lay a card", "Lay cards until `you.can_end_turn`."),
        "impossible_deal": ("The deal or position cannot be", "Fix what `detail` names."),
        "invalid_cursor": ("The cursor is not one of ours", "Send `next_cursor` as it was given."),
        "game_full": ("The game has no open seat", "Watch it, or join another game."),
        "game_not_waiting": ("The game has already started", "Look at the view's `status`."),
        "game_not_over": ("The game is not over", "Ask again when it is finished or abandoned."),
        "game_not_finished": ("The game is not finished", "Only a finished game has a rematch."),
        "seat_not_human": ("No human holds that seat", "Name a seat whose `kind` is `human`."),
        "seat_not_open": ("That seat is not open", "Name a seat whose `kind` is `open`, or none."),
        "already_seated": ("The player already has a seat", "Use that seat's token."),
        "too_early": ("The player has not been waited for long enough", "Ask again later."),
        "rematch_not_offered": ("The game offers no rematch", "Start a new game."),
        "game_sealed": ("The game is sealed", "Ask again when the seal is lifted."),
        "hints_off": ("The game gives no hints", "Create a game with the option `hints`."),
        "game_damaged": (
            "A damaged game holds that player",
            "Delete the game with an API key that has full access, and then retry.",
        ),
        "limit_reached": (
            "The game takes no more such requests from this caller",
            "The game can still be played, aborted and deleted.",
        ),
        "missing_parameter": ("One parameter needs another", "Add the one that `detail` names."),
        "clock_not_frozen": ("The game's clock runs", "Create a game with `frozen_time`."),
        "unknown_state": ("There is no such state", "Use a name from `listStates`."),
        "unknown_operation": (
            "No such request can meet the fault",
            "See `detail` for the choices.",
        ),
        "sandbox_limit": ("That is past a limit of the sandbox", "Keep to the limit in `detail`."),
        "weak_idempotency_key": (
            "The idempotency key could be guessed",
            "With no credential, use a random (version 4) UUID.",
        ),
        "idempotency_key_reused": (
            "The idempotency key belongs to another request",
            "Use a new key for each request, and the same key only to retry that request.",
        ),
    },
    412: {"precondition_failed": ("The game is not as `If-Match` says", "Read the game again.")},
    413: {"body_too_large": ("The body is too large", "Send at most 64 KiB.")},
    414: {"uri_too_long": ("The URL is too long", "Keep the request line under 4,095 bytes.")},
    415: {"unsupported_media_type": ("The body must be JSON", "Send it as `application/json`.")},
    422: {"invalid_request": ("The request breaks the schema", "Fix what `detail` names.")},
    429: {"rate_limited": ("Too many requests", "Wait for `Retry-After` seconds.")},
    500: {
        "internal_error": ("The service has a fault", "Give the operator the `X-Request-Id`."),
    },
    503: {
        "unavailable": (
            "The service cannot answer now",
            "Wait for `Retry-After` seconds, then retry with the same `Idempotency-Key`.",
        )
    },
}
_STATUS = {"status": "the game's status"}
_PARAMS = {
    "misspelt_parameter": {"given": "the name that was sent", "meant": "the right name"},
    "missing_parameter": {"name": "the parameter to add"},
    "unauthorized": {
        "reason": "why a seat token stopped working, if known: `left`, `removed` or `reissued`",
        "by": "who caused that, if known, with the values of an event's `by`",
        "can_join": "`true` if a game with no spectators has an open seat that anyone may take",
    },
    "forbidden": {
        "field": "the name of the field that needs an API key, if that is the cause",
        "seat": "the token's own seat, if it tried to act for another seat",
        "seconds": "the seconds left until a player may end the pause, if that is the cause",
    },
    "game_not_playing": _STATUS,
    "game_not_waiting": _STATUS,
    "game_not_over": _STATUS,
    "game_not_finished": _STATUS,
    "game_on_hold": {"reason": "the view's `hold.reason`"},
    "stale_version": {"version": "the game's version", "expected_version": "the version sent"},
    "not_your_turn": {"seat": "the seat on turn", "your_seat": "the caller's seat"},
    "card_not_in_hand": {"card": "the card", "hand": "the cards left, with spaces between"},
    "not_wild": {"card": "the card"},
    "out_of_sequence": {
        "rank": "the rank needed, 1 to 13",
        "card": "the card that does not fit",
        "given_rank": "the rank that it stood for",
        "held_card": "an ordinary card in the caller's hand that fits, if there is one",
    },
    "must_continue": {"rank": "the rank needed, 1 to 13", "card": "the caller's card that fits"},
    "impossible_deal": {
        "seats": "the number of seats",
        "extra": "the cards to take out, if the deck does not have them all",
        "missing": "the cards to add, if a `first_deal` lacks some",
    },
    "seat_not_human": {"seat": "the seat", "kind": "the seat's `kind`, if known"},
    "seat_not_open": {"seat": "the seat"},
    "already_seated": {"seat": "the player's seat"},
    "too_early": {"seat": "the seat", "seconds": "the least time to wait"},
    "game_damaged": {"game_id": "the game's id"},
    "limit_reached": {"limit": "the number allowed"},
    "rate_limited": {"limit": "the number allowed", "seconds": "the value of `Retry-After`"},
}
PROBLEM_TYPES = {
    code: ProblemType(status, title, cure, _PARAMS.get(code, {}))
    for status, codes in _CATALOGUE.items()
    for code, (title, cure) in codes.items()
}
