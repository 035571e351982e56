"""ETags, which name one state of a game as one viewer sees it.

They are searched for, which also finds one in a list, and as a compressing proxy has changed it.
"""

import re

from rednines.rules.refusal import Refusal
from rednines.store.snapshots import Snapshot
from rednines.table.view import Viewer


def etag(snapshot: Snapshot, viewer: Viewer) -> str:
    kind = "k" if viewer.is_tenant else "p"
    if viewer.opens_seal and snapshot.game.options.sealed:
        kind += "s"
    return f'{_start(snapshot)}{kind}{"" if viewer.seat is None else viewer.seat}"'


def is_known(tag: str, if_none_match: str) -> bool:
    """A proxy may add `W/` before a tag, or `-gzip` inside its closing quote.

    A letter or a digit in that place is no such suffix. It makes the tag another viewer's.
    """
    ends = if_none_match.split(tag[:-1])[1:]
    return if_none_match == "*" or any(re.match(r"[^0-9A-Za-z]", end) for end in ends)


def check_if_match(if_match: str | None, snapshot: Snapshot) -> None:
    if if_match and if_match != "*" and _start(snapshot) not in if_match:
        raise Refusal(
            "precondition_failed",
            "The game has changed since the ETag in If-Match. Read it again, then decide.",
        )


def _start(snapshot: Snapshot) -> str:
    """The part that names the state."""
    return f'"{snapshot.game.version}-{snapshot.commit}-'
