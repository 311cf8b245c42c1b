"""What every part of a rubric is built from."""

from typing import Annotated

from msgspec import Meta, Struct

Margin = Annotated[float, Meta(ge=0, le=1e9)]
Answer = bool | int | float | str


class Section(Struct, frozen=True, kw_only=True):
    """A mapping in a rubric's YAML, whose keys are the fields.

    A subclass can list under `derived` the fields that an author does not write, and can name as
    `shorthand` the one field that an author writes in place of the mapping.
    """
