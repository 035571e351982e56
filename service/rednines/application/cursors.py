"""Cursors, as clients get them: opaque, and safe in a URL."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

from rednines.rules.refusal import Refusal


def encode(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")


def decode(cursor: str) -> bytes:
    try:
        return urlsafe_b64decode(cursor + "==")
    except ValueError:
        raise invalid() from None


def invalid() -> Refusal:
    return Refusal("invalid_cursor", "Send a `next_cursor` exactly as given, or no cursor.")
