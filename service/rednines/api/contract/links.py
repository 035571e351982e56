"""OpenAPI links, which say how the values in a response feed the next request.

No link passes a token, because OpenAPI has no parameter for a credential. No link starts at a POST
to an existing game, or schemathesis would start its tests there and never call `createGame`.
"""

from typing import Any

Link = dict[str, Any]

_BODY = "$response.body#"


def _from_creation(operation_id: str, description: str, **pointers: str) -> Link:
    return _link(operation_id, description, game_id="/game/id", **pointers)


def _from_view(operation_id: str, description: str, **pointers: str) -> Link:
    return _link(operation_id, description, game_id="/id", **pointers)


def _link(operation_id: str, description: str, **pointers: str) -> Link:
    parameters = {name: _BODY + pointer for name, pointer in pointers.items()}
    return {"operationId": operation_id, "description": description, "parameters": parameters}


_FIRST_HUMAN = "/seat_tokens/0/seat"
# `x-request-body` is used because openapi-generator refuses a link with an object as `requestBody`.
_SUGGESTED = {
    "x-request-body": {"cards": f"{_BODY}/you/suggested", "expected_version": f"{_BODY}/version"}
}
_PREVIEWED = {"x-request-body": {"cards": f"{_BODY}/you/suggested"}}

LINKS: dict[str, dict[str, Link]] = {
    "createGame": {
        "read": _from_creation("getGame", "Read the game."),
        "readAsSeat": _from_creation(
            "getGame", "With an API key: read it as the seat on turn.", seat="/game/round/turn"
        ),
        "play": _from_creation("submitPlay", "Play in it."),
        "follow": _from_creation("streamGame", "Follow it."),
        "events": _from_creation("listEvents", "List its events."),
        "join": _from_creation("joinGame", "Take an open seat."),
        "ready": _from_creation("markReady", "Get ready for the start."),
        "start": _from_creation("startGame", "Start without waiting."),
        "leave": _from_creation("leaveGame", "Remove a player.", seat=_FIRST_HUMAN),
        "reissue": _from_creation("reissueSeatToken", "Replace a token.", seat=_FIRST_HUMAN),
        "presence": _from_creation("getPresence", "See who is connected."),
        "update": _from_creation("updateGame", "Change who may find or join it."),
        "away": _from_creation("markAway", "Go on without a player.", seat=_FIRST_HUMAN),
        "back": _from_creation("markBack", "Bring a player back.", seat=_FIRST_HUMAN),
        "pause": _from_creation("pauseGame", "Pause it."),
        "resume": _from_creation("resumeGame", "End a pause or a break."),
        "abort": _from_creation("abortGame", "End it with no winner."),
        "clock": _from_creation("advanceClock", "In a sandbox: advance its frozen clock."),
        "autoplay": _from_creation("autoplay", "In a sandbox: play turns automatically."),
        "disconnect": _from_creation("dropStreams", "In a sandbox: end its streams."),
        "delete": _from_creation("deleteGame", "Delete it."),
    },
    "getGame": {
        "playSuggested": _from_view("submitPlay", "Send `you.suggested` as `cards`.") | _SUGGESTED,
        "playSuggestedAsSeat": (
            _from_view("submitPlay", "Play `you.suggested` by API key.", seat="/you/seat")
            | _SUGGESTED
        ),
        "preview": _from_view("previewPlay", "Try cards without laying them.") | _PREVIEWED,
        "hint": _from_view("getHint", "Ask for a hint, if the game has `hints`."),
        "awaitChange": _from_view("getGame", "Wait for a change.", after_version="/version"),
        "record": _from_view("getRecord", "Export the game, once it is over."),
        "rematch": _from_view("requestRematch", "Play again, once it is finished."),
        "readRematch": _from_view("getRematch", "See who has joined the rematch, if there is one."),
        "declineRematch": _from_view("declineRematch", "Give up the seat in that rematch."),
    },
}
