"""Links: which values of an answer lead to which next request.

No link carries a token, since OpenAPI has no parameter for a credential.
"""

from typing import Any

Link = dict[str, Any]


def _link(operation_id: str, description: str, **parameters: str) -> Link:
    return {"operationId": operation_id, "description": description, "parameters": parameters}


def _plays(view: str) -> dict[str, Link]:
    """From a seat's view, which is at the expression `view`."""
    body = {"cards": f"{view}/you/suggested", "expected_version": f"{view}/version"}
    game_id, seat = f"{view}/id", f"{view}/you/seat"
    links = {
        "playSuggested": _link("submitPlay", "Make the suggested play.", game_id=game_id),
        "playSuggestedAsSeat": _link(
            "submitPlay", "With an API key: make the suggested play.", game_id=game_id, seat=seat
        ),
    }
    return {name: link | {"requestBody": body} for name, link in links.items()}


def _reads(view: str) -> dict[str, Link]:
    game_id, turn = f"{view}/id", f"{view}/round/turn"
    return {
        "read": _link("getGame", "Read the game.", game_id=game_id),
        "readAsSeat": _link(
            "getGame", "With an API key: read it as the seat on turn.", game_id=game_id, seat=turn
        ),
    }


_VIEW, _GAME = "$response.body#", "$response.body#/game"
_ID, _GAME_ID = f"{_VIEW}/id", f"{_GAME}/id"
_FIRST_HUMAN = "$response.body#/seat_tokens/0/seat"

LINKS: dict[str, dict[str, Link]] = {
    "createGame": {
        **_reads(_GAME),
        "play": _link("submitPlay", "Play in the game.", game_id=_GAME_ID),
        "follow": _link("streamGame", "Follow the game.", game_id=_GAME_ID),
        "events": _link("listEvents", "List its events.", game_id=_GAME_ID),
        "record": _link("getRecord", "Export it, once it is over.", game_id=_GAME_ID),
        "join": _link("joinGame", "Take an open seat.", game_id=_GAME_ID),
        "start": _link("startGame", "Start without waiting.", game_id=_GAME_ID),
        "leave": _link("leaveGame", "Remove a player.", game_id=_GAME_ID, seat=_FIRST_HUMAN),
        "reissue": _link(
            "reissueSeatToken", "Replace a player's token.", game_id=_GAME_ID, seat=_FIRST_HUMAN
        ),
        "delete": _link("deleteGame", "Delete the game.", game_id=_GAME_ID),
    },
    "listGames": {
        "nextPage": _link("listGames", "Get the next page.", cursor=f"{_VIEW}/next_cursor"),
    },
    "getGame": {
        **_plays(_VIEW),
        "awaitChange": _link(
            "getGame", "Wait for the next change.", game_id=_ID, after_version=f"{_VIEW}/version"
        ),
    },
    "submitPlay": {
        **_reads(_VIEW),
        "rematch": _link("requestRematch", "Play again, once it is finished.", game_id=_ID),
    },
    "joinGame": _reads(_GAME),
    "startGame": _reads(_VIEW),
    "requestRematch": _reads(_GAME),
}
