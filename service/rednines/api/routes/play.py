"""Playing a turn, and help with it. These routes share their tag with those in `reading`."""

from typing import Any

from flask import Response

from rednines.access import policies
from rednines.api.contract import examples
from rednines.api.replies import OF_A_CHANGE, respond, respond_with_view
from rednines.api.routes.reading import blp
from rednines.api.schemas.queries import SeatQuery
from rednines.api.schemas.requests import PlayRequest, PreviewRequest
from rednines.api.schemas.responses import Hint, Preview
from rednines.api.schemas.views import Game
from rednines.application.commands import playing
from rednines.application.transaction import Transaction
from rednines.rules.round import Cards
from rednines.table import advice
from rednines.table.game import Millis

_ON_TURN = ("forbidden", "seat_not_human", "game_not_playing", "game_on_hold", "not_your_turn")
_OF_CARDS = ("empty_play", "card_not_in_hand", "not_wild", "out_of_sequence")


@blp.operation(
    "POST /v1/games/<game_id>/plays",
    "submitPlay",
    policies.PLAYERS,
    refusals=(*_ON_TURN, "stale_version", *_OF_CARDS, "must_lead", "must_continue"),
)
@blp.query(SeatQuery)
@blp.body(PlayRequest, examples.PLAY_REQUEST)
@blp.answers(200, "The caller's new view.", Game, examples.PLAYED, OF_A_CHANGE)
def submit_play(tx: Transaction, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Lay cards, end the turn, or both

    The cards are laid in order and then the turn ends, unless `end_turn` is false. With no cards,
    it is a pass. The next round is dealt and bots take their turns with no further request; in a
    long run of bot turns, or with `bot_delay_ms`, they follow the response. A turn has one
    deadline, however many requests it takes.
    """
    ends_turn, version = body.get("end_turn", True), body.get("expected_version")
    tx.run(playing.play, _cards(body), ends_turn, version)
    if not tx.is_repeat:
        tx.service.metrics.count_play(tx.game.tenant)
    return respond_with_view(tx)


@blp.operation(
    "POST /v1/games/<game_id>/preview",
    "previewPlay",
    policies.PLAYERS,
    refusals=(*_ON_TURN, *_OF_CARDS),
    takes_key=False,
)
@blp.query(SeatQuery)
@blp.body(PreviewRequest, examples.PREVIEW_REQUEST)
@blp.answers(200, "The turn with those cards laid.", Preview, examples.PREVIEW, ("Cache-Control",))
def preview_play(tx: Transaction, query: dict[str, Any], body: dict[str, Any]) -> Response:
    """Try cards without laying them

    It answers as `submitPlay` would with `end_turn` false, refusals included, but stores nothing
    and tells nobody. Build a turn with it, take cards back, and then send one play.
    """
    return respond(advice.preview(tx.game, _now(tx), tx.acting_seat(), _cards(body)))


@blp.operation(
    "GET /v1/games/<game_id>/hint", "getHint", policies.PLAYERS, refusals=("hints_off", *_ON_TURN)
)
@blp.query(SeatQuery)
@blp.answers(200, "The rest of the turn.", Hint, examples.HINT, ("Cache-Control",))
def get_hint(tx: Transaction, query: dict[str, Any]) -> Response:
    """Ask what the standard bot would play

    It needs the option `hints`. The bot sees only what the caller sees.
    """
    return respond(advice.hint(tx.game, _now(tx), tx.acting_seat()))


def _cards(body: dict[str, Any]) -> Cards:
    return [(card["card"], card.get("as_rank")) for card in body["cards"]]


def _now(tx: Transaction) -> Millis:
    return tx.game.time_at(tx.service.clock.now())
