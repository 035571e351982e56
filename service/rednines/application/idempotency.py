"""Idempotency: the receipt that a commit keeps, by which a repeat of its request is known."""

import orjson

from rednines.access.callers import Caller, Role
from rednines.access.tokens import Grant, digest
from rednines.rules.refusal import Refusal
from rednines.rules.values import Value
from rednines.store.keys import RECEIPT_FIELD_LENGTHS


class Receipt(Value, frozen=True):
    """What the tokens that answered a request were derived from, if it got any."""

    signer_id: str = ""
    grants: tuple[Grant, ...] = ()
    game_id: str = ""  # if the tokens are for another game: a rematch


class IdempotencyKey(Value, frozen=True):
    """A caller's key, with what tells a repeat of its request from another use of it."""

    field: str  # of the game's hash, which holds the receipt
    fingerprint: str  # of the request's path, query and body
    # A fingerprint has no method. The two changes that share a path differ in this.
    gives_tokens: bool

    @classmethod
    def of(cls, caller: Caller, key: str, gives_tokens: bool, *asked: object) -> "IdempotencyKey":
        # A caller with no credential may retry from another address, so its key alone names it.
        owner = "" if caller.role is Role.ANYONE else caller.id
        # A seat's receipts are most of a game's memory, and need be unique only within the game.
        short, long = RECEIPT_FIELD_LENGTHS
        length = short if caller.role is Role.SEAT else long
        field = digest(f"{caller.role} {owner} {key}")[:length]
        fingerprint = digest(orjson.dumps(asked, option=orjson.OPT_SORT_KEYS).decode())[:6]
        return cls(field, fingerprint, gives_tokens)

    def encode(self, receipt: Receipt) -> str:
        if not receipt.grants:
            return self.fingerprint
        grants = [[grant.seat, grant.nonce] for grant in receipt.grants]
        return orjson.dumps([self.fingerprint, receipt.signer_id, grants, receipt.game_id]).decode()

    def check_repeat(self, stored: bytes) -> Receipt:
        """The receipt of the first request, provided that this one asks the same."""
        fingerprint, receipt = stored.decode(), Receipt()
        if stored.startswith(b"["):
            fingerprint, signer_id, grants, *game_id = orjson.loads(stored)
            receipt = Receipt(signer_id, tuple(Grant(*grant) for grant in grants), *game_id)
        if (fingerprint, bool(receipt.grants)) != (self.fingerprint, self.gives_tokens):
            raise Refusal(
                "idempotency_key_reused",
                "This Idempotency-Key was used for a different request. Use a new key for each.",
            )
        return receipt


def secret_changed() -> Refusal:
    return Refusal(
        "unauthorized",
        "The service's secret has changed, so it cannot give this token again. "
        "The token from the first answer still works.",
    )
