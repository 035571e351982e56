"""`rednines verify`: read a game's record from a file, a URL or standard input, and check it."""

import http.client
import re
import sys
import urllib.error
import urllib.request
from pathlib import Path

from rednines.api.parsing import parse_json
from rednines.cli.records import parse_record
from rednines.jobs.delivery import tls_context
from rednines.settings import SettingError
from rednines.table.verify import Flaw, verify_record

MAX_RECORD_BYTES = 32 * 1024 * 1024


def verify(source: str, token: str | None) -> int:
    """Returns 0 for a sound record and 1 for a flawed one. Raises SettingError if unreadable."""
    record = parse_record(_read(source, token))
    try:
        verify_record(record)
    except Flaw as flaw:
        print(f"Not sound: {str(flaw).rstrip('.')}.")
        return 1
    game = record["game"]
    scores = ", ".join(str(seat["score"]) for seat in game["seats"])
    print(f"Sound: the deals, all {len(record['events'])} events and the scores ({scores}) agree.")
    if any(seat["place"] for seat in game["seats"]):
        print(f"So do the places ({', '.join(str(seat['place']) for seat in game['seats'])}).")
    print(
        f"Compare its commitment with the one shown at the start: {game['fairness']['commitment']}"
    )
    if game["fairness"]["preset"]:
        print("The creator gave the seed, the first deal or a position, and so knew the cards.")
    return 0


def _read(source: str, token: str | None) -> bytes:
    try:
        if re.match(r"https?://", source, re.IGNORECASE):
            data = _fetch(source, token)
        else:
            with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
                data = file.read(MAX_RECORD_BYTES + 1)
    except urllib.error.HTTPError as error:
        raise SettingError(f"The service answered {error.code}. {_detail(error)}") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "strerror", None) or getattr(error, "reason", type(error).__name__)
        raise SettingError(f"Cannot read the record: {reason}. Check its path or URL.") from None
    if len(data) > MAX_RECORD_BYTES:
        raise SettingError("That is larger than 32 MiB, so it is not a record.")
    return data


def _fetch(url: str, token: str | None) -> bytes:
    """Download a record. A game's URL is accepted too, and gets `/record` added."""
    request = urllib.request.Request(re.sub(r"(/v1/games/\w+)/?$", r"\1/record", url))
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token.strip()}")
    with urllib.request.urlopen(request, timeout=30, context=tls_context()) as response:
        return bytes(response.read(MAX_RECORD_BYTES + 1))


def _detail(error: urllib.error.HTTPError) -> str:
    try:
        return repr(parse_json(error.read(4096))["detail"])[1:-1]
    except (ValueError, LookupError, TypeError, OSError):
        return "Check the URL."
