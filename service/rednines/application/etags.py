"""ETags, which name one state of a game as one viewer sees it.

Headers are matched by substring search. That also finds a tag in a list of tags, and a tag that a
compressing proxy has altered.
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
    """Whether `If-None-Match` has the tag, even if a proxy has added `W/` or a suffix like `-gzip`.

    A letter or digit straight after the tag is not a proxy's suffix: it makes another viewer's tag.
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
    """The start of an ETag, which names the game's state and is the same for every viewer."""
    return f'"{snapshot.game.version}-{snapshot.commit}-'
