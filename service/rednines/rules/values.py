"""Immutable values. msgspec builds, copies, serialises and validates them in C, by their types."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

if TYPE_CHECKING:  # mypy checks field names and types only for the `replace` of dataclasses.
    from dataclasses import replace
else:
    from msgspec.structs import replace

__all__ = ["Value", "Whole", "replace"]

# The upper bound rejects a corrupt stored time, which would break every list that formats it.
Whole = Annotated[int, Meta(ge=0, lt=10**14)]


class Value(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable record. `replace` makes a copy with some fields changed.

    In a game's state, a field is stored under its name, and left out while it has its default. For
    stored games to stay readable, a new field needs a default, and a released field must keep its
    name and its default.
    """
