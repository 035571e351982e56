"""The compressed forms in which a game is kept once it is over."""

import zlib
from base64 import b85decode, b85encode
from collections.abc import Mapping, Sequence

# A preset zlib dictionary of text that nearly every game contains. Never change it: stored games
# can be decompressed only with exactly these bytes.
_DICTIONARY = (
    b'{"format":2,"id":"","tenant":null,"created_at":179,"rules":{"rounds":,"auto_pass":true},'
    b'"options":{"turn_seconds":,"listed":true,"public_join":true},"seats":[{"kind":"bot","level":'
    b'"standard"},{"kind":"human","name":"","external_id":"","token_hash":{"nonce":"","digest":""},'
    b'"taken_at_version":}],"host_digest":"","seed":"","seed_given":true,"metadata":{"'
    b'"},"creation_key":"","status":"finished","version":,"changed_at":179,"expires_at":18,'
    b'"round":{"number":4,"rules":{},"hands":[["],"turn":,"lacks":[],"pile":"","next_rank":,'
    b'"last_to_lay":},"round_scores":[[]],"last_round":{"ended_at":179,"end_reason":"completed"}'
    b'["game_created",{}]\n["game_started",{}]\n["game_finished",{"winners":[],"scores":[]}]\n'
    b'["round_ended",{"result":{"number":1,"went_out":,"red_nine_finish":false,"hands":[{"cards":'
    b'[],"points":0,"multiplier":1},{"cards":["","points":,"multiplier":2}]}}]\n'
    b'["round_started",{"round":1,"dealer":3}]\n["passed",{"seat":1}]\n'
    b'["cards_played",{"seat":0,"cards":""}]\n["turn_started",{"seat":2,"next_rank":'
)
# An idempotency receipt that issued no tokens is stored under only this many characters of its
# field name. That is 48 bits, which is plenty to tell one game's receipts apart.
_SHORT_FIELD = 8


def pack_state(state: bytes) -> bytes:
    """Compress a state into a JSON string. An uncompressed state is never a string."""
    return b'"%b"' % b85encode(_compress(state))


def unpack_state(text: str) -> bytes:
    return _decompress(b85decode(text))


def pack_events(events: Sequence[bytes]) -> bytes:
    """Compress events, one to a line, after a first line of the differences between their times.

    The time is the second item of an event in every stored format.
    """
    steps, rests, before = [], [], 0
    for event in events:
        type, time, *facts = event[:-1].split(b",", 2)
        steps.append(b"%d" % (int(time) - before))
        rests.append(b",".join([type, *facts]) + b"]")
        before = int(time)
    return _compress(b"\n".join([b" ".join(steps), *rests]))


def unpack_events(packed: bytes, first: int, count: int) -> list[bytes]:
    line, *rests = _decompress(packed).split(b"\n")
    steps = list(map(int, line.split()))
    events, time = [], sum(steps[:first])
    for step, rest in zip(steps[first : first + count], rests[first : first + count], strict=True):
        time += step
        type, *facts = rest[:-1].split(b",", 1)
        events.append(b",".join([type, b"%d" % time, *facts]) + b"]")
    return events


def pack_receipts(receipts: Mapping[bytes, bytes]) -> bytes:
    """Compress idempotency receipts, one to a line: the field's name and then the receipt."""
    lines = (
        (field if receipt.startswith(b"[") else field[:_SHORT_FIELD]) + receipt
        for field, receipt in receipts.items()
    )
    return _compress(b"\n".join(lines))


def find_receipt(packed: bytes, field: str) -> bytes | None:
    for line in _decompress(packed).split(b"\n"):
        start = field.encode() if b"[" in line else field[:_SHORT_FIELD].encode()
        if line.startswith(start):
            return line[len(start) :]
    return None


def _compress(data: bytes) -> bytes:
    compressor = zlib.compressobj(zdict=_DICTIONARY)
    return compressor.compress(data) + compressor.flush()


def _decompress(data: bytes) -> bytes:
    """Raises ValueError for data that is damaged or cut short."""
    decompressor = zlib.decompressobj(zdict=_DICTIONARY)
    try:
        unpacked = decompressor.decompress(data)
    except zlib.error as error:
        raise ValueError("damaged") from error
    if not decompressor.eof:
        raise ValueError("cut short")
    return unpacked
