"""What the parts of a game's state are made of. msgspec stores and checks them by their types."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

if TYPE_CHECKING:  # mypy checks the names and types of the fields only for this one.
    from dataclasses import replace
else:
    from msgspec.structs import replace

__all__ = ["Value", "Whole", "replace"]

# The bound keeps a damaged time from failing every list that shows it.
Whole = Annotated[int, Meta(ge=0, lt=10**14)]


class Value(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """It never changes: `replace` makes a copy with other fields.

    A field is stored under its name, and left out while it has its default. So a new field needs a
    default, and a released field keeps its name and its default.
    """
