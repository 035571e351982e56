"""Turns named tuples into JSON values and back, by their type annotations.

So a stored field is declared once, in its tuple. It is stored under its name, and left out while
it has its default.
"""

from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import orjson

from rednines.rules.cards import ALL_LAID, RANK, Laid
from rednines.rules.house_rules import HouseRules
from rednines.rules.scoring import RoundResult
from rednines.table.game import Options, Seat

_LAID_TEXT = {
    laid: laid.card if laid.as_rank == RANK[laid.card] else f"{laid.card}={laid.as_rank}"
    for laid in ALL_LAID
}
_LAID = {text: laid for laid, text in _LAID_TEXT.items()}
_REQUIRED = object()
# A play leaves these as they were, so the latest are kept, both encoded and decoded.
_SELDOM_CHANGED = (tuple[Seat, ...], Options, HouseRules, RoundResult)
_KEPT = 1024


class UnknownField(Exception):
    """A stored object has a field that this release does not declare."""


class Codec(NamedTuple):
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]
    plain: type | None = None  # A stored value of this type needs no decoding.


def codec_for(annotation: Any) -> Codec:
    codec = _codec_for(annotation)
    if annotation not in _SELDOM_CHANGED:
        return codec
    to_json = lru_cache(_KEPT)(lambda value: orjson.Fragment(orjson.dumps(codec.encode(value))))
    from_json = lru_cache(_KEPT)(lambda text: codec.decode(orjson.loads(text)))
    return Codec(to_json, lambda stored: from_json(orjson.dumps(stored)))


def _codec_for(annotation: Any) -> Codec:
    if annotation == tuple[Laid, ...]:  # as in "3S 9H=4"
        return Codec(
            lambda cards: " ".join(map(_LAID_TEXT.__getitem__, cards)),
            lambda text: tuple(map(_LAID.__getitem__, text.split())),
        )
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        (inner,) = set(arguments) - {NoneType}
        return _optional(codec_for(inner))
    if origin is tuple:
        return _sequence(arguments[0])
    if origin is None and issubclass(annotation, tuple):
        return _named_tuple(annotation)
    if origin is None and issubclass(annotation, Enum):
        return Codec(_as_it_is, {member.value: member for member in annotation}.__getitem__)
    if annotation is int:
        return Codec(_as_it_is, _whole_number)
    return Codec(_as_it_is, _checker(origin or annotation), origin or annotation)


def _as_it_is(value: Any) -> Any:
    return value


def _whole_number(value: Any) -> int:
    """The bound keeps a damaged time from failing every list that shows it."""
    if type(value) is not int or not 0 <= value < 10**14:
        raise TypeError(int)
    return value


def _checker(expected: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if type(value) is not expected:
            raise TypeError(expected)
        return value

    return check


def _optional(inner: Codec) -> Codec:
    encode, decode, plain = inner
    return Codec(
        encode if encode is _as_it_is else lambda value: None if value is None else encode(value),
        lambda stored: None if stored is None else decode(stored),
        plain,
    )


def _sequence(item: Any) -> Codec:
    encode, decode, _ = codec_for(item)
    return Codec(
        encode if encode is _as_it_is else lambda values: list(map(encode, values)),
        # Checking each card of each hand would double the cost of decoding.
        tuple if item is str else lambda stored: tuple(map(decode, stored)),
    )


def _named_tuple(cls: Any) -> Codec:
    codecs = {name: codec_for(annotation) for name, annotation in get_type_hints(cls).items()}
    decoders = {name: codec.decode for name, codec in codecs.items()}
    plain = {name: codec.plain for name, codec in codecs.items()}
    defaults = {name: cls._field_defaults.get(name, _REQUIRED) for name in cls._fields}
    required = defaults.keys() - cls._field_defaults.keys()
    plan = [(name, default, codecs[name].encode) for name, default in defaults.items()]

    def encode(value: Any) -> dict[str, Any]:
        return {
            name: field if encoder is _as_it_is else encoder(field)
            for (name, default, encoder), field in zip(plan, value, strict=True)
            if field != default
        }

    def decode(stored: dict[str, Any]) -> Any:
        if not stored.keys() <= decoders.keys():
            raise UnknownField
        if not required <= stored.keys():
            raise TypeError(cls)
        fields = defaults.copy()  # in the tuple's order
        for name, field in stored.items():
            fields[name] = field if type(field) is plain[name] else decoders[name](field)
        return tuple.__new__(cls, fields.values())

    return Codec(encode, decode)
