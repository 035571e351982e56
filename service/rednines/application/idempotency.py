"""Idempotency keys, and the receipts that are stored with a commit to recognise a retry."""

import orjson

from rednines.access.callers import Caller, Role
from rednines.access.tokens import Grant, digest
from rednines.rules.refusal import Refusal
from rednines.rules.values import Value
from rednines.store.keys import RECEIPT_FIELD_LENGTHS


class Receipt(Value, frozen=True):
    """The data from which a retry gets the first answer's tokens again. Empty if it had none."""

    signer_id: str = ""
    grants: tuple[Grant, ...] = ()
    game_id: str = ""  # set only if the tokens are for another game, the rematch


class IdempotencyKey(Value, frozen=True):
    """A caller's idempotency key, with the data that tells a retry from a different request."""

    field: str  # the field of the game's Redis hash in which the receipt is stored
    fingerprint: str  # a hash of the request's path, query and body
    # The fingerprint omits the HTTP method. This flag tells apart the POST and the DELETE of a
    # rematch, which have the same path: only the POST returns a token.
    gives_tokens: bool

    @classmethod
    def of(cls, caller: Caller, key: str, gives_tokens: bool, *asked: object) -> "IdempotencyKey":
        # A caller with no credential may retry from another address, so its address is left out.
        owner = "" if caller.role is Role.ANYONE else caller.id
        # A seat's receipts get short field names, since such receipts take most of a game's memory,
        # and their names need to be unique only within that game.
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
        """Decode the first request's receipt. Refuses a key reused for a different request."""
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
