"""The record of similar work that a person has looked at and dismissed."""

from msgspec import Struct


class DismissedWork(Struct, frozen=True):
    """It is stored as JSON, by field name, like the records in `records.py`."""

    clusters: list[list[str]] = []
    """For each cluster, a digest of each member and the work that they had handed in then."""
