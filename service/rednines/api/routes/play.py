"""Plays, previews and hints. They use the blueprint, and so the OpenAPI tag, of `reading.py`."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.calls import Call, Operation
from rednines.api.contract import examples
from rednines.api.replies import NEW_VIEW, respond, respond_with_view
from rednines.api.routes.reading import blp
from rednines.api.schemas.queries import SeatQuery
from rednines.api.schemas.requests import PlayRequest, PreviewRequest
from rednines.api.schemas.responses import Hint, Preview
from rednines.api.schemas.views import Game
from rednines.application import commands
from rednines.application.transaction import Transaction
from rednines.rules.round import Cards
from rednines.table import advice
from rednines.table.game import Millis

_ON_TURN = ("forbidden", "seat_not_human", "game_not_playing", "game_on_hold", "not_your_turn")
_OF_CARDS = ("empty_play", "card_not_in_hand", "not_wild", "out_of_sequence")


@blp.route("/v1/games/<game_id>/plays", methods=["POST"])
@Operation(
    "submitPlay",
    policies.PLAYERS,
    refusals=(*_ON_TURN, "stale_version", *_OF_CARDS, "must_lead", "must_continue"),
)
@blp.arguments(SeatQuery(), location="query")
@blp.arguments(PlayRequest(), example=examples.PLAY_REQUEST)
@blp.response(200, Game, description=NEW_VIEW, example=examples.PLAYED)
def submit_play(call: Call, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Lay cards, end the turn, or both

    The cards are laid in order and then the turn ends, unless `end_turn` is false. Ending a turn in
    which no card was laid is a pass. A turn has one deadline, however many requests it takes.

    The service deals the next round and takes the bots' turns without a further request. The
    response normally includes those turns. In a long run of bot turns, or with `bot_delay_ms`, they
    happen after the response.
    """
    ends_turn, version = body.get("end_turn", True), body.get("expected_version")
    tx = call.run(commands.play, _cards(body), ends_turn, version)
    if not tx.is_repeat:
        tx.service.metrics.count_play(tx.game.tenant)
    return respond_with_view(tx)


@blp.route("/v1/games/<game_id>/preview", methods=["POST"])
@Operation("previewPlay", policies.PLAYERS, refusals=(*_ON_TURN, *_OF_CARDS), takes_key=False)
@blp.arguments(SeatQuery(), location="query")
@blp.arguments(PreviewRequest(), example=examples.PREVIEW_REQUEST)
@blp.response(200, Preview, description="The turn with those cards laid.", example=examples.PREVIEW)
def preview_play(call: Call, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Try cards without laying them

    The cards are checked as `submitPlay` would check them with `end_turn` false, with the same
    errors, but nothing is stored and no other player sees them. Use this to let a player build a
    turn and take cards back, and then send the whole turn as one play.
    """
    tx = call.read()
    return respond(advice.preview(tx.game, _now(tx), tx.acting_seat(), _cards(body)))


@blp.route("/v1/games/<game_id>/hint")
@Operation("getHint", policies.PLAYERS, refusals=("hints_off", *_ON_TURN))
@blp.arguments(SeatQuery(), location="query")
@blp.response(200, Hint, description="The rest of the turn.", example=examples.HINT)
def get_hint(call: Call, query: dict[str, Any]) -> Response:
    """Ask what the standard bot would play

    The game must have the option `hints`. The bot sees only what the caller sees.
    """
    tx = call.read()
    return respond(advice.hint(tx.game, _now(tx), tx.acting_seat()))


def _cards(body: dict[str, Any]) -> Cards:
    return [(card["card"], card.get("as_rank")) for card in body["cards"]]


def _now(tx: Transaction) -> Millis:
    return tx.game.time_at(tx.service.clock.now())
