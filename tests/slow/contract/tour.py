"""A platform's calls, which between them use every operation. `call` makes one of them."""

from functools import partial

from tests.support.notation import QUICK_DEAL
from tests.support.scenarios import LONG_CLOCK
from tests.support.servers import METRICS_TOKEN, SANDBOX_KEY

OPTIONS = {"rounds": 2, "auto_start": False, "break_seconds": 600, "hints": True, "rematch": True}


def tour(call):
    for operation in ("getService", "getHealth", "getReadiness"):
        call(operation)
    call("getMetrics", credential=METRICS_TOKEN)
    seats = [{"name": "Åsa", "external_id": "tour"}, {"kind": "open"}, {}, {}]
    body = {"seats": seats, "first_deal": QUICK_DEAL, "metadata": {"a": "b"}}
    body["options"] = OPTIONS | LONG_CLOCK
    game_id = call("createGame", body=body)["game"]["id"]
    _before_the_start(call, game_id)
    _in_play(call, game_id)
    rematch_id = _after_the_end(call, game_id)

    assert call("abortGame", game_id=rematch_id)["end_reason"] == "aborted"
    assert call("listResults", limit=100)["next_cursor"]
    assert call("listGames", metadata_name="a", metadata_value="b")["games"]
    assert len(call("exportPlayer", external_id="tour")["games"]) == 2
    assert call("listDeliveries", game_id=game_id)["deliveries"] == []
    assert call("retryDeliveries", body={"game_id": game_id})["retried"] == 0
    assert call("erasePlayer", body={"external_id": "tour"})["erased"]
    for one in (game_id, rematch_id):
        call("deleteGame", game_id=one)
    _in_a_sandbox(partial(call, credential=SANDBOX_KEY))


def _before_the_start(call, game_id):
    assert call("joinGame", game_id=game_id, body={"name": "Bo", "seat": 1})["seat"] == 1
    call("leaveGame", game_id=game_id, seat=1)
    call("joinGame", game_id=game_id, body={"name": "Cy"})
    assert call("reissueSeatToken", game_id=game_id, seat=1)["token"]
    assert call("updateGame", game_id=game_id, body={"listed": True})["options"]["listed"]
    game = call("markReady", game_id=game_id, seat=0, body={"entropy": "x7Kq92Lm"})
    assert game["seats"][0]["ready"]
    assert call("startGame", game_id=game_id)["status"] == "playing"


def _in_play(call, game_id):
    assert call("pauseGame", game_id=game_id)["hold"]["reason"] == "paused"
    refusal = call("getHint", game_id=game_id, seat=0, status=409)
    assert refusal["code"] == "game_on_hold"
    call("resumeGame", game_id=game_id)
    assert call("markAway", game_id=game_id, seat=2)["seats"][2]["away"]
    assert not call("markBack", game_id=game_id, seat=2)["seats"][2]["away"]
    assert len(call("getPresence", game_id=game_id)["seats"]) == 4
    listed = call("listGames", external_id="tour", on_turn=True)["games"]
    assert [game["id"] for game in listed] == [game_id]

    body = {"cards": call("getHint", game_id=game_id, seat=0)["cards"]}
    assert call("previewPlay", game_id=game_id, seat=0, body=body)["goes_out"]
    assert call("submitPlay", game_id=game_id, seat=0, body=body)["hold"]["reason"] == "break"
    game = call("resumeGame", game_id=game_id)
    while game["status"] == "playing":
        seat = game["round"]["turn"]
        cards = call("getGame", game_id=game_id, seat=seat)["you"]["suggested"]
        game = call("submitPlay", game_id=game_id, seat=seat, body={"cards": cards})


def _after_the_end(call, game_id):
    events = call("listEvents", game_id=game_id, limit=1000, view=True)["events"]
    assert call("getRecord", game_id=game_id)["events"] == events
    call("streamGame", game_id=game_id, seat=0, after=0)
    rematch_id = call("requestRematch", game_id=game_id, seat=0)["game"]["id"]
    call("declineRematch", game_id=game_id, seat=1)
    assert call("getRematch", game_id=game_id, seat=0)["seats"][1]["kind"] == "open"
    return rematch_id


def _in_a_sandbox(call):
    state = call("listStates")["states"][1]["name"]
    assert call("setUpState", body={"state": state, "params": {"seats": 5}})["card"]
    position = {"seats": [{"hand": [card]} for card in ("2H", "5S", "7D", "8C")]}
    body = {"seats": [{}] * 4, "options": {"rounds": 1}, "position": position}
    game_id = call("createGame", body=body | {"frozen_time": "2027-01-01T12:00:00Z"})["game"]["id"]
    call("advanceClock", game_id=game_id, body={"seconds": 1.5})
    call("dropStreams", game_id=game_id)
    game = call("autoplay", game_id=game_id, body={"until": "game_end"})
    assert game["ended_at"] == "2027-01-01T12:00:01.500Z"
    call("addFault", body={"fault": "slow", "seconds": 0.01, "game_id": game_id})
    assert call("getRecord", game_id=game_id)["position"]["turn"] == 0
