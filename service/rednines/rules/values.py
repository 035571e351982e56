"""Values that msgspec makes, copies, stores and checks in C, by their type annotations."""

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

    In a game's state, a field is stored under its name, and left out while it has its default. So
    there a new field needs a default, and a released field keeps its name and its default.
    """
